use super::case::{Case, Check, Size};
use crate::model::findings::{Action, Example, Leniency, Nature, Report, Rule};
use crate::model::kind::Kind;
use crate::model::views::Bound;
use crate::rules::frames;
use crate::rules::terms::{Sees, Terms};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "resources/required",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container lacks a request or limit in the Policy's resources.required.",
        why: "Without requests the scheduler overfills nodes, and without a memory limit one leak \
              can take a node down. It is judged after defaults: ours, a LimitRange's, and a \
              request that follows its limit. Pod-level resources count, and a limit of zero does \
              not. A pod that has a controller is never denied.",
        example: Example::new(
            frames::CONTAINER,
            "resources: {requests: {cpu: 100m}}",
            "resources: {requests: {cpu: 100m}, limits: {memory: 128Mi}}",
        )
        .policy("resources: {required: [requests.cpu, limits.memory]}"),
    },
    terms: Terms::advice(Sees::Pods)
        .when(|spec| !spec.resources.required.items().is_empty())
        .reading(&[Kind::LimitRange]),
    check,
};

fn check(case: &Case, report: &mut Report) {
    let setting = &case.scope.settings.spec.resources.required;
    for required in setting.items() {
        let (bound, resource) = (required.bound, &*required.resource);
        if has(&case.sizes.of_pod, bound, resource) {
            continue;
        }
        for size in &case.sizes.of_containers {
            if has(size, bound, resource) || case.limit_range(size, bound, resource).is_some() {
                continue;
            }
            let message = format!("{} has no {resource} {}", size.holder, bound.noun());
            let fix = format!(
                "give it resources.{required}, such as {}",
                typical(resource)
            );
            report
                .add(size.path(bound, resource), message, fix)
                .of(size.holder)
                .identity(format!("{} {required}", size.holder))
                .under(setting.origin())
                .lenient_if(case.may_miss_a_limit_range(), Leniency::Uncertain);
        }
    }
}

fn has(size: &Size, bound: Bound, resource: &str) -> bool {
    match bound {
        // A missing request takes the value of the limit.
        Bound::Request => size.written.mentions(resource),
        Bound::Limit => {
            size.written.get(bound, resource).is_some() && !is_unlimited(size, resource)
        }
    }
}

/// The kubelet takes a limit of zero for none.
fn is_unlimited(size: &Size, resource: &str) -> bool {
    let written = size.written.get(Bound::Limit, resource);
    // Parsing a quantity is slow, and few could be zero.
    let could_be_zero = written.is_some_and(|raw| {
        !raw.get()
            .trim_start_matches('"')
            .starts_with(is_leading_digit)
    });
    could_be_zero
        && size
            .amount(Bound::Limit, resource)
            .is_some_and(|it| !it.is_positive())
}

fn is_leading_digit(character: char) -> bool {
    matches!(character, '1'..='9')
}

fn typical(resource: &str) -> &'static str {
    match resource {
        "cpu" => "100m",
        "ephemeral-storage" => "1Gi",
        extended if extended.contains('/') => "1",
        _ => "128Mi",
    }
}
