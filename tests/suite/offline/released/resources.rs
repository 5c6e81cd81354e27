//! Users' Policies, Exceptions and PodSecurityPolicies load as files, and keep their effect.

use serde_json::Value;

use crate::support::released::{Facts, Release, canonical, documents, releases, subject, verdict};

/// Its list of rules grows with every new patch.
const PATCHED_ANNOTATION: &str = "plimsoll.dev/patched";

/// The values that `after` has and `before` had not. Lists of maps are entered, as patches do.
fn changes(path: &str, before: &Value, after: &Value) -> Vec<String> {
    match after {
        _ if before == after => Vec::new(),
        Value::Object(map) => map
            .iter()
            .filter(|(key, _)| *key != PATCHED_ANNOTATION)
            .flat_map(|(key, child)| changes(&format!("{path}.{key}"), &before[key], child))
            .collect(),
        Value::Array(items) if items.iter().all(Value::is_object) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| changes(&format!("{path}[{index}]"), &before[index], item))
            .collect(),
        _ => vec![format!("gets {path} {}", canonical(after))],
    }
}

fn outcomes(object: &Value, result: &Value) -> Vec<String> {
    let patch: json_patch::Patch = serde_json::from_value(result["patch"].clone()).unwrap();
    let mut patched = object.clone();
    json_patch::patch(&mut patched, &patch).unwrap();

    let mut outcomes = changes("", object, &patched);
    for finding in result["findings"].as_array().unwrap() {
        outcomes.push(format!(
            "has {} from {}",
            finding["action"], finding["rule"]
        ));
    }
    for excused in result["excused"].as_array().into_iter().flatten() {
        outcomes.push(format!(
            "has {} excused by {}",
            excused["rule"], excused["exception"]
        ));
    }
    outcomes
}

fn verdicts(release: &Release, flags: &str) -> Facts {
    let arguments = format!("check {flags} --as dev --output json inputs/objects.yaml");
    let ran = release.plimsoll(&arguments);
    assert_eq!(ran.status, 1, "{}", ran.stderr);
    let report = ran.json();
    let objects = documents(&release.read("inputs/objects.yaml"));

    let mut facts = Facts::new();
    for (object, result) in objects.iter().zip(report["results"].as_array().unwrap()) {
        facts.insert(verdict(object, result["allowed"] == true));
        for outcome in outcomes(object, result) {
            facts.insert(format!("{}: {outcome}", subject(object)));
        }
    }
    facts
}

#[test]
fn written_and_stored_resources_keep_their_effective_values_and_verdicts() {
    for release in releases() {
        for folder in ["written", "stored"] {
            let flags = format!("--policy {folder} --policy inputs/namespaces.yaml");
            release.assert_kept("effective-values", &release.effective_values(&flags));
            release.assert_kept("verdicts", &verdicts(&release, &flags));
        }
    }
}
