use std::collections::BTreeSet;

use super::{BudgetRule, Case};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/overlap",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A pod falls under two budgets, so its eviction fails.",
        why: "The eviction API answers 500 for such a pod, even if both budgets allow everything. Selectors that \
              could intersect but share no pod block nothing.",
        example: Example::new(frames::BUDGET, "selector: {matchLabels: {app: web}}\nmaxUnavailable: 1", "selector: {matchLabels: {app: api}}\nmaxUnavailable: 1").given(frames::web_deployment!("replicas: 3\n---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: other}\nspec: {selector: {matchLabels: {app: web}}, maxUnavailable: 1}")),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let mut seen = BTreeSet::new();
    for covered in &case.budgets {
        for member in covered.running().filter(|member| case.concerns(member)) {
            for (other, budget) in case
                .world
                .budgets_over(member.labels)
                .into_iter()
                .filter(|(name, _)| *name != covered.name)
            {
                let (first, second) = (covered.name.min(other), covered.name.max(other));
                let identity = format!("{first}/{second}/{}/{}", member.kind, member.name);
                if !seen.insert(identity.clone()) {
                    continue;
                }
                let message = format!(
                    "budgets {first:?} and {second:?} both select {member}, so no eviction can succeed"
                );
                let violation = case.add(
                    report,
                    covered,
                    case.selection_path(),
                    message,
                    "narrow one selector, or delete one budget",
                );
                violation.identity(identity).at_most(super::cap_for(budget));
            }
        }
    }
}
