//! `suggest` from files.

use serde_json::{Value, json};

use super::pod_security::restricted;
use crate::support::objects::*;
use crate::support::{Folder, assert_has, stream};

fn within(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

#[test]
fn it_admits_its_input_and_nothing_near_it() {
    let agent = |capability, path| {
        let spec =
            json!({"hostPID": true, "volumes": [{"name": "logs", "hostPath": {"path": path}}]});
        within(
            "ops",
            workload(
                "DaemonSet",
                "agent",
                merged(
                    spec,
                    secured(json!({"capabilities": {"add": [capability]}})),
                ),
            ),
        )
    };
    let seen = [
        agent("NET_ADMIN", "/var/log"),
        within("shop", workload("Deployment", "web", restricted())),
        within("ops", budget("db", json!({"maxUnavailable": 0}))),
    ];
    let folder = Folder::new();
    folder.write(
        "strict.yaml",
        policy(json!({"podSecurity": {"enforce": "restricted"}, "priority": 7})).to_string(),
    );
    folder.write(
        "suggested.yaml",
        folder
            .plimsoll("suggest --policy strict.yaml -", &stream(&seen))
            .ok(),
    );
    let admits = |objects: &[Value]| {
        folder
            .plimsoll(
                "check --policy strict.yaml --policy suggested.yaml -",
                &stream(objects),
            )
            .status
            == 0
    };
    assert!(admits(&seen));
    assert_has(
        &folder.read("suggested.yaml"),
        &[
            "name: suggested-ops\n",
            "name: suggested-shop\n",
            "name: suggested-ops.daemonset-agent\n",
        ],
    );

    let with_image = |image: &str| {
        serde_json::from_str(&seen[0].to_string().replace("example.com/app:1", image)).unwrap()
    };
    assert!(admits(&[with_image("example.com/app:2")]));
    for other in [
        with_image("example.com/application:1"),
        agent("SYS_ADMIN", "/var/log"),
        agent("NET_ADMIN", "/"),
        named(seen[0].clone(), "other"),
        within("ops", budget("other", json!({"maxUnavailable": 0}))),
        within("ops", pod(json!({}))),
        within("shop", pod(json!({}))),
        within("unseen", pod(json!({}))),
    ] {
        assert!(!admits(std::slice::from_ref(&other)), "{other}");
    }
}

#[test]
fn it_says_when_a_label_is_in_the_way() {
    let objects = [
        namespace(
            "default",
            json!({"pod-security.kubernetes.io/enforce": "baseline"}),
        ),
        pod(privileged()),
    ];
    let ran = Folder::new().plimsoll("suggest -", &stream(&objects));
    assert_has(
        &ran.stderr,
        &["Pod default/web stays denied", "Kubernetes itself enforces"],
    );
    assert!(!ran.ok().contains("kind: Exception"));
}

/// Whether `objects` pass under what is suggested for `seen`, and `later`.
fn pass_after(seen: &[Value], later: &[Value], objects: &[Value]) -> bool {
    let folder = Folder::new();
    folder.write(
        "policies/suggested.yaml",
        folder.plimsoll("suggest -", &stream(seen)).ok(),
    );
    if !later.is_empty() {
        folder.write("policies/later.yaml", stream(later));
    }
    let ran = folder.plimsoll("check --policy policies -", &stream(objects));
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.status == 0
}

#[test]
fn it_grants_one_host_namespace_and_only_reading_where_that_is_all_it_saw() {
    let agent = |host_pid: bool, read_only: bool| {
        let mount = json!({"name": "logs", "mountPath": "/logs", "readOnly": read_only});
        let spec = json!({
            "hostNetwork": true,
            "hostPID": host_pid,
            "containers": [container("app", json!({"volumeMounts": [mount]}))],
            "volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}}],
        });
        [workload("DaemonSet", "agent", spec)]
    };
    let seen = agent(false, true);
    assert!(pass_after(&seen, &[], &seen));
    assert!(!pass_after(&seen, &[], &agent(true, true)));
    assert!(!pass_after(&seen, &[], &agent(false, false)));
}

#[test]
fn a_later_policy_wins_whatever_its_name() {
    let seen = [deployment("web", 1)];
    let stricter = named(
        policy(json!({"podSecurity": {"enforce": "restricted"}})),
        "a",
    );
    assert!(pass_after(&seen, &[], &seen));
    assert!(!pass_after(&seen, &[stricter], &seen));
}

#[test]
fn it_names_the_deployment_and_never_a_hash() {
    let hashed = json!({"metadata": {"labels": {"pod-template-hash": "5d8f7c9b6d"}}});
    let made = named(merged(pod(privileged()), hashed), "web-5d8f7c9b6d-x2k4q");
    let made = owned_by(made, "apps/v1", "ReplicaSet", "web-5d8f7c9b6d");
    let suggested = Folder::new().plimsoll("suggest -", &made.to_string()).ok();
    assert_has(&suggested, &["kinds: [Deployment]", "names: [web]"]);
    assert!(!suggested.contains("5d8f7c9b6d"), "{suggested}");

    let seen = [made];
    assert!(pass_after(&seen, &[], &seen));
    assert!(pass_after(
        &seen,
        &[],
        &[workload("Deployment", "web", privileged())]
    ));
    assert!(!pass_after(
        &seen,
        &[],
        &[workload("Deployment", "web-admin", privileged())]
    ));
}
