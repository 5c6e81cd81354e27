use super::{BudgetRule, Case, Side};
use crate::model::budget::{Amount, Limit};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::{counted, listed};
use crate::model::workload::PodCount;
use crate::rules::frames;

pub(super) static RULE: BudgetRule = BudgetRule {
    rule: Rule {
        id: "pdb/no-disruptions",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "With every pod healthy, at the lowest replica count, no pod can be evicted.",
        why: "All the pods that a budget selects share one allowance, percentages round up, and an autoscaled \
              workload counts at its minReplicas. Zero replicas block nothing.",
        example: Example::new(frames::WEB_BUDGET, "minAvailable: 67%", "maxUnavailable: 1")
            .given(frames::web_deployment!("replicas: 3")),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    for covered in &case.budgets {
        let limit = covered.budget.limit;
        // Other rules give the cause in these cases, and a DaemonSet's count may be unknown.
        let is_explained =
            limit.is_zero() && case.side == Side::Budget || covered.unscalable().is_some();
        if is_explained
            || covered
                .members
                .iter()
                .any(|member| member.pods == PodCount::OnEachNode)
        {
            continue;
        }
        let (healthy, expected) = (
            covered.pods(|_| true),
            covered.pods(|member| member.kind.has_scale()),
        );
        let (desired, arithmetic) = match limit {
            Limit::MinAvailable(amount @ Amount::Percent(_)) => {
                let desired = amount.of(expected);
                let verb = if amount.is_exact(expected) {
                    "is"
                } else {
                    "rounds up to"
                };
                (
                    desired,
                    format!("minAvailable {amount} of {expected} {verb} {desired}"),
                )
            }
            Limit::MinAvailable(amount) => (
                amount.of(healthy),
                format!("{limit} with {}", counted(healthy, "pod")),
            ),
            Limit::MaxUnavailable(amount) => (
                expected.saturating_sub(amount.of(expected)),
                limit.to_string(),
            ),
            Limit::Neither => (healthy, format!("it sets {limit}")),
        };
        if healthy == 0 || healthy > desired {
            continue;
        }
        let message = format!(
            "budget {:?} allows no eviction of {}: {arithmetic}",
            covered.name,
            listed(covered.running())
        );
        let mut fix = format!(
            "use maxUnavailable: 1{}",
            if case.side == Side::Budget {
                ""
            } else {
                " in the budget"
            }
        );
        if covered.running().any(|member| !member.kind.has_scale()) {
            fix = if healthy > 1 {
                format!("use minAvailable: {} in the budget", healthy - 1)
            } else {
                "run a second pod, or delete the budget".to_owned()
            };
        } else if let Some(enough) = enough_pods(limit) {
            fix += &format!(", or run at least {enough} replicas");
        }
        case.add(report, covered, case.count_path(limit), message, fix)
            .identity(covered.name);
    }
}

/// The fewest pods of which this limit lets one go.
fn enough_pods(limit: Limit) -> Option<u64> {
    match limit {
        Limit::MinAvailable(Amount::Count(count)) => Some(u64::from(count) + 1),
        Limit::MinAvailable(Amount::Percent(percent @ ..100)) => {
            Some(100_u64.div_ceil((100 - percent).into()))
        }
        _ => None,
    }
}
