//! `plimsoll suggest`: the strictest levels, and the narrowest Exceptions, that admit what was
//! seen.

mod exceptions;
mod objects;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::engine::{Finding, is_excluded};
use crate::load::Resources;
use crate::manifest::emit;
use crate::model::findings::{Effect, Violation};
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;
use crate::model::words::is_dns_label;
use crate::policy::level::Level;
use crate::policy::{Config, Resource};
use crate::report::{Judged, Report};
use crate::rules::table::CATALOG;
use crate::rules::{coredns, pss};
use exceptions::Exceptions;
use objects::{PREFIX, object};

pub struct Suggestion {
    pub yaml: String,
    /// What no Exception can admit.
    pub warnings: Vec<String>,
}

/// The configuration under which one pass shows all that matters: baseline's findings deny, and
/// restricted's warn. Earlier suggestions are left out, because the new ones replace them.
pub fn probe(mut resources: Resources) -> Config {
    resources.retain(|(_, name), _| !name.starts_with(PREFIX));
    let spec = json!({
        "priority": i32::MAX,
        "mode": "Enforce",
        "podSecurity": {"enforce": "baseline", "warn": "restricted", "workloads": "Enforce"},
    });
    let json = object(&Kind::Policy, PREFIX.trim_end_matches('-'), spec).to_string();
    let policy = Resource::parse(&Kind::Policy, &json, &CATALOG);
    Config::new(resources.values().chain(&policy))
}

/// A priority that lays the suggestion over every other Policy.
pub fn priority_above(resources: &Resources) -> i32 {
    let priorities = resources.values().filter_map(|resource| match resource {
        Resource::Policy(policy) if !policy.name.starts_with(PREFIX) => Some(policy.priority),
        _ => None,
    });
    priorities
        .max()
        .map_or(0, |highest| highest.saturating_add(1))
}

/// `report` must have been made under `probe`.
pub fn suggest(report: &Report, excluded: &[String], priority: i32) -> Suggestion {
    let mut levels = BTreeMap::new();
    let mut exceptions = Exceptions::default();
    let mut warnings = Vec::new();
    for object in &report.objects {
        let namespace = &*object.namespace;
        if !is_dns_label(namespace) || is_excluded(excluded, namespace) {
            continue;
        }
        if object.has_pods() {
            let level = levels.entry(namespace).or_insert(Level::Restricted);
            *level = strictest_level(object).min(*level);
        }
        let (hopeless, excusable): (Vec<_>, Vec<_>) =
            denials(object).partition(|denial| is_hopeless(denial));
        for Violation { message, fix, .. } in hopeless {
            warnings.push(format!("{} stays denied: {message}; {fix}", object.title()));
        }
        exceptions.add(object, &excusable);
    }

    let mut yaml: String = warnings
        .iter()
        .map(|warning| format!("# {warning}\n"))
        .collect();
    // Exceptions come first, so that applying the stream never leaves a moment without them.
    let mut objects = exceptions.into_objects();
    objects.extend(
        levels
            .into_iter()
            .map(|(namespace, level)| policy(namespace, level, priority)),
    );
    if objects.is_empty() {
        yaml += "# Nothing to suggest: no pod was seen outside the excluded namespaces.\n";
    }
    yaml.extend(objects.iter().map(|object| emit::document(&[], object)));
    Suggestion { yaml, warnings }
}

/// What baseline denies gets an Exception, so that is the floor.
fn strictest_level(object: &Judged) -> Level {
    let falls_short = |Finding {
                           violation, effect, ..
                       }: &Finding| {
        let is_unexcused = *effect == Effect::Warn || violation.is_binding();
        is_unexcused && pss::FAMILY.contains(&violation.rule)
    };
    if object
        .findings
        .iter()
        .any(|placed| falls_short(&placed.finding))
    {
        Level::Baseline
    } else {
        Level::Restricted
    }
}

fn denials(object: &Judged) -> impl Iterator<Item = &Violation> {
    let findings = object.findings.iter().map(|placed| &placed.finding);
    findings
        .filter(|finding| finding.effect == Effect::Deny)
        .map(|finding| &finding.violation)
}

/// Excusing a Corefile that cannot start would only move the failure to CoreDNS.
fn is_hopeless(denial: &Violation) -> bool {
    denial.is_binding() || denial.rule == coredns::corefile_invalid::RULE.rule
}

/// One for each namespace, so that applying a later suggestion for others replaces none of these.
fn policy(namespace: &str, level: Level, priority: i32) -> Value {
    let spec = json!({
        "namespaceSelector": {"matchLabels": {NAMESPACE_NAME: namespace}},
        "priority": priority,
        "podSecurity": {"enforce": level},
    });
    object(&Kind::Policy, &format!("{PREFIX}{namespace}"), spec)
}
