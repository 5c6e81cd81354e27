use super::{BudgetRule, Case};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/unhealthy-pods",
        built_in: Action::Audit,
        nature: Nature::Check,
        summary: "Crash-looping pods would block a drain.",
        why: "By default a running pod that is not ready may be evicted only while the rest of its workload is \
              healthy.",
        example: Example::new(
            frames::WEB_BUDGET,
            "maxUnavailable: 1",
            "maxUnavailable: 1\nunhealthyPodEvictionPolicy: AlwaysAllow",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    if let Some(own) = case.own_budget().filter(|own| !own.budget.evicts_unhealthy) {
        let (path, message) = (
            "spec.unhealthyPodEvictionPolicy".into(),
            "pods that are not ready would block a drain",
        );
        report
            .add(path, message, "set unhealthyPodEvictionPolicy: AlwaysAllow")
            .at_most(own.cap());
    }
}
