use super::case::{Case, Check};
use super::examples;
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/unhealthy-pods",
        built_in: Action::Audit,
        nature: Nature::Check,
        summary: "Crash-looping pods would block a drain.",
        why: "By default a running pod that is not ready may be evicted only while the rest of its \
              workload is healthy.",
        example: Example::new(
            examples::WEB_BUDGET,
            "maxUnavailable: 1",
            "maxUnavailable: 1\nunhealthyPodEvictionPolicy: AlwaysAllow",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let Some(own) = case.own_budget() else { return };
    if !own.budget.evicts_unhealthy {
        let path = "spec.unhealthyPodEvictionPolicy".into();
        let message = "pods that are not ready would block a drain";
        let fix = "set unhealthyPodEvictionPolicy: AlwaysAllow";
        own.add(report, path, message, fix);
    }
}
