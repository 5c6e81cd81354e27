//! `plimsoll suggest`: the strictest levels, and the narrowest Exceptions, that admit what was seen.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::engine::{Effect, Snapshot};
use crate::load::Resources;
use crate::manifest::emit;
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;
use crate::model::violation::Violation;
use crate::model::words::{clip, is_dns_label};
use crate::policy::{API_VERSION, Config, Resource, image};
use crate::report::{Judged, Report};
use crate::rules::CATALOG;

const PREFIX: &str = "suggested-";

/// The configuration under which one pass shows all that matters: baseline's findings deny, and restricted's warn.
/// Earlier suggestions are left out, because the new ones replace them.
pub fn probe(mut resources: Resources) -> Config {
    resources.retain(|(_, name), _| !name.starts_with(PREFIX));
    let levels = json!({"enforce": "baseline", "warn": "restricted", "workloads": "Enforce"});
    let policy = object(
        "Policy",
        PREFIX.trim_end_matches('-'),
        json!({"priority": i32::MAX, "mode": "Enforce", "podSecurity": levels}),
    );
    Config::new(resources.values().chain(&Resource::parse(
        Kind::Policy,
        &policy.to_string(),
        &CATALOG,
    )))
}

/// A priority that lays the suggestion over every other Policy.
pub fn priority_above(resources: &Resources) -> i32 {
    let others = resources
        .iter()
        .filter(|((_, name), _)| !name.starts_with(PREFIX));
    others
        .filter_map(|(_, resource)| {
            if let Resource::Policy(policy) = resource {
                Some(policy.priority.saturating_add(1))
            } else {
                None
            }
        })
        .max()
        .unwrap_or(0)
}

pub struct Suggestion {
    pub yaml: String,
    /// What no Exception can admit.
    pub warnings: Vec<String>,
}

pub fn suggest(report: &Report, excluded: &[String], priority: i32) -> Suggestion {
    let (mut is_restricted, mut exceptions, mut warnings) =
        (BTreeMap::new(), Vec::new(), Vec::new());
    let judged = report.objects.iter().filter(|object| {
        is_dns_label(&object.namespace) && !Snapshot::is_excluded(excluded, &object.namespace)
    });
    for object in judged {
        let findings = || object.findings.iter().map(|placed| &placed.finding);
        if object.has_pods() {
            let beyond_baseline = findings().any(|finding| {
                finding.violation.rule.family() == "pss"
                    && (finding.effect == Effect::Warn || finding.violation.binding)
            });
            *is_restricted.entry(&*object.namespace).or_insert(true) &= !beyond_baseline;
        }
        let denials = findings()
            .filter(|finding| finding.effect == Effect::Deny)
            .map(|finding| &finding.violation);
        let (hopeless, excusable): (Vec<_>, Vec<_>) = denials.partition(|violation| {
            violation.binding || violation.rule.id == "coredns/corefile-invalid"
        });
        warnings.extend(hopeless.iter().map(|violation| {
            format!(
                "{} stays denied: {}; {}",
                object.title(),
                violation.message,
                violation.fix
            )
        }));
        exceptions.extend(exceptions_for(object, &excusable));
    }

    let mut yaml: String = warnings
        .iter()
        .map(|warning| format!("# {warning}\n"))
        .collect();
    if is_restricted.is_empty() && exceptions.is_empty() {
        yaml += "# Nothing to suggest: no pod was seen outside the excluded namespaces.\n";
    }
    // Exceptions come first, so that applying the stream never leaves a moment without them.
    let mut taken = BTreeSet::new();
    for (stem, spec) in exceptions {
        let name = (1..)
            .map(|number| {
                if number == 1 {
                    stem.clone()
                } else {
                    format!("{stem}-{number}")
                }
            })
            .find(|name| taken.insert(name.clone()));
        yaml += &emit::document(&[], &object("Exception", &name.unwrap_or_default(), spec));
    }
    // One for each namespace, so that applying a later suggestion for others replaces none of these.
    for (namespace, restricted) in is_restricted {
        let (selector, level) = (
            json!({"matchLabels": {NAMESPACE_NAME: namespace}}),
            if restricted { "restricted" } else { "baseline" },
        );
        let spec = json!({"namespaceSelector": selector, "priority": priority, "podSecurity": {"enforce": level}});
        yaml += &emit::document(
            &[],
            &object("Policy", &format!("{PREFIX}{namespace}"), spec),
        );
    }
    Suggestion { yaml, warnings }
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// One Exception for each set of images: a container's own, or for a fault of the whole pod, all of them.
fn exceptions_for(object: &Judged, violations: &[&Violation]) -> Vec<(String, Value)> {
    let mut groups: BTreeMap<(BTreeSet<String>, bool), Vec<&Violation>> = BTreeMap::new();
    for violation in violations {
        let images = violation
            .image
            .as_ref()
            .map_or_else(|| object.images.iter().collect(), |image| vec![image]);
        let patterns = images
            .into_iter()
            .map(|image| image::any_version(image))
            .collect::<Option<_>>()
            .unwrap_or_default();
        // An Exception with `values` would not cover a finding that could have had one and has none.
        let needs_own = violation.rule.nature == crate::model::rule::Nature::CheckValues
            && violation.value.is_none();
        groups
            .entry((patterns, needs_own))
            .or_default()
            .push(violation);
    }
    let slug = |text: &str| {
        text.to_lowercase()
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-")
    };
    // A dot ends the namespace, so that no two namespaces can make the same name.
    let stem = format!(
        "{PREFIX}{}.{}",
        object.namespace,
        slug(&clip(&format!("{}-{}", object.kind, object.name), 150))
    );
    let spec = |((images, _), violations): ((BTreeSet<String>, bool), Vec<&Violation>)| {
        let rules: BTreeSet<_> = violations
            .iter()
            .map(|violation| violation.rule.id)
            .collect();
        let values: BTreeSet<_> = violations
            .iter()
            .filter_map(|violation| violation.value.as_ref())
            .collect();
        let mut spec = json!({"namespaces": [object.namespace], "rules": rules});
        // Pods that an operator makes itself do not inherit by their owner, so only their images can name them.
        if Kind::of(&object.api_version, &object.kind).is_some() && !object.name.is_empty() {
            spec["kinds"] = json!([object.kind]);
            spec["names"] = json!([format!(
                "{}{}",
                object.name,
                if object.generated { "*" } else { "" }
            )]);
        }
        for (key, list) in [("images", json!(images)), ("values", json!(values))]
            .into_iter()
            .filter(|(_, list)| *list != json!([]))
        {
            spec[key] = list;
        }
        spec["reason"] = format!(
            "Suggested for {}. Replace this with why it is needed.",
            object.title()
        )
        .into();
        (stem.clone(), spec)
    };
    groups.into_iter().map(spec).collect()
}
