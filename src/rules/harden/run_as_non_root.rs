use super::Hardening;
use crate::model::pod::{Container, Pod};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::{frames, pss};

pub(super) static RULE: Hardening = Hardening {
    rule: Rule {
        id: "harden/run-as-non-root",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets runAsNonRoot: true where a non-zero user is declared.",
        why: "Without a declared user it does nothing, because the kubelet would refuse to start an image that \
              runs as root.",
        example: Example::new(
            frames::POD,
            "securityContext: {runAsUser: 10001}",
            "securityContext: {runAsUser: 10001, runAsNonRoot: true}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    fill,
};

fn fill(pod: &Pod, scope: &Scope, report: &mut Report) {
    let of_pod = &pod.spec.security;
    if of_pod.run_as_non_root.is_some() {
        return;
    }
    let is_non_root = |user: Option<i64>| user.is_some_and(|id| id > 0);
    let lacking = pod
        .containers()
        .filter(|container| container.security.run_as_non_root.is_none());
    let suits =
        |container: &Container| is_non_root(container.security.run_as_user.or(of_pod.run_as_user));
    let control = &pss::run_as_non_root::RULE.rule;
    for holder in super::fewest_holders(
        pod,
        scope,
        (&RULE.rule, control),
        is_non_root(of_pod.run_as_user),
        lacking,
        suits,
    ) {
        let message = format!("{holder} leaves runAsNonRoot unset");
        report
            .fill(holder.path("runAsNonRoot"), message, true)
            .of(holder)
            .serving(control);
    }
}
