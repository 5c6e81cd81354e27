//! The decision log: one JSON line for each request that is denied, gets a warning, is excused, or
//! is patched by a Rule.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::review::Review;
use super::route::Route;
use crate::engine::{Finding, Outcome};
use crate::model::findings::{Effect, RuleRef};
use crate::model::words::clip;

/// The most findings in a line. This keeps a line under the 16 KiB at which container runtimes
/// split lines.
const MOST_FINDINGS: usize = 20;

/// The log line for one admission request. `None` if it has no `decision`.
pub fn line(route: Route, review: &Review, outcome: &Outcome) -> Option<Vec<u8>> {
    let decision = decision(outcome)?;
    let findings = reported(outcome).take(MOST_FINDINGS).map(describe);
    let entry = json!({
        "timestamp": Timestamp::now().to_string(),
        "decision": decision,
        "route": route.name(),
        "uid": clip(&review.uid, 64),
        "operation": review.operation.name(),
        "dryRun": review.call.is_dry_run,
        "user": clip(&review.user.name, 320),
        "namespace": clip(&review.namespace, 64),
        "kind": clip(review.kind.name(), 64),
        "name": clip(review.name(), 253),
        "owner": outcome.owner.as_ref().map(|owner| clip(&owner.to_string(), 320)),
        "rules": rule_ids(outcome),
        "findings": findings.collect::<Value>(),
        "excused": excuses(outcome),
    });
    Some(format!("{entry}\n").into_bytes())
}

fn decision(outcome: &Outcome) -> Option<&'static str> {
    if outcome.has(Effect::Deny) {
        Some("denied")
    } else if outcome.has(Effect::Warn) {
        Some("warned")
    } else if !outcome.excused.is_empty() {
        Some("excused")
    } else if outcome.findings.iter().any(Finding::is_mutation) {
        Some("patched")
    } else {
        None
    }
}

/// The findings to log, strongest first, so that the limit cuts off the weakest. The built-in
/// defaults are left out, since nearly every pod gets them.
fn reported(outcome: &Outcome) -> impl Iterator<Item = &Finding> {
    let effects = [Effect::Deny, Effect::Warn, Effect::Patch, Effect::Audit];
    let findings = effects.into_iter().flat_map(|effect| outcome.with(effect));
    findings.filter(|it| it.effect != Effect::Patch || it.is_mutation())
}

fn describe(finding: &Finding) -> Value {
    json!({
        "rule": finding.violation.rule.id(),
        "action": finding.effect.name(),
        "field": finding.violation.path.to_string(),
        "message": clip(&finding.violation.message, 300),
        "policy": finding.policy,
    })
}

fn rule_ids(outcome: &Outcome) -> BTreeSet<&str> {
    let standing = reported(outcome).map(|finding| &finding.violation.rule);
    let excused = outcome.excused.iter().map(|excused| &excused.rule);
    standing.chain(excused).map(RuleRef::id).collect()
}

/// Each pair of a rule and an Exception, once.
fn excuses(outcome: &Outcome) -> Value {
    let pairs = outcome
        .excused
        .iter()
        .map(|excused| (excused.rule.id(), &excused.exception.name));
    let describe = |(rule, exception)| json!({"rule": rule, "exception": exception});
    BTreeSet::from_iter(pairs)
        .into_iter()
        .map(describe)
        .collect()
}
