//! The chart's values.

use serde::Deserialize;
use serde_json::Value;

use crate::support::released::{Release, document, leaves, releases};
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
    let by_default = render(&[], "");
    for release in releases() {
        let rendered = render(&[], &release.read("chart/values.yaml"));
        assert_eq!(rendered, by_default, "{}", release.version);
    }
}

/// At least one for each of the release's values.
fn effects(release: &Release) -> Vec<Effect> {
    let effects: Vec<Effect> = serde_saphyr::from_str(&release.read("chart/effects.yaml")).unwrap();
    for (value, _) in leaves(&document(&release.read("chart/values.yaml"))) {
        let covers = |effect: &Effect| value.starts_with(&effect.value);
        assert!(effects.iter().any(covers), "no effect is given for {value}");
    }
    effects
}

#[test]
fn every_released_value_keeps_its_effect() {
    let by_default = render(&[], "");
    for effect in releases().iter().flat_map(effects) {
        let given = effect.given.to_string();
        let before = if effect.given.is_null() {
            by_default.clone()
        } else {
            render(&[], &given)
        };
        let change = format!("--set-json={}={}", effect.value, effect.to);
        let after = render(&[&change], &given);
        let text = &effect.text;
        assert_ne!(
            before.contains(text),
            after.contains(text),
            "{change} should add or remove {text:?}"
        );
    }
}
