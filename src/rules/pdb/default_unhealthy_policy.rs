use serde_json::json;

use super::case::{Fill, NewBudget};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Fill = Fill {
    rule: Rule {
        id: "pdb/default-unhealthy-policy",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets unhealthyPodEvictionPolicy on new budgets, once a Policy gives a value.",
        why: "AlwaysAllow lets a drain evict pods that are not ready. A budget that an operator \
              owns is left alone.",
        example: Example::new(
            examples::WEB_BUDGET,
            "maxUnavailable: 1",
            "maxUnavailable: 1\nunhealthyPodEvictionPolicy: AlwaysAllow",
        )
        .policy("disruptionBudgets: {unhealthyPodEvictionPolicy: AlwaysAllow}"),
    },
    check,
};

fn check(budget: &NewBudget, report: &mut Report) {
    let setting = &budget
        .scope
        .settings
        .spec
        .disruption_budgets
        .unhealthy_pod_eviction_policy;
    let is_unset = budget.object.spec.unhealthy_policy.is_empty();
    let is_owned = !budget.scope.subject.metadata.owners.is_empty();
    if is_unset
        && !is_owned
        && let Some(policy) = setting.value()
    {
        let path = "spec.unhealthyPodEvictionPolicy".into();
        let message = "the budget has no policy for unhealthy pods";
        report
            .fill(path, message, json!(policy))
            .under(setting.origin());
    }
}
