//! The chart's values.

use serde::Deserialize;
use serde_json::Value;

use crate::support::released::{document, leaves, read};
use crate::support::{command, repository, run};

/// An entry of `chart/effects.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Effect {
    value: String,
    to: Value,
    #[serde(default)]
    given: Value,
    text: String,
}

/// `values` is the text of a values file, which the flags override.
#[track_caller]
fn render(flags: &[&str], values: &str) -> String {
    let mut helm = command("helm");
    helm.args([
        "template",
        "plimsoll",
        "--kube-version=1.34.3",
        "--values=-",
    ]);
    helm.arg(repository("charts/plimsoll"));
    run(helm.args(flags), values).ok()
}

#[test]
fn the_released_values_are_accepted_and_are_still_the_defaults() {
    assert_eq!(render(&[], &read("chart/values.yaml")), render(&[], ""));
}

#[test]
fn every_released_value_keeps_its_effect() {
    let effects: Vec<Effect> = serde_saphyr::from_str(&read("chart/effects.yaml")).unwrap();
    for (value, _) in leaves(&document(&read("chart/values.yaml"))) {
        let covers = |effect: &Effect| value.starts_with(&effect.value);
        assert!(effects.iter().any(covers), "no effect is given for {value}");
    }

    let by_default = render(&[], "");
    for Effect {
        value,
        to,
        given,
        text,
    } in effects
    {
        let before = if given.is_null() {
            by_default.clone()
        } else {
            render(&[], &given.to_string())
        };
        let change = format!("--set-json={value}={to}");
        let after = render(&[&change], &given.to_string());
        assert_ne!(
            before.contains(&text),
            after.contains(&text),
            "setting {value} to {to} should add or remove {text:?}"
        );
    }
}
