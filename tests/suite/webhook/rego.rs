//! Rules in Rego, and the processes that run them.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, by, create, update};
use crate::support::{children, eventually, run};

fn with_fault(fault: &str) -> Value {
    create(&labelled(pod(json!({})), json!({"fault": fault})))
}

#[test]
fn an_update_is_denied_only_if_it_changes_what_a_failing_violation_reads() {
    let source = r#"package p
        containers[it] { it := input.review.object.spec.template.spec.containers[_] }
        field(object, name) = object[name]
        violation[{"msg": "an image is not ours"}] { not_ours(containers[_]) }
        not_ours(container) { not startswith(field(container, "image"), "ours/") }
        violation[{"msg": "too many"}] { input.review.object.spec.replicas > 5 }
        violation[{"msg": "it is frozen"}] { input.review.oldObject.metadata.labels.frozen }
        violation[{"msg": "not you"}] { input.review.userInfo.username == "intern" }"#;
    let server = Server::offline(&[rego_rule("own", "apps/deployments", source)]);
    let with = |changes: Value| {
        workload(
            "Deployment",
            "web",
            json!({"containers": [container("app", changes)]}),
        )
    };
    let old = with(json!({"image": "theirs/a"}));
    let scaled = |count: u32| with_spec(old.clone(), json!({"replicas": count}));

    server.assert_denies(&create(&old), &["an image is not ours"]);
    assert!(server.allows(&update(&old, &scaled(4))));
    assert!(server.allows(&update(
        &old,
        &with(json!({"image": "theirs/a", "workingDir": "/"}))
    )));
    assert!(server.allows(&update(&old, &with(json!({"image": "ours/a"})))));
    server.assert_denies(
        &update(&old, &with(json!({"image": "theirs/b"}))),
        &["not ours"],
    );
    server.assert_denies(&update(&old, &scaled(6)), &["too many"]);
    server.assert_denies(&by("intern", update(&old, &scaled(4))), &["not you"]);

    let frozen = labelled(old.clone(), json!({"frozen": "yes"}));
    let finalized = merged(
        frozen.clone(),
        json!({"metadata": {"finalizers": ["example.com/a"]}}),
    );
    server.assert_denies(
        &update(&frozen, &with_spec(frozen.clone(), json!({"paused": true}))),
        &["frozen"],
    );
    assert!(server.allows(&update(&finalized, &frozen)));
}

#[test]
fn rules_that_are_run_together_keep_their_own_results() {
    let finding = |name: &str, body: &str| {
        let source = format!(
            "package p
            fault := input.review.object.metadata.labels.fault
            violation[{{\"msg\": msg}}] {{ {body} }}"
        );
        rego_rule(name, "/pods", &source)
    };
    let never = json!([{"name": "never", "expression": "object.metadata.name == 'other'"}]);
    let server = Server::offline(&[
        finding("a", r#"fault == "a"; msg := "of a""#),
        finding("broken", r#"fault == "broken"; msg := 1"#),
        finding("c", r#"fault != "none"; msg := input.review.operation"#),
        finding(
            "many",
            r#"fault == "many"; msg := sprintf("%d", [numbers.range(1, 1001)[_]])"#,
        ),
        rego_rule("runaway", "/pods", RUNAWAY_REGO),
        with_spec(
            finding("skipped", r#"msg := "any""#),
            json!({"matchConditions": never}),
        ),
        finding("z", r#"fault != "none"; msg := "of z""#),
    ]);
    // The first requests give the worker its programs, and later ones run them together.
    for _ in 0..5 {
        for (fault, own) in [("a", "a"), ("broken", "broken"), ("other", "c")] {
            assert!((0..20).all(|_| server.allows(&with_fault("none"))));
            let denial = server.ask("validate", &with_fault(fault)).to_string();
            for name in ["a", "broken", "c", "many", "runaway", "skipped", "z"] {
                let is_named = denial.contains(&format!("custom/{name}"));
                assert_eq!(
                    is_named,
                    [own, "c", "z"].contains(&name),
                    "{name}: {denial}"
                );
            }
        }
    }
    server.assert_denies(&with_fault("many"), &["custom/many", "1002 problems"]);
    server.assert_denies(
        &with_fault("loop"),
        &["custom/runaway", "of z", "3 problems"],
    );
}

#[test]
fn runaway_rego_is_denied_and_costs_the_replica_no_memory() {
    let server = Server::offline(&[rego_rule("runaway", "/pods", RUNAWAY_REGO)]);
    assert!(server.allows(&with_fault("none")));
    let before = server.memory("VmHWM");
    for fault in ["loop", "string", "range", "function"] {
        server.assert_denies(&with_fault(fault), &["more work or memory than a Rule may"]);
        assert!(server.allows(&with_fault("none")), "after {fault}");
    }
    assert!(server.memory("VmHWM") < before + 10.0);
    assert!(children(server.process.id()).len() <= 2);
}

#[test]
fn workers_run_only_while_a_rule_has_rego_and_are_replaced_when_they_are_killed() {
    let in_cel = rule("cel", "/pods", "true");
    let server = Server::offline(std::slice::from_ref(&in_cel));
    let workers = || children(server.process.id());
    assert!(server.allows(&with_fault("none")));
    assert!(workers().is_empty());

    let source = r#"package p
        violation[{"msg": "it is faulty"}] {
            input.review.object.metadata.labels.fault == "some"
        }"#;
    server.reconfigure(&[rego_rule("own", "/pods", source)]);
    eventually("it is in force", || !server.allows(&with_fault("some")));
    assert!(!workers().is_empty());
    for worker in workers() {
        run(
            Command::new("sh").args(["-c", &format!("kill -KILL {worker}")]),
            "",
        )
        .ok();
    }
    assert!(server.allows(&with_fault("none")));
    server.assert_denies(&with_fault("some"), &["it is faulty"]);

    server.reconfigure(&[in_cel]);
    eventually("they have ended", || workers().is_empty());
}
