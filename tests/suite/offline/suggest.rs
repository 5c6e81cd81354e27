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
    assert!(admits(&[
        with_image("example.com/app:2"),
        within("ops", pod(json!({})))
    ]));
    for other in [
        with_image("example.com/application:1"),
        agent("SYS_ADMIN", "/var/log"),
        agent("NET_ADMIN", "/"),
        named(seen[0].clone(), "other"),
        within("ops", budget("other", json!({"maxUnavailable": 0}))),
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
