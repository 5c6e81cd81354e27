//! Says what one rule made of one object, or why it did not check the object.

use super::outcome::Outcome;
use super::run::Run;
use super::snapshot::Snapshot;
use super::{coverage, deletion};
use crate::model::findings::{Action, RuleRef};
use crate::model::kind::Kind;
use crate::model::views::Request;
use crate::policy::custom::{Constraints, CustomRule, Operation};
use crate::rules::custom::presentation;
use crate::rules::input::Phase;

/// The lines of the explanation. `outcome` must come from a snapshot that traces the rule.
pub fn explain(
    snapshot: &Snapshot,
    request: &Request,
    rule: &RuleRef,
    outcome: &Outcome,
) -> Vec<String> {
    let traces = outcome.remarks.traces.iter().filter(|it| it.rule == *rule);
    let mut lines = Vec::from_iter(traces.clone().flat_map(|it| it.lines.clone()));
    let findings = outcome
        .findings
        .iter()
        .filter(|it| it.violation.rule == *rule);
    let mut results = Vec::from_iter(
        findings.map(|it| format!("result: {}: {}", it.effect.name(), it.violation.message)),
    );
    let excused = outcome.excused.iter().filter(|it| it.rule == *rule);
    results
        .extend(excused.map(|it| format!("result: Exception {:?} excuses it", it.exception.name)));
    let custom = snapshot
        .config
        .custom_rules
        .iter()
        .find(|it| it.rule == *rule);
    let ignores_errors = custom.is_some_and(|it| it.ignores_errors);
    let mutates_its_pods = custom.is_some_and(|it| {
        !it.mutations().is_empty() && mismatch(&it.constraints, snapshot, request).is_some()
    });
    if results.is_empty() {
        results.push(match traces.map(|it| it.is_matched).max() {
            Some(true) if mutates_its_pods => {
                "result: no finding; the mutations apply to its pods, and not to the workload"
                    .to_owned()
            }
            Some(true) if ignores_errors => {
                "result: no finding; failurePolicy is Ignore".to_owned()
            }
            Some(true) => "result: no finding".to_owned(),
            Some(false) => "result: not matched".to_owned(),
            None => match obstacle(snapshot, request, rule) {
                Some(cause) => format!("result: not matched: {cause}"),
                None => "result: no finding".to_owned(),
            },
        });
    }
    lines.extend(results);
    lines
}

/// Why a rule did not run on the request. Of a built-in rule, only some reasons are known.
fn obstacle(snapshot: &Snapshot, request: &Request, rule: &RuleRef) -> Option<String> {
    let config = snapshot.config;
    if let Some(policy) = config.admission.bound.iter().find(|it| it.rule == *rule) {
        let mismatch = mismatch(&policy.constraints, snapshot, request);
        return mismatch.or(Some("none of its bindings matches the object".to_owned()));
    }
    let run = Run::new(snapshot, request, Phase::Validate);
    if let Some(exclusion) = coverage::exclusion(snapshot, request) {
        return Some(exclusion);
    }
    if run.settings.action(rule) == Action::Skip {
        return Some("its action is Skip here; see plimsoll policy".to_owned());
    }
    let custom = config.custom_rules.iter().find(|it| it.rule == *rule)?;
    Some(of_rule(custom, snapshot, request))
}

fn of_rule(custom: &CustomRule, snapshot: &Snapshot, request: &Request) -> String {
    let new_pod = presentation::supposed(Operation::Create, &Kind::Pod, "");
    let is_for_its_pods = request.kind().is_workload()
        && !request.is_deletion()
        && custom.constraints.matches(&new_pod, |_| false);
    let exemption = deletion::exemption(snapshot, request).filter(|_| request.is_deletion());
    let cause = match mismatch(&custom.constraints, snapshot, request) {
        Some(mismatch) if !is_for_its_pods => return mismatch,
        _ if request.user.is_control_plane() => "the control plane's own requests are not checked",
        _ if let Some(exemption) = exemption => exemption,
        None if request.is_deletion() => "a deletion is checked only where operations lists DELETE",
        None if *request.kind() == Kind::Pod
            && !custom.validates()
            && !snapshot.are_pods_patched =>
        {
            "pods are not sent to the mutating webhook"
        }
        None if request.kind().is_own() => "the Rule does not name the API group plimsoll.dev",
        None if request.old.is_some() => "the update changes nothing, or only removes finalizers",
        None => "the object cannot be converted to an API version that the Rule lists",
        Some(_) if !custom.checks_templates => "the Rule is for pods, and has workloads: false",
        Some(_) if custom.names_a_workload => {
            "the Rule names other workload kinds, so it does not check the pods of this one"
        }
        Some(_) if request.object.metadata().has_controller() => "a controller owns the workload",
        Some(_) => "the workload has no new or changed pod template",
    };
    cause.to_owned()
}

fn mismatch(constraints: &Constraints, snapshot: &Snapshot, request: &Request) -> Option<String> {
    let is_served =
        |version: &str| presentation::is_served(request.kind(), version, snapshot.facts);
    constraints.mismatch(&presentation::attributes(request), is_served)
}
