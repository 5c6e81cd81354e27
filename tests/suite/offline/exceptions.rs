//! What an Exception covers, and what it does not.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, NONE, assert_has, check, rules, stream};

fn allowed(spec: Value, object: Value, flags: &str) -> bool {
    check(&[exception("a", spec)], &[object], flags)[0]["allowed"] == true
}

#[test]
fn a_mesh_init_container_gets_its_capability_by_image_and_not_by_name() {
    let mesh = || json!({"rules": ["pss"], "images": ["istio/proxyv2:*"], "values": ["NET_ADMIN"]});
    let init = |image, context| {
        pod(json!({
            "initContainers": [
                {"name": "istio-init", "image": image, "securityContext": context},
            ],
        }))
    };
    let adding = |name| json!({"capabilities": {"add": [name]}});
    assert!(allowed(
        mesh(),
        init("docker.io/istio/proxyv2:1.24", adding("NET_ADMIN")),
        ""
    ));
    assert!(!allowed(
        mesh(),
        init("example.com/other:1", adding("NET_ADMIN")),
        ""
    ));
    assert!(!allowed(
        mesh(),
        init("istio/proxyv2:1.24", adding("SYS_ADMIN")),
        ""
    ));
    assert!(!allowed(
        mesh(),
        init("istio/proxyv2:1.24", json!({"privileged": true})),
        ""
    ));
}

#[test]
fn a_pod_level_finding_needs_every_image_to_match() {
    let spec = || json!({"rules": ["pss/host-namespaces"], "images": ["example.com/app:*"]});
    assert!(allowed(spec(), pod(json!({"hostPID": true})), ""));
    assert!(!allowed(
        spec(),
        pod(json!({"hostPID": true, "initContainers": [container("other", json!({}))]})),
        ""
    ));
}

#[test]
fn every_criterion_must_match() {
    let agent = workload(
        "DaemonSet",
        "agent",
        merged(privileged(), json!({"serviceAccountName": "agent"})),
    );
    for (key, matching, other) in [
        ("namespaces", json!(["default"]), json!(["shop"])),
        (
            "namespaceSelector",
            json!({"matchLabels": {"kubernetes.io/metadata.name": "default"}}),
            json!({"matchLabels": {"a": "b"}}),
        ),
        ("rules", json!(["pss/privileged"]), json!(["pss/host-path"])),
        ("kinds", json!(["DaemonSet"]), json!(["Deployment"])),
        ("names", json!(["age*"]), json!(["age"])),
        (
            "selector",
            json!({"matchLabels": {"app": "agent"}}),
            json!({"matchLabels": {"app": "web"}}),
        ),
        ("serviceAccounts", json!(["agent"]), json!(["default"])),
        ("users", json!(["dev"]), json!(["ops"])),
        ("groups", json!(["oncall"]), json!(["ops"])),
        (
            "expires",
            json!("2999-01-01T00:00:00Z"),
            json!("2001-01-01T00:00:00Z"),
        ),
    ] {
        let allowed_with = |value| {
            allowed(
                merged(json!({"rules": ["pss"]}), json!({key: value})),
                agent.clone(),
                "--as dev --as-group oncall",
            )
        };
        assert!(allowed_with(matching), "{key}");
        assert!(!allowed_with(other), "{key}");
    }
}

#[test]
fn each_use_warns_in_the_last_fourteen_days() {
    for (days, warnings) in [(13, vec!["plimsoll/exception-expiring"]), (15, vec![])] {
        let expires = (Timestamp::now() + SignedDuration::from_hours(24 * days)).to_string();
        let result = &check(
            &[exception(
                "a",
                json!({"rules": ["pss"], "expires": expires}),
            )],
            &[pod(privileged())],
            "",
        )[0];
        assert_eq!(rules(result, "warn"), warnings);
        assert_eq!(result["excused"][0]["exception"], "a");
    }
}

#[test]
fn every_family_can_be_excused() {
    let configuration = [
        exception("a", json!({"rules": ["pdb", "pvc", "dns"]})),
        policy(json!({"storage": {"maxSize": "1Mi"}})),
    ];
    let objects = [
        budget("web", json!({"maxUnavailable": 0})),
        claim("data", json!({"accessModes": null})),
        pod(json!({})),
    ];
    for result in check(&configuration, &objects, "") {
        assert_eq!(rules(&result, "deny"), NONE);
        assert_eq!(result["patch"], json!([]));
    }
}

#[test]
fn an_excused_violation_of_a_whole_object_names_no_field() {
    let folder = Folder::new();
    let excuse = exception("all", json!({"rules": ["custom/never"]}));
    folder.write(
        "policy.yaml",
        stream(&[rule("never", "/pods", "false"), excuse]),
    );
    let printed = folder.plimsoll("check --policy policy.yaml -", &pod(json!({})).to_string());
    assert_has(&printed.ok(), &["/web, by Exception \"all\""]);
}
