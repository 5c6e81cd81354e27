use super::{BudgetRule, Case};
use crate::model::budget::Limit;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/zero-budget",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "No replica count could allow an eviction.",
        why: "maxUnavailable: 0, minAvailable: 100% and a budget with neither field block every node drain and \
              cluster upgrade, whatever they select. A budget that an operator owns gets a warning at most.",
        example: Example::new(frames::WEB_BUDGET, "maxUnavailable: 0", "maxUnavailable: 1"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    if let Some(own) = case.own_budget().filter(|own| own.budget.limit.is_zero()) {
        let limit = own.budget.limit;
        let message =
            format!("with {limit}, no pod can ever be evicted, so node drains would hang");
        let fix = if let Limit::MinAvailable(_) = limit {
            "replace it with maxUnavailable: 1"
        } else {
            "set maxUnavailable: 1"
        };
        report
            .add(limit.path(), message, fix)
            .identity("")
            .at_most(own.cap());
    }
}
