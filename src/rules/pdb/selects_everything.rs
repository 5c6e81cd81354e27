use super::{BudgetRule, Case};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/selects-everything",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The selector is empty.",
        why: "In policy/v1 that selects every pod in the namespace, so it overlaps every other budget. In \
              policy/v1beta1 it selected none.",
        example: Example::new(
            frames::BUDGET,
            "selector: {}\nmaxUnavailable: 1",
            "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    if let Some(own) = case.own_budget().filter(|own| {
        own.budget
            .selector
            .as_ref()
            .is_some_and(|selector| selector.0.is_empty())
    }) {
        let message = "the empty selector covers every pod in the namespace";
        report
            .add(
                "spec.selector".into(),
                message,
                "select one workload's pods with matchLabels",
            )
            .at_most(own.cap());
    }
}
