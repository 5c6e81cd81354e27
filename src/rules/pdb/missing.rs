use super::{BudgetRule, Case, Side};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/missing",
        built_in: Action::Skip,
        nature: Nature::Check,
        summary: "A replicated workload has no budget.",
        why: "Without one, draining several nodes at once can take all of its replicas down.",
        example: Example::new(frames::web_deployment!(""), "replicas: 3", "replicas: 1")
            .policy("rules: {pdb/missing: Warn}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    if !matches!(case.side, Side::Workload(_)) || case.unknown.is_some() {
        return;
    }
    for member in case
        .subjects
        .iter()
        .filter(|member| member.kind.has_scale() && member.count() > 1)
    {
        if case.world.budgets_over(member.labels).is_empty() {
            let message = format!("no PodDisruptionBudget covers {member}");
            report.add(
                "spec.replicas".into(),
                message,
                "add a budget with maxUnavailable: 1",
            );
        }
    }
}
