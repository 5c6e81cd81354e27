use crate::model::budget::BudgetObject;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: Rule = Rule {
    id: "pdb/default-unhealthy-policy",
    built_in: Action::Enforce,
    nature: Nature::Patch,
    summary: "Sets unhealthyPodEvictionPolicy on new budgets, once a Policy gives a value.",
    why: "AlwaysAllow lets a drain evict pods that are not ready. A budget that an operator owns is left alone.",
    example: Example::new(
        frames::WEB_BUDGET,
        "maxUnavailable: 1",
        "maxUnavailable: 1\nunhealthyPodEvictionPolicy: AlwaysAllow",
    )
    .policy("disruptionBudgets: {unhealthyPodEvictionPolicy: AlwaysAllow}"),
};

pub fn fill(budget: &BudgetObject, scope: &Scope, found: &mut Vec<Violation>) {
    let unset = budget.spec.unhealthy_policy.is_empty() && budget.metadata.owners.is_empty();
    if let Some(policy) = scope
        .settings
        .spec
        .disruption_budgets
        .unhealthy_pod_eviction_policy
        .filter(|_| unset)
    {
        Report::new(&RULE, found)
            .fill(
                "spec.unhealthyPodEvictionPolicy".into(),
                "the budget has no policy for unhealthy pods",
                format!("{policy:?}"),
            )
            .under("disruptionBudgets");
    }
}
