use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::labels::Selector;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/selects-everything",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The selector is empty.",
        why: "In policy/v1 that selects every pod in the namespace, so it overlaps every other \
              budget. In policy/v1beta1 it selected none.",
        example: Example::new(
            examples::BUDGET,
            "selector: {}\nmaxUnavailable: 1",
            "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(own) = case.own_budget() else { return };
    if own.budget.selector.as_ref().is_some_and(Selector::is_empty) {
        let message = "the empty selector covers every pod in the namespace";
        let fix = "select one workload's pods with matchLabels";
        own.add(report, "spec.selector".into(), message, fix);
    }
}
