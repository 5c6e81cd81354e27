use super::case::{Case, Check, Size};
use super::max;
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::kind::Kind;
use crate::model::quantity::Quantity;
use crate::model::views::Bound;
use crate::rules::frames;
use crate::rules::own::conflicting_default;
use crate::rules::terms::{Sees, Terms};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "resources/defaults",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Gives the containers of new pods the Policy's resources.defaults.",
        why: "Only what is unset is filled in, and neither what a LimitRange gives nor what \
              pod-level resources name. A default never makes a pod invalid: a request is lowered \
              to the limit, and a limit raised to the request.",
        example: Example::new(
            frames::CONTAINER,
            "resources: {}",
            "resources: {requests: {cpu: 100m}}",
        )
        .policy("resources: {defaults: {requests: {cpu: 100m}}}"),
    },
    terms: Terms::advice(Sees::Pods)
        .when(|spec| {
            Bound::BOTH
                .iter()
                .any(|&it| !spec.resources.defaults.of(it).is_empty())
        })
        .reading(&[Kind::LimitRange]),
    check,
};

fn check(case: &Case, report: &mut Report) {
    let defaults = &case.scope.settings.spec.resources.defaults;
    for size in &case.sizes.of_containers {
        for bound in Bound::BOTH {
            let resources = defaults.of(bound).keys();
            for resource in resources.filter(|it| is_unset(case, size, bound, it)) {
                // Once a limit is written, it would become the request, in place of a LimitRange's.
                if let Some((_, request)) = case.limit_range(size, Bound::Request, resource) {
                    fill(case, size, (Bound::Request, resource), request, report);
                }
                if let Some(amount) = fitting(case, size, bound, resource) {
                    fill(case, size, (bound, resource), &amount, report);
                }
            }
        }
    }
}

/// Containers' amounts would have to add up to those of the whole pod, so they are left alone.
fn is_unset(case: &Case, size: &Size, bound: Bound, resource: &str) -> bool {
    size.written.get(bound, resource).is_none()
        && !case.sizes.of_pod.written.mentions(resource)
        && case.limit_range(size, bound, resource).is_none()
}

/// The default, moved as far as it takes to keep the request within the limit.
fn fitting(case: &Case, size: &Size, bound: Bound, resource: &str) -> Option<Quantity> {
    let defaults = &case.scope.settings.spec.resources.defaults;
    let default = defaults.of(bound).get(resource)?.clone();
    let settled = |bound| {
        let by_range = || Some(case.limit_range(size, bound, resource)?.1.clone());
        size.amount(bound, resource).or_else(by_range)
    };
    Some(match bound {
        // The API server makes the author's limit the request, and no file should ask for less.
        Bound::Request
            if size
                .amount(Bound::Limit, resource)
                .is_some_and(|it| it > default) =>
        {
            return None;
        }
        Bound::Request => {
            // Two Policies may each have given one of the defaults.
            let limit = settled(Bound::Limit).or_else(|| defaults.limits.get(resource).cloned());
            limit.filter(|limit| *limit < default).unwrap_or(default)
        }
        Bound::Limit => settled(Bound::Request)
            .filter(|request| *request > default)
            .unwrap_or(default),
    })
}

fn fill(
    case: &Case,
    size: &Size,
    (bound, resource): (Bound, &str),
    amount: &Quantity,
    report: &mut Report,
) {
    let settings = &case.scope.settings.spec.resources;
    let origin = settings
        .defaults
        .of(bound)
        .setting(resource)
        .and_then(|it| it.origin());
    let message = format!("{} has no {resource} {}", size.holder, bound.noun());
    let default = report
        .fill(size.path(bound, resource), message, amount.as_str())
        .of(size.holder)
        .under(origin);
    default.is_routine = true;

    if settings.max.get(resource).is_some_and(|most| amount > most) {
        let mut denials = Vec::new();
        Report::run(&max::RULE.rule, &mut denials, |trial| {
            max::add(trial, case, size, (bound, resource), amount.as_str());
        });
        let denial = denials.iter().find(|denial| case.scope.enforces(denial));
        if let Some(denial) = denial.filter(|_| case.scope.enforces(default)) {
            *default = conflicting_default::notice(default, denial, case.scope);
        }
    }
}
