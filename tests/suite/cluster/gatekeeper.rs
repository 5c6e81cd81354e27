//! Converted constraints and mutators, behind a real API server.

use serde_json::json;

use super::installation::Release;
use crate::support::eventually;
use crate::support::gatekeeper::{converted, mutator, unique_hosts};
use crate::support::objects::*;

#[test]
fn converted_rego_reads_its_inventory_and_runaway_rego_stops_no_other_request() {
    let release = Release::install("gatekeeper", "");
    let cluster = &release.cluster;
    let _server = release.serve();
    let location = "spec.containers[name: *].securityContext.runAsUser";
    let user = json!({"location": location, "parameters": {"assign": {"value": 1000}}});
    let [template, constraint] = unique_hosts();
    let mut all = converted(&[template, constraint, mutator("Assign", "user", user)]);
    all.push(rego_rule("runaway", "/pods", RUNAWAY_REGO));
    cluster.apply(&all).quiet();
    for rule in ["few", "user", "runaway"] {
        cluster.await_condition(&format!("rule/{rule}"), "Valid", "in force");
    }
    let faulty = rego_rule(
        "faulty",
        "/pods",
        "package p\nviolation[{\"msg\": x}] { true }",
    );
    cluster
        .apply(&[faulty])
        .failed(1, &["spec.rego.source: line 2: the variable x is unsafe"]);

    let (first, second) = (
        ingress("first", "a.example"),
        ingress("second", "a.example"),
    );
    release.try_apply(&second).ok();
    release.in_tenant("apply --filename -", &first).ok();
    release.await_finding(
        &second,
        &format!("a.example is taken by {}/first", release.tenant),
    );
    release.try_apply(&ingress("second", "b.example")).ok();
    release
        .try_apply(&labelled(first.clone(), json!({"a": "b"})))
        .ok();

    let with_fault = |fault: &str| labelled(pod(json!({})), json!({"fault": fault}));
    for fault in ["loop", "string", "function"] {
        std::thread::scope(|scope| {
            let runaway =
                scope.spawn(|| release.await_finding(&with_fault(fault), "more work or memory"));
            loop {
                release.try_apply(&service("web", json!({}))).ok();
                if runaway.is_finished() {
                    break;
                }
            }
        });
    }
    let stored = release
        .in_tenant("apply --output json --filename -", &with_fault("none"))
        .json();
    assert_eq!(
        stored["spec"]["containers"][0]["securityContext"]["runAsUser"],
        1000
    );

    release.in_tenant("delete --filename -", &first).ok();
    eventually("the host is free", || {
        release.try_apply(&second).status == 0
    });
}
