//! Finds the namespaces of a policy that is for all of their pods, as a Policy of Plimsoll is.

use serde_json::Value;

use super::actions;
use super::block::Block;
use super::source::Source;
use crate::migrate::conversion::{allow_only, is_empty, items, texts};
use crate::model::labels::NAMESPACE_NAME;

/// The selector for a rule of a ClusterPolicy or Policy. `None` if it also asks for more.
pub fn of_rule(source: &Source, rule: &Value) -> Option<Value> {
    let [matched, excluded] = ["match", "exclude"].map(|it| Block::of(&rule[it]));
    let has_only = |filter: &Value, fields: &[&str]| {
        let others = filter["resources"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|it| !fields.contains(&it.0.as_str()));
        others
            .chain(
                filter
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|it| it.0 != "resources"),
            )
            .all(|it| is_empty(it.1))
            && texts(&filter["resources"]["kinds"])
                .iter()
                .all(|it| *it == "Pod")
    };
    let [only] = matched.filters else { return None };
    let operations = texts(&only["resources"]["operations"]);
    let is_simple = has_only(
        only,
        &["kinds", "namespaces", "namespaceSelector", "operations"],
    ) && excluded
        .filters
        .iter()
        .all(|it| has_only(it, &["kinds", "namespaces"]))
        && (!excluded.needs_all || excluded.filters.len() == 1)
        && ["CREATE", "UPDATE"]
            .iter()
            .all(|it| operations.is_empty() || operations.contains(it))
        && is_empty(&rule["preconditions"]);
    let mut selector = actions::namespace_selector(&only["resources"]).filter(|_| is_simple)?;
    let spared = Vec::from_iter(
        excluded
            .filters
            .iter()
            .flat_map(|it| texts(&it["resources"]["namespaces"])),
    );
    for (operator, names) in [("NotIn", spared), ("In", Vec::from_iter(source.home))] {
        if !names.is_empty() {
            actions::require(&mut selector, operator, &names);
        }
    }
    (!selector.to_string().contains(['*', '?'])).then_some(selector)
}

/// The selector for a policy that is written in CEL. `None` if it also asks for more.
pub fn of_constraints(source: &Source) -> Option<Value> {
    let constraints = &source.spec()["matchConstraints"];
    let known = ["resourceRules", "namespaceSelector", "matchPolicy"];
    allow_only(constraints, &known).ok()?;
    let rules = items(&constraints["resourceRules"]);
    let has = |rule: &Value, field: &str, wanted: &str| {
        (texts(&rule[field]).iter()).any(|it| *it == wanted || *it == "*")
    };
    let is_only_for_pods = |rule: &Value| {
        let is_of_pods = |it: &&str| ["pods", "pods/ephemeralcontainers"].contains(it);
        texts(&rule["resources"]).iter().all(is_of_pods) && is_empty(&rule["resourceNames"])
    };
    let is_for_new_pods = |rule: &Value| {
        has(rule, "apiGroups", "")
            && has(rule, "resources", "pods")
            && has(rule, "operations", "CREATE")
    };
    let is_simple = rules.iter().all(is_only_for_pods)
        && rules.iter().any(is_for_new_pods)
        && is_empty(&source.spec()["matchConditions"]);
    let mut selector = actions::namespace_selector(constraints).filter(|_| is_simple)?;
    if let Some(home) = source.home {
        actions::require(&mut selector, "In", &[home]);
    }
    Some(selector)
}

/// Whether the names in two selectors show that no namespace is selected by both.
pub fn are_apart(one: &Value, other: &Value) -> bool {
    let excludes = |selector: &Value, name: &str| {
        lists(selector, "In").any(|it| !it.contains(&name))
            || lists(selector, "NotIn").any(|it| it.contains(&name))
    };
    let avoids = |one: &Value, other: &Value| {
        lists(one, "In").any(|names| names.iter().all(|it| excludes(other, it)))
    };
    avoids(one, other) || avoids(other, one)
}

/// The names of each requirement that has this operator on the namespace's name.
fn lists<'a>(selector: &'a Value, operator: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    let requirements = items(&selector["matchExpressions"]).iter();
    requirements
        .filter(move |it| it["key"] == NAMESPACE_NAME && it["operator"] == operator)
        .map(|it| texts(&it["values"]))
}
