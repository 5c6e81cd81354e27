//! Converts the action of a rule, and its overrides for some namespaces.

use serde_json::{Value, json};

use crate::migrate::conversion::{Conversion, Origin, has_part, items, texts};
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;

/// The action of a rule that validates.
pub fn of_rule(spec: &Value, validate: &Value) -> &'static str {
    let own = Some(&validate["failureAction"]).filter(|it| it.is_string());
    named(spec, own.unwrap_or(&spec["validationFailureAction"]))
}

/// The action and the selector of each override. The selector is `None` if it has a wildcard.
pub fn overrides(spec: &Value, rule: &Value) -> Vec<(&'static str, Option<Value>)> {
    let validate = &rule["validate"];
    let own = Some(items(&validate["failureActionOverrides"])).filter(|it| !it.is_empty());
    let written = own.unwrap_or(items(&spec["validationFailureActionOverrides"]));
    let convert = |it: &Value| (named(spec, &it["action"]), namespace_selector(it));
    written
        .iter()
        .filter(|_| has_part(rule, "validate"))
        .map(convert)
        .collect()
}

/// Adds a Policy for each override of the Rule with this id.
pub fn add_policies(
    id: &str,
    overrides: Vec<(&str, Option<Value>)>,
    origin: &Origin,
    conversion: &mut Conversion,
) {
    // Kyverno takes the first override that matches, and Plimsoll the Policy whose name is last.
    for (position, (action, selector)) in overrides.into_iter().rev().enumerate() {
        let Some(selector) = selector else {
            let advice =
                "an override has a wildcard; label those namespaces, and select them in a Policy";
            conversion.differ(origin, advice);
            continue;
        };
        let name = format!(
            "{}-override-{:02}",
            id.trim_start_matches("custom/"),
            position + 1
        );
        let spec = json!({"namespaceSelector": selector, "rules": {id: action}});
        conversion.add_object(origin, &Kind::Policy, &name, spec);
    }
}

/// One selector for the fields `namespaces` and `namespaceSelector`. `None` if a name or a label
/// has a wildcard, unless that is a lone `*` among the names.
pub fn namespace_selector(holder: &Value) -> Option<Value> {
    let mut selector = Some(holder["namespaceSelector"].clone())
        .filter(Value::is_object)
        .unwrap_or(json!({}));
    let names = texts(&holder["namespaces"]);
    if !names.is_empty() && !names.contains(&"*") {
        require(&mut selector, "In", &names);
    }
    (!selector.to_string().contains(['*', '?'])).then_some(selector)
}

/// Adds a requirement on the namespace's name to a selector.
pub fn require(selector: &mut Value, operator: &str, names: &[&str]) {
    let added = json!({"key": NAMESPACE_NAME, "operator": operator, "values": names});
    selector["matchExpressions"] = items(&selector["matchExpressions"])
        .iter()
        .cloned()
        .chain([added])
        .collect();
}

fn named(spec: &Value, written: &Value) -> &'static str {
    match written.as_str() {
        _ if spec["admission"] == false => "Audit",
        Some("Enforce" | "enforce") => "Enforce",
        _ if spec["emitWarning"] == true => "Warn",
        _ => "Audit",
    }
}
