//! Budgets against the other inputs.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{assert_has, check, rules};

fn warnings(objects: &[Value]) -> Vec<String> {
    check(&[], objects, "--select pdb")
        .iter()
        .map(|result| rules(result, "warn").join(" "))
        .collect()
}

#[test]
fn percentages_round_up_in_integers() {
    for (percent, replicas, blocked) in [
        (67, 3, true),
        (66, 3, false),
        (50, 1, true),
        (91, 10, true),
        (90, 10, false),
        (95, 20, false),
        (96, 25, false),
    ] {
        let found = warnings(&[
            budget("web", json!({"minAvailable": format!("{percent}%")})),
            deployment("web", replicas),
        ]);
        assert_eq!(
            found,
            [if blocked { "pdb/no-disruptions" } else { "" }, ""],
            "{percent}% of {replicas}"
        );
    }
    let result = &check(
        &[],
        &[
            budget("web", json!({"minAvailable": "67%"})),
            deployment("web", 3),
        ],
        "",
    )[0];
    assert_has(
        &result.to_string(),
        &[
            "67% of 3 rounds up to 3",
            "use maxUnavailable: 1, or run at least 4 replicas",
        ],
    );
}

#[test]
fn workloads_under_one_budget_share_its_allowance() {
    let shared = budget(
        "all",
        json!({
            "minAvailable": 1,
            "selector": {
                "matchLabels": null,
                "matchExpressions": [{"key": "app", "operator": "Exists"}],
            },
        }),
    );
    assert_eq!(
        warnings(&[shared.clone(), deployment("a", 1), deployment("b", 1)]),
        ["", "", ""]
    );
    assert_eq!(
        warnings(&[shared, deployment("a", 1), deployment("b", 0)])[0],
        "pdb/no-disruptions"
    );
}

#[test]
fn bare_pods_count_and_jobs_have_no_scale() {
    let bare = merged(
        pod(json!({})),
        json!({"metadata": {"labels": {"app": "web"}}}),
    );
    let one_down = || budget("web", json!({"maxUnavailable": 1}));
    assert_eq!(
        warnings(&[one_down(), bare.clone()]),
        ["pdb/unscalable-owner", ""]
    );
    assert_eq!(warnings(&[one_down(), bare, deployment("web", 2)]), [""; 3]);
    assert_eq!(
        warnings(&[
            one_down(),
            workload("Job", "web", json!({})),
            deployment("web", 2)
        ])[0],
        "pdb/unscalable-owner"
    );
}

#[test]
fn an_empty_selector_meant_no_pods_in_v1beta1() {
    let empty = budget(
        "web",
        json!({"minAvailable": 1, "selector": {"matchLabels": null}}),
    );
    assert_eq!(
        warnings(&[empty.clone(), deployment("web", 1)])[0],
        "pdb/no-disruptions pdb/selects-everything"
    );
    let result = &check(
        &[],
        &[
            merged(empty, json!({"apiVersion": "policy/v1beta1"})),
            deployment("web", 1),
        ],
        "",
    )[0];
    assert_eq!(rules(result, "warn"), ["plimsoll/removed-api"]);
    assert_eq!(rules(result, "audit"), ["pdb/selects-nothing"]);
}

#[test]
fn one_cause_is_reported_once_and_on_the_budget() {
    let objects = [
        deployment("web", 2),
        autoscaler("web", 2),
        budget("web", json!({"minAvailable": 2})),
    ];
    let results = check(&[], &objects, "");
    let warnings: Vec<_> = results.iter().map(|result| rules(result, "warn")).collect();
    assert_eq!(warnings, [&[][..], &[], &["pdb/no-disruptions"]]);
}

#[test]
fn a_budget_that_names_an_operators_resource_or_its_kind_may_select_its_pods() {
    let resource = json!({
        "apiVersion": "monitoring.example.com/v1",
        "kind": "Prometheus",
        "metadata": {"name": "main"},
    });
    for (app, expected) in [("main", 0), ("prometheus", 0), ("wbe", 1)] {
        let objects = [budget(app, json!({"minAvailable": 1})), resource.clone()];
        let result = &check(&[], &objects, "")[0];
        assert_eq!(rules(result, "audit").len(), expected, "{app}");
    }
}
