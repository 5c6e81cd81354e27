use super::case::{Case, Check, Inherited};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::rules::{frames, pss};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "harden/run-as-non-root",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets runAsNonRoot: true where a non-zero user is declared.",
        why: "Without a declared user it does nothing, because the kubelet would refuse to start \
              an image that runs as root.",
        example: Example::new(
            frames::POD,
            "securityContext: {runAsUser: 10001}",
            "securityContext: {runAsUser: 10001, runAsNonRoot: true}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let of_pod = &case.pod.spec.security;
    if of_pod.run_as_non_root.is_some() {
        return;
    }
    let inherited = Inherited {
        rule: &RULE.rule,
        prepares: &pss::run_as_non_root::RULE.rule,
        suits_pod: is_non_root(of_pod.run_as_user),
        is_unset_in: |security| security.run_as_non_root.is_none(),
        suits: &|container| is_non_root(container.security.run_as_user.or(of_pod.run_as_user)),
    };
    for holder in case.fewest_holders(&inherited) {
        let message = format!("{holder} leaves runAsNonRoot unset");
        let default = report.fill(holder.path("runAsNonRoot"), message, true);
        default.of(holder).prepares(inherited.prepares);
    }
}

fn is_non_root(user: Option<i64>) -> bool {
    user.is_some_and(|id| id > 0)
}
