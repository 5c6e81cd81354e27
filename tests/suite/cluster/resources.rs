//! Policies and Exceptions as custom resources.

use serde_json::json;

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{assert_has, eventually};

fn await_condition(cluster: &Cluster, object: &str, reason: &str) {
    eventually(&format!("{object} is {reason}"), || {
        cluster.get(object)["status"]["conditions"][0]["reason"] == reason
    });
}

#[test]
fn resources_take_effect_report_ready_and_are_validated() {
    let cluster = Cluster::take("resources");
    // The definitions arrive after the server has started.
    let server = cluster.serve(&[]);
    cluster.install_definitions();
    cluster
        .apply(&[policy(
            json!({"mode": "Warn", "storage": {"maxSize": 1024}}),
        )])
        .quiet();
    cluster
        .kubectl("wait --for=condition=Ready policy/test")
        .ok();
    cluster
        .try_apply(pod(privileged()))
        .warned(&["pss/privileged"]);
    assert_has(
        &cluster.kubectl("get plimsoll").ok(),
        &["MODE", "READY", "Warn", "True"],
    );
    eventually("it is explained", || {
        cluster
            .kubectl("explain policy.spec.podSecurity.enforce")
            .stdout
            .contains("Built in: baseline")
    });

    cluster
        .apply(&[policy(json!({"mode": "Wran"}))])
        .failed(1, &["(Forbidden)", "did you mean \"Warn\"?"]);
    cluster
        .apply(&[exception(
            "typo",
            json!({"rules": ["pss"], "imagse": ["a"]}),
        )])
        .failed(1, &["did you mean \"images\"?"]);
    let mut blank = exception("blank", json!({"rules": ["pss"]}));
    blank["spec"]["images"] = serde_json::Value::Null;
    cluster
        .apply(&[blank])
        .failed(1, &["spec.images: is empty"]);
    cluster
        .apply(&[psp("old", json!({"volumes": ["none"]}))])
        .failed(1, &["spec.volumes[0]"]);
    cluster
        .apply(&[exception(
            "over",
            json!({"rules": ["pss"], "expires": "2001-01-01T00:00:00Z"}),
        )])
        .quiet();
    await_condition(&cluster, "exception/over", "Expired");

    cluster.kubectl("delete policy test").ok();
    eventually("the built-in policy is back", || {
        cluster.try_apply(pod(privileged())).status == 1
    });
    assert_eq!(
        server.metric("policy_errors{source=\"policies\"}"),
        Some(0.0)
    );
}

#[test]
fn an_invalid_stored_policy_closes_its_namespaces_and_an_invalid_exception_grants_nothing() {
    let cluster = Cluster::take("invalid");
    cluster.install_definitions();
    let here = json!({"matchLabels": {"kubernetes.io/metadata.name": "invalid"}});
    cluster
        .apply(&[
            policy(json!({"namespaceSelector": here, "podSecurty": {}})),
            exception("typo", json!({"rules": ["pss"], "imagse": ["a"]})),
        ])
        .ok();
    let server = cluster.serve(&[]);
    cluster.try_apply(pod(json!({}))).failed(
        1,
        &[
            "Policy \"test\" selects this namespace and is invalid",
            "podSecurty",
        ],
    );
    let elsewhere = |spec| {
        cluster.send(
            "create --namespace default --dry-run=server --filename -",
            &pod(spec).to_string(),
        )
    };
    elsewhere(json!({})).quiet();
    elsewhere(privileged()).failed(1, &["pss/privileged"]);

    await_condition(&cluster, "policy/test", "Invalid");
    await_condition(&cluster, "exception/typo", "Invalid");
    assert_eq!(
        server.metric("policy_errors{source=\"exceptions\"}"),
        Some(1.0)
    );
    assert_has(&server.log(), &["a stored resource is invalid"]);
    cluster.kubectl("label policy test a=b").ok();
    cluster.kubectl("delete policy test").ok();
    eventually("pods are admitted again", || {
        cluster.try_apply(pod(json!({}))).status == 0
    });
}

#[test]
fn an_exception_covers_a_daemon_sets_pods_and_not_a_forged_owner() {
    let cluster = Cluster::take("owners");
    cluster
        .apply(&[json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}})])
        .ok();
    cluster
        .patch("node/node", json!({"spec": {"taints": []}}))
        .ok();
    let _server = cluster.serve(&[exception(
        "agent",
        json!({
            "rules": ["pss/privileged"],
            "kinds": ["DaemonSet", "Deployment"],
            "names": ["agent", "web"],
        }),
    )]);
    cluster
        .apply(&[
            workload("DaemonSet", "agent", privileged()),
            workload("Deployment", "web", privileged()),
        ])
        .quiet();
    let owners = cluster.pods("agent", 1)[0]["metadata"]["ownerReferences"].clone();
    cluster.pods("web", 1);
    cluster
        .try_apply(merged(
            pod(privileged()),
            json!({"metadata": {"ownerReferences": owners}}),
        ))
        .failed(1, &["pss/privileged"]);
}

#[test]
fn a_break_glass_exception_serves_its_group_only() {
    let cluster = Cluster::take("break-glass");
    cluster.add_editor("dev");
    let _server = cluster.serve(&[exception(
        "oncall",
        json!({"rules": ["pss"], "groups": ["oncall"]}),
    )]);
    let create = |flags, object: serde_json::Value| {
        cluster.send(
            &format!("create --as dev {flags} --dry-run=server --filename -"),
            &object.to_string(),
        )
    };
    create("--as-group oncall", pod(privileged())).quiet();
    create("--as-group others", pod(privileged())).failed(1, &["pss/privileged"]);
    create(
        "--as-group oncall",
        workload("Deployment", "web", privileged()),
    )
    .warned(&["not the controller"]);
}
