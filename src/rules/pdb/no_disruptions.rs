use super::case::{Case, Check, Covered, Side};
use super::examples;
use crate::model::facts::{Limit, PodCount};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::views::Amount;
use crate::model::words::{counted, listed};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pdb/no-disruptions",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "With every pod healthy, at the lowest replica count, no pod can be evicted.",
        why: "All the pods that a budget selects share one allowance, percentages round up, and an \
              autoscaled workload counts at its minReplicas. Zero replicas block nothing.",
        example: Example::new(
            examples::WEB_BUDGET,
            "minAvailable: 67%",
            "maxUnavailable: 1",
        )
        .given(examples::web_deployment!("replicas: 3")),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    for covered in &case.budgets {
        let limit = covered.budget.limit;
        // Other rules give the cause in these cases.
        let is_explained =
            limit.is_zero() && case.side == Side::Budget || covered.unscalable().is_some();
        let is_uncounted = covered
            .running()
            .any(|member| member.pods == PodCount::OnEachNode);
        let healthy = covered.running_pods();
        if is_explained || is_uncounted || healthy == 0 || healthy > desired_healthy(covered) {
            continue;
        }
        let message = format!(
            "budget {:?} allows no eviction of {}: {}",
            covered.name,
            listed(covered.running()),
            arithmetic(covered)
        );
        let fix = fix_for(covered, case.side);
        case.add(report, covered, case.count_path(limit), message, fix)
            .identity(covered.name);
    }
}

/// How many pods must stay, as the disruption controller works it out.
fn desired_healthy(covered: &Covered) -> u64 {
    // The controller expects only the pods whose owner has a scale.
    let expected = covered.pods_with_a_scale();
    match covered.budget.limit {
        Limit::MinAvailable(amount) => amount.of(expected),
        Limit::MaxUnavailable(amount) => expected.saturating_sub(amount.of(expected)),
        Limit::Neither => covered.running_pods(),
    }
}

fn arithmetic(covered: &Covered) -> String {
    let limit = covered.budget.limit;
    match limit {
        Limit::MinAvailable(amount @ Amount::Percent(_)) => {
            let expected = covered.pods_with_a_scale();
            let verb = if amount.is_exact(expected) {
                "is"
            } else {
                "rounds up to"
            };
            format!(
                "minAvailable {amount} of {expected} {verb} {}",
                amount.of(expected)
            )
        }
        Limit::MinAvailable(_) => {
            format!("{limit} with {}", counted(covered.running_pods(), "pod"))
        }
        Limit::MaxUnavailable(_) => limit.to_string(),
        Limit::Neither => format!("it sets {limit}"),
    }
}

fn fix_for(covered: &Covered, side: Side) -> String {
    // maxUnavailable needs a scale.
    if covered.running().any(|member| !member.kind.has_scale()) {
        return match covered.running_pods() {
            0 | 1 => "run a second pod, or delete the budget".to_owned(),
            pods => format!("use minAvailable: {} in the budget", pods - 1),
        };
    }
    let mut fix = "use maxUnavailable: 1".to_owned();
    if side != Side::Budget {
        fix += " in the budget";
    }
    if let Some(enough) = enough_pods(covered.budget.limit) {
        fix += &format!(", or run at least {enough} replicas");
    }
    fix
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
