use super::{BudgetRule, Case};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/unscalable-owner",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "maxUnavailable or a percentage covers pods whose owner has no scale.",
        why: "One Job or DaemonSet pod stops the disruption controller from counting, which blocks every pod under \
              the budget. So does selecting only bare pods.",
        example: Example::new(frames::WEB_BUDGET, "maxUnavailable: 1", "minAvailable: 1").given("apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\nspec:\n  parallelism: 2\n  template:\n    metadata: {labels: {app: web}}\n    spec: {restartPolicy: Never, containers: [{name: app, image: example.com/app:1}]}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    for covered in &case.budgets {
        let Some(member) = covered.unscalable() else {
            continue;
        };
        let message = format!(
            "budget {:?} selects {member}, which has no scale, so with {} it allows no eviction",
            covered.name, covered.budget.limit
        );
        let fix = "give those pods labels that the budget does not select, or use an integer minAvailable";
        case.add(report, covered, case.selection_path(), message, fix)
            .identity(covered.name);
    }
}
