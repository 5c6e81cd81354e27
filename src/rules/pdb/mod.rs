//! Will a node drain get through? Budgets are judged with the workloads and autoscalers that they select.

mod case;
mod default_unhealthy_policy;
mod missing;
mod no_disruptions;
mod overlap;
mod selects_everything;
mod selects_nothing;
mod unhealthy_pods;
mod unscalable_owner;
mod world;
mod zero_budget;

use case::{Case, Side};
pub use default_unhealthy_policy::fill;
pub use world::{Change, World};

use crate::model::budget::Budget;
use crate::model::rule::{Action, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;

struct BudgetRule {
    rule: Rule,
    check: fn(&Case, &mut Report),
}

static RULES: &[&BudgetRule] = &[
    &zero_budget::RULE,
    &no_disruptions::RULE,
    &overlap::RULE,
    &unscalable_owner::RULE,
    &selects_everything::RULE,
    &selects_nothing::RULE,
    &unhealthy_pods::RULE,
    &missing::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES
        .iter()
        .map(|budget| &budget.rule)
        .chain([&default_unhealthy_policy::RULE])
}

/// Judges one object's change from `before` to `after`. Only a violation that the change adds can deny it.
pub fn judge(before: Change, after: Change, scope: &Scope, found: &mut Vec<Violation>) {
    if before == after {
        return;
    }
    let world = |change| World {
        facts: scope.facts,
        namespace: scope.namespace,
        change: Some(change),
    };
    let (before, after) = (world(before), world(after));
    let violations_in = |world| {
        let (case, mut violations) = (Case::new(world, [&before, &after]), Vec::new());
        for budget in RULES
            .iter()
            .filter(|budget| scope.settings.action(&budget.rule) != Action::Skip)
        {
            (budget.check)(&case, &mut Report::new(&budget.rule, &mut violations));
        }
        violations
    };
    let mut violations = violations_in(&after);
    if !violations.is_empty() {
        Violation::spare_existing(&mut violations, &violations_in(&before));
    }
    found.append(&mut violations);
}

/// Databases' operators block drains on purpose, and refusing them can itself break a failover.
fn cap_for(budget: &Budget) -> Action {
    if budget.operator_owned {
        Action::Warn
    } else {
        Action::Enforce
    }
}
