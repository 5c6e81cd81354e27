use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule};
use crate::model::labels::Requirement;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/selects-nothing",
        built_in: Action::Audit,
        nature: Nature::Check,
        summary: "The selector is null, or matches no workload.",
        why: "Such a budget protects nothing. It may only have been applied ahead of its workload, \
              or cover pods that an operator makes directly.",
        example: Example::new(
            examples::BUDGET,
            "selector: {matchLabels: {app: wbe}}\nmaxUnavailable: 1",
            "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1",
        )
        .given(examples::web_deployment!("replicas: 3")),
    },
    check,
};

/// The endings of labels that pods have and their templates do not.
const SET_BY_CONTROLLERS: [&str; 6] = [
    "/pod-name",
    "/pod-index",
    "pod-template-hash",
    "controller-revision-hash",
    "job-name",
    "controller-uid",
];

const FIX: &str = "match the labels of the workload's pod template";

fn check(case: &Case, report: &mut Report) {
    let Some(own) = case.own_budget() else { return };
    let Some(selector) = &own.budget.selector else {
        let message = "without a selector, or with an empty one in policy/v1beta1, the budget \
                       covers no pod";
        own.add(report, "spec.selector".into(), message, FIX);
        return;
    };
    let is_decidable = case.unknown.is_none() && !selector.0.iter().any(is_set_by_controller);
    if is_decidable && own.members.is_empty() && !selector.is_empty() {
        let message = format!("no workload's pods match {selector}");
        // Apply order is arbitrary, so a budget that is ahead of its workload is never denied.
        own.add(report, "spec.selector".into(), message, FIX)
            .lenient(Leniency::Uncertain);
    }
}

fn is_set_by_controller(requirement: &Requirement) -> bool {
    SET_BY_CONTROLLERS
        .iter()
        .any(|ending| requirement.key.ends_with(ending))
}
