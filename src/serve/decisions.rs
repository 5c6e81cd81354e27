//! The decision log: one JSON line for each request that is denied, warned of or excused.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::json;

use super::review::Review;
use super::routes::Route;
use crate::engine::{Effect, Outcome};
use crate::model::words::clip;

/// Keeps a line under the 16 KiB at which container runtimes split one.
const MOST_FINDINGS: usize = 20;

pub fn line(route: Route, review: &Review, outcome: &Outcome) -> Option<Vec<u8>> {
    let decision = match () {
        () if outcome.has(Effect::Deny) => "denied",
        () if outcome.has(Effect::Warn) => "warned",
        () if !outcome.excused.is_empty() => "excused",
        () => return None,
    };
    let reported = || {
        [Effect::Deny, Effect::Warn, Effect::Audit]
            .into_iter()
            .flat_map(|effect| outcome.with(effect))
    };
    let rules: BTreeSet<_> = reported()
        .map(|finding| finding.violation.rule.id)
        .chain(outcome.excused.iter().map(|excused| excused.rule.id))
        .collect();
    let findings = reported().take(MOST_FINDINGS).map(|finding| {
        json!({
            "rule": finding.violation.rule.id,
            "action": finding.effect.name(),
            "field": finding.violation.path.to_string(),
            "message": clip(&finding.violation.message, 300),
            "policy": finding.policy,
        })
    });
    let excused: BTreeSet<_> = outcome
        .excused
        .iter()
        .map(|excused| (excused.rule.id, &excused.exception.name))
        .collect();
    let mut line = json!({
        "timestamp": Timestamp::now().to_string(),
        "decision": decision,
        "route": route.name(),
        "uid": clip(&review.uid, 64),
        "operation": review.operation.name(),
        "dryRun": review.dry_run,
        "user": clip(&review.user.name, 320),
        "namespace": clip(&review.namespace, 64),
        "kind": review.kind.map(|kind| kind.name()),
        "name": clip(&outcome.name, 253),
        "owner": outcome.owner.as_ref().map(|owner| clip(&owner.to_string(), 320)),
        "rules": rules,
        "findings": findings.collect::<Vec<_>>(),
        "excused": excused.iter().map(|(rule, exception)| json!({"rule": rule, "exception": exception})).collect::<Vec<_>>(),
    })
    .to_string();
    line.push('\n');
    Some(line.into_bytes())
}
