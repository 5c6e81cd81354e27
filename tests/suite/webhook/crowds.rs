//! The indexes and remembered sums that many objects call for give the verdicts of a few.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::*;
use crate::support::{assert_has, check, rules};

fn app(number: usize) -> String {
    format!("app-{number:02}")
}

fn enforcing(rule: &str) -> Value {
    policy(json!({"rules": {rule: "Enforce"}}))
}

fn selecting(name: &str, expressions: Value, limit: Value) -> Value {
    let mut budget = budget(name, limit);
    budget["spec"]["selector"] = json!({"matchExpressions": expressions});
    budget
}

#[test]
fn a_budget_over_many_workloads_follows_each_change_to_one() {
    let facts = |count: usize| {
        let workloads = (0..count).map(|number| deployment(&app(number), 3));
        let all = selecting("all", json!([]), json!({"minAvailable": 149}));
        Vec::from_iter(workloads.chain([all, enforcing("pdb/no-disruptions")]))
    };
    let server = Server::offline(&facts(50));
    let scaled = |number, replicas| {
        update(
            &deployment(&app(number), 3),
            &deployment(&app(number), replicas),
        )
    };
    // The first of these counts all, and the others correct what it remembered.
    for number in [0, 49, 3, 0] {
        assert!(server.allows(&scaled(number, 4)));
        server.assert_denies(&scaled(number, 2), &["with 149 pods", "and 40 more"]);
    }
    server.assert_denies(
        &scaled(3, 1),
        &["\"app-03\" (1 replica), Deployment \"app-04\""],
    );
    server.assert_denies(&create(&autoscaler(&app(7), 2)), &["autoscaled down to 2"]);
    assert!(server.allows(&create(&autoscaler(&app(7), 3))));

    server.reconfigure(&facts(51));
    assert!(server.allows(&scaled(0, 1)));
}

#[test]
fn selectors_with_several_values_or_only_a_key_find_their_workloads() {
    let limit = json!({"maxUnavailable": 1});
    let by_values = json!([{"key": "app", "operator": "In", "values": ["api", "web"]}]);
    let by_key = |key| json!([{"key": key, "operator": "Exists"}]);
    let stored = selecting("listed", by_values, limit.clone());
    let server = Server::offline(&[enforcing("pdb/overlap"), deployment("web", 3), stored]);
    for key in ["app", "pod-template-hash"] {
        let second = selecting("keyed", by_key(key), limit.clone());
        server.assert_denies(&create(&second), &["\"keyed\" and \"listed\""]);
    }
    assert!(server.allows(&create(&selecting("keyed", by_key("tier"), limit))));
}

#[test]
fn among_three_budgets_only_a_new_overlap_denies() {
    let by_key = |name: &str| {
        let expressions = json!([{"key": name, "operator": "Exists"}]);
        selecting(name, expressions, json!({"maxUnavailable": 1}))
    };
    let under = |keys: &[&str]| {
        let labels = Value::from_iter(keys.iter().map(|key| (*key, "yes")));
        with_spec(
            deployment("web", 3),
            json!({"template": {"metadata": {"labels": labels}}}),
        )
    };
    let server = Server::offline(&[
        enforcing("pdb/overlap"),
        by_key("a"),
        by_key("b"),
        by_key("c"),
    ]);
    let allows = |before, after| server.allows(&update(&under(before), &under(after)));
    assert!(allows(&["a", "b", "c"], &["b", "c"]));
    assert!(!allows(&["b", "c"], &["a", "b", "c"]));
    assert!(!allows(&["a", "b"], &["a", "b", "c"]));
    assert!(!allows(&["a", "c"], &["b", "c"]));
}

#[test]
fn each_criterion_finds_its_exception_among_many() {
    let excusing =
        |name: &str, criteria| exception(name, merged(json!({"rules": ["pss"]}), criteria));
    let others = (0..20).map(|number| excusing(&app(number), json!({"names": [app(number)]})));
    let mut agent = labelled(pod(privileged()), json!({"tier": "edge"}));
    agent["spec"]["serviceAccountName"] = "agent".into();
    let owned = owned_by(agent.clone(), "apps/v1", "DaemonSet", "collector");
    let controller = "system:serviceaccount:kube-system:daemon-set-controller";
    let listed = json!([{"key": "tier", "operator": "In", "values": ["core", "edge"]}]);
    let server = Server::offline(&Vec::from_iter(others.clone()));
    assert!(!server.allows(&create(&agent)));
    for (criteria, review) in [
        (json!({"names": ["other", "w?b"]}), create(&agent)),
        (json!({"names": ["*eb"]}), create(&agent)),
        (
            json!({"names": ["collector"]}),
            by(controller, create(&owned)),
        ),
        (json!({"images": ["example.com/app:*"]}), create(&agent)),
        (json!({"images": ["*.com/*"]}), create(&agent)),
        (
            json!({"selector": {"matchExpressions": listed}}),
            create(&agent),
        ),
        (json!({"serviceAccounts": ["agent"]}), create(&agent)),
        (json!({"users": ["dev"]}), create(&agent)),
        (json!({"groups": ["system:authenticated"]}), create(&agent)),
        (json!({}), create(&agent)),
    ] {
        let all = others.clone().chain([excusing("wanted", criteria.clone())]);
        server.reconfigure(&Vec::from_iter(all));
        assert!(server.allows(&review), "{criteria}");
    }
}

#[test]
fn values_find_their_exception_among_many() {
    let excusing = |name: &str, rule: &str, value: &str| {
        exception(name, json!({"rules": [rule], "values": [value]}))
    };
    let others = (0..20).map(|it| excusing(&app(it), "pss", &format!("/{it}")));
    let wanted = [
        excusing("x", "pss", "/Data/:ro"),
        excusing("y", "pss", "hostPID"),
        exception(
            "z",
            json!({"rules": ["pss/privileged", "pss/sysctls"], "values": ["a"]}),
        ),
    ];
    let server = Server::offline(&Vec::from_iter(others.chain(wanted)));
    let mounting = |path: &str| json!({"volumes": [{"name": "a", "hostPath": {"path": path}}]});
    for spec in [mounting("/Data"), json!({"hostPID": true}), privileged()] {
        assert!(server.allows(&create(&pod(spec.clone()))), "{spec}");
    }
    for spec in [
        mounting("/data"),
        mounting("/Data/a"),
        json!({"hostIPC": true}),
    ] {
        assert!(!server.allows(&create(&pod(spec.clone()))), "{spec}");
    }
}

#[test]
fn a_long_list_of_ordinals_or_names_picks_the_pods_that_exist() {
    let set = with_spec(
        workload("StatefulSet", "db", json!({})),
        json!({"replicas": 5}),
    );
    let server = Server::offline(&[enforcing("pdb/no-disruptions"), set.clone()]);
    for (key, prefix) in [
        ("apps.kubernetes.io/pod-index", ""),
        ("statefulset.kubernetes.io/pod-name", "db-"),
    ] {
        let values = Vec::from_iter((3..1000).map(|ordinal| format!("{prefix}{ordinal}")));
        let keeping = |pods: u32| {
            let expressions = json!([{"key": key, "operator": "In", "values": values}]);
            selecting("some", expressions, json!({"minAvailable": pods}))
        };
        assert!(server.allows(&create(&keeping(1))));
        server.assert_denies(&create(&keeping(2)), &["2 of 5 replicas"]);
        let stored = Server::offline(&[enforcing("pdb/no-disruptions"), keeping(2)]);
        stored.assert_denies(&create(&set), &["2 of 5 replicas"]);
    }
}

#[test]
fn a_new_bare_pod_hears_of_a_fault_that_its_budget_had_already() {
    let limit = json!({"minAvailable": 5});
    let bare = labelled(pod(json!({})), json!({"app": "web"}));
    let results = check(&[budget("web", limit), deployment("web", 1)], &[bare], "");
    assert_eq!(rules(&results[0], "warn"), ["pdb/no-disruptions"]);
}

#[test]
fn a_corefile_of_very_many_faults_or_words_gets_a_short_answer() {
    let server = Server::offline(&[]);
    let review = |text: String| {
        with(
            create(&corefile(&text)),
            json!({"namespace": "kube-system"}),
        )
    };
    let repeated = |count: usize| format!("{}{{\n whoami\n}}\n", "a,\n".repeat(count) + "a ");
    server.assert_denies(
        &review(repeated(5000)),
        &["has 20 problems", "served twice"],
    );
    let response = server.ask("validate", &review(repeated(200_000)));
    assert_has(
        &response["warnings"].to_string(),
        &["more than 200000 words"],
    );
}
