//! Pod security on `kubectl apply`.

use serde_json::json;

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{BINARY, assert_has, eventually, repository, run};

#[test]
fn a_violating_workload_is_refused_at_apply_with_container_field_and_fix() {
    let cluster = Cluster::take("refusals");
    let _server = cluster.serve(&[]);
    for kind in ["Deployment", "CronJob"] {
        let words = [
            "(Forbidden)",
            "container \"app\"",
            "spec.containers[0].securityContext.privileged",
            "Fix: remove privileged: true",
        ];
        cluster
            .apply(&[workload(kind, "agent", privileged())])
            .failed(1, &words);
    }
    cluster.apply(&[deployment("web", 1)]).quiet();
    assert_eq!(
        cluster
            .send(
                "apply --force --filename -",
                &workload("Deployment", "web", privileged()).to_string()
            )
            .status,
        1
    );
    assert_eq!(cluster.get("deployment web")["metadata"]["generation"], 1);

    let name = cluster.pods("web", 1)[0]["metadata"]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    cluster
        .kubectl(&format!(
            "debug {name} --image=example.com/shell --profile=sysadmin"
        ))
        .failed(1, &["pss/privileged"]);
    cluster
        .kubectl(&format!(
            "debug {name} --image=example.com/shell --profile=baseline"
        ))
        .ok();
    cluster
        .kubectl(&format!(
            "debug {name} --image=example.com/shell --profile=sysadmin"
        ))
        .failed(1, &["1 problem"]);
}

#[test]
fn hardening_never_yields_a_pod_that_the_api_server_refuses() {
    let cluster = Cluster::take("hardening");
    let _server = cluster.serve(&[policy(
        json!({"podSecurity": {"enforce": "privileged", "harden": true}}),
    )]);
    let annotated = |key: &str| {
        merged(
            pod(json!({})),
            json!({"metadata": {"annotations": {key: "unconfined"}}}),
        )
    };
    for object in [
        pod(privileged()),
        pod(secured(json!({"capabilities": {"add": ["CAP_SYS_ADMIN"]}}))),
        pod(json!({"os": {"name": "windows"}})),
        annotated("seccomp.security.alpha.kubernetes.io/pod"),
        annotated("container.seccomp.security.alpha.kubernetes.io/app"),
    ] {
        cluster.try_apply(object).ok();
    }
    // Kubernetes' own plugin agrees that the hardened pod is restricted.
    cluster
        .kubectl("label namespace hardening pod-security.kubernetes.io/enforce=restricted")
        .ok();
    eventually("the label counts", || {
        cluster.try_apply(pod(json!({}))).status == 1
    });
    cluster
        .apply(&[pod(secured(json!({"runAsUser": 1000})))])
        .quiet();
}

#[test]
fn the_demo_shows_denials_a_warning_patches_and_metrics() {
    // The demo starts a control plane of its own, so it waits until the shared one is idle.
    let cluster = Cluster::take("demo");
    let output = run(
        cluster
            .command(repository("scripts/demo"))
            .env("PLIMSOLL", BINARY),
        "",
    )
    .ok();
    assert_has(
        &output,
        &[
            "Fix: remove privileged: true",
            "Fix: set maxUnavailable: 1",
            "Warning: spec.minAvailable",
            r#"{"name":"ndots","value":"4"}"#,
            r#""storageClassName":"fast""#,
            "did you mean \"cache\"?",
            "system-cluster-critical",
            "plimsoll_findings_total",
        ],
    );
}
