use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule, RuleRef};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/unhealthy-pods",
        built_in: Action::Audit,
        nature: Nature::Check,
        summary: "Crash-looping pods would block a drain.",
        why: "By default a running pod that is not ready may be evicted only while the rest of its \
              workload is healthy. Nearly every budget has that default, so the rule reports one \
              only if a Policy names the rule or its family, or if its status shows too few \
              healthy pods.",
        example: Example::new(
            examples::WEB_BUDGET,
            "maxUnavailable: 1",
            "maxUnavailable: 1\nunhealthyPodEvictionPolicy: AlwaysAllow",
        )
        .policy("rules: {pdb/unhealthy-pods: Warn}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(own) = case.own_budget() else { return };
    // Nearly every budget leaves the field unset, so by itself that is no news.
    let is_asked_for = case
        .scope
        .settings
        .action_origin(&RuleRef::from(&RULE.rule))
        .is_some();
    let blocks_now = case
        .budget_status()
        .is_some_and(|status| status.healthy < status.desired.min(status.expected));
    if !own.budget.evicts_unhealthy && (is_asked_for || blocks_now) {
        let path = "spec.unhealthyPodEvictionPolicy".into();
        let message = "pods that are not ready would block a drain";
        let fix = "set unhealthyPodEvictionPolicy: AlwaysAllow";
        own.add(report, path, message, fix);
    }
}
