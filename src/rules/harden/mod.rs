//! Fills in the unset fields that the restricted standard asks for.

mod capabilities;
mod privilege_escalation;
mod run_as_non_root;
mod seccomp;

use crate::model::pod::{Container, Holder, Pod};
use crate::model::rule::Rule;
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;

struct Hardening {
    rule: Rule,
    fill: fn(&Pod, &Scope, &mut Report),
}

static RULES: &[&Hardening] = &[
    &seccomp::RULE,
    &capabilities::RULE,
    &privilege_escalation::RULE,
    &run_as_non_root::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|hardening| &hardening.rule)
}

pub fn fill(pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    let enabled = scope.settings.spec.pod_security.harden == Some(true);
    // All four fields are Linux's, or need a Linux user.
    if !enabled || super::psp::is_enforced(scope.settings) || pod.spec.runs_on_windows() {
        return;
    }
    let first = found.len();
    for hardening in RULES {
        (hardening.fill)(pod, scope, &mut Report::new(&hardening.rule, found));
    }
    for violation in &mut found[first..] {
        violation.under("podSecurity.harden");
    }
}

/// Where to set a field that containers inherit: once on the pod if that suits all that lack it, else on each it suits.
fn fewest_holders<'a>(
    pod: &Pod<'a>,
    scope: &Scope,
    (rule, control): (&'static Rule, &'static Rule),
    suits_pod: bool,
    lacking: impl Iterator<Item = Container<'a>> + Clone,
    suits: impl Fn(&Container) -> bool,
) -> Vec<Holder<'a>> {
    let is_excused = |container: Container| {
        scope
            .exception_for(
                Violation::new(rule, Default::default(), "", "")
                    .of(container)
                    .serving(control),
            )
            .is_some()
    };
    let all_alike = lacking
        .clone()
        .all(|container| suits(&container) && !is_excused(container));
    if suits_pod && pod.is_whole() && all_alike {
        lacking.take(1).map(|_| pod.holder()).collect()
    } else {
        lacking.filter(suits).map(Holder::from).collect()
    }
}
