use super::{BudgetRule, Case};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/selects-nothing",
        built_in: Action::Audit,
        nature: Nature::Check,
        summary: "The selector is null, or matches no workload.",
        why: "Such a budget protects nothing. It may only have been applied ahead of its workload, or cover pods \
              that an operator makes directly.",
        example: Example::new(
            frames::BUDGET,
            "selector: {matchLabels: {app: wbe}}\nmaxUnavailable: 1",
            "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1",
        )
        .given(frames::web_deployment!("replicas: 3")),
    },
    check,
};

/// Labels that pods have and their templates do not.
const SET_BY_CONTROLLERS: [&str; 6] = [
    "/pod-name",
    "/pod-index",
    "pod-template-hash",
    "controller-revision-hash",
    "job-name",
    "controller-uid",
];

fn check(case: &Case, report: &mut Report) {
    let Some(own) = case.own_budget() else { return };
    let message = match &own.budget.selector {
        None => {
            "without a selector, or with an empty one in policy/v1beta1, the budget covers no pod"
                .to_owned()
        }
        Some(selector)
            if own.members.is_empty() && !selector.0.is_empty() && case.unknown.is_none() =>
        {
            if selector.0.iter().any(|requirement| {
                SET_BY_CONTROLLERS
                    .iter()
                    .any(|ending| requirement.key.ends_with(ending))
            }) {
                return;
            }
            format!("no workload's pods match {selector}")
        }
        Some(_) => return,
    };
    report
        .add(
            "spec.selector".into(),
            message,
            "match the labels of the workload's pod template",
        ) // Apply order is arbitrary, so a budget that is ahead of its workload is never denied.
        .at_most(if own.budget.selector.is_some() {
            Action::Warn
        } else {
            own.cap()
        });
}
