//! `plimsoll suggest`: the strictest levels, and the narrowest Exceptions, that admit what was
//! seen.

mod exceptions;
mod objects;
mod probe;
mod subject;

pub use probe::{outranking, probe};

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::engine::is_excluded;
use crate::manifest::emit;
use crate::model::findings::{Action, ActionSource, Effect};
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;
use crate::model::words::is_dns_label;
use crate::policy::level::Level;
use crate::report::{CheckedObject, Placed, Report};
use crate::rules::coredns;
use exceptions::Exceptions;
use objects::{PREFIX, PRIORITY, object};
use probe::Outranking;

/// The output of `plimsoll suggest`.
pub struct Suggestion {
    pub yaml: String,
    /// The denials that no Exception can excuse, and the existing Policies that would override the
    /// suggested Policies.
    pub warnings: Vec<String>,
}

/// Suggests Exceptions, and a Policy for each namespace that has pods. `report` must have been made
/// with the configuration that `probe` returns.
pub fn suggest(report: &Report, excluded: &[String], outranking: &[Outranking]) -> Suggestion {
    let mut levels = BTreeMap::new();
    let mut exceptions = Exceptions::default();
    let mut warnings = Vec::new();
    for object in &report.objects {
        let namespace = &*object.namespace;
        let is_in_cluster = namespace.is_empty() && !object.has_pods() && !is_own(object);
        if !is_in_cluster && (!is_dns_label(namespace) || is_excluded(excluded, namespace)) {
            continue;
        }
        if object.has_stand_ins {
            let title = object.full_title();
            warnings.push(format!(
                "{title} is left out, because some of its values are unknown"
            ));
            continue;
        }
        if object.has_pods() {
            let level = levels.entry(namespace).or_insert(Level::Restricted);
            *level = strictest_level(object).min(*level);
        }
        let (hopeless, excusable): (Vec<_>, Vec<_>) =
            denials(object).partition(|denial| is_hopeless(denial));
        for Placed { message, fix, .. } in hopeless {
            warnings.push(format!("{} stays denied: {message}; {fix}", object.title()));
        }
        exceptions.add(object, &excusable);
    }
    let strictest = levels.values().max();
    let looser = outranking
        .iter()
        .filter(|policy| Some(&policy.level) < strictest);
    warnings.extend(looser.map(Outranking::warning));

    let mut yaml: String = warnings
        .iter()
        .map(|warning| format!("# {warning}\n"))
        .collect();
    // Exceptions come first, so that applying the stream never leaves a moment without them.
    let mut objects = exceptions.into_objects();
    objects.extend(
        levels
            .into_iter()
            .map(|(namespace, level)| policy(namespace, level)),
    );
    if objects.is_empty() {
        yaml += "# Nothing to suggest: no pod was seen outside the excluded namespaces.\n";
    }
    yaml.extend(objects.iter().map(|object| emit::document(&[], object)));
    Suggestion { yaml, warnings }
}

fn is_own(object: &CheckedObject) -> bool {
    Kind::of(&object.api_version, &object.kind).is_own()
}

/// The strictest level to suggest for an object. A denial by the level in force gets an Exception,
/// so only a warning from a stricter level lowers the result.
fn strictest_level(object: &CheckedObject) -> Level {
    let falls_short = |placed: &Placed| placed.action_source == ActionSource::Level(Action::Warn);
    if object.findings.iter().any(falls_short) {
        Level::Baseline
    } else {
        Level::Restricted
    }
}

fn denials(object: &CheckedObject) -> impl Iterator<Item = &Placed> {
    let findings = object.findings.iter();
    findings.filter(|finding| finding.effect == Effect::Deny)
}

/// Whether no Exception can help. Excusing an invalid Corefile would only make CoreDNS fail to
/// start, and an image whose registry could not be asked may need no Exception.
fn is_hopeless(denial: &Placed) -> bool {
    denial.is_binding
        || denial.is_failure_of_registry()
        || denial.rule == coredns::corefile_invalid::RULE.rule
}

/// The Policy for one namespace. Each namespace gets its own, so that applying a later suggestion
/// for other namespaces does not replace it.
fn policy(namespace: &str, level: Level) -> Value {
    let spec = json!({
        "namespaceSelector": {"matchLabels": {NAMESPACE_NAME: namespace}},
        "priority": PRIORITY,
        "podSecurity": {"enforce": level},
    });
    object(&Kind::Policy, &format!("{PREFIX}{namespace}"), spec)
}
