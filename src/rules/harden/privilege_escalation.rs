use super::case::{Case, Check};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::rules::{frames, pss};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "harden/privilege-escalation",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets allowPrivilegeEscalation: false.",
        why: "A container that is privileged or adds SYS_ADMIN is left alone, because the API \
              server refuses that combination.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {}",
            "securityContext: {allowPrivilegeEscalation: false}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    for container in case.pod.containers() {
        let security = &container.security;
        if security.allow_privilege_escalation.is_none() && !security.must_escalate() {
            let path = container.path("securityContext.allowPrivilegeEscalation");
            let message = format!("{container} leaves allowPrivilegeEscalation unset");
            let default = report.fill(path, message, false);
            default
                .of(container)
                .prepares(&pss::privilege_escalation::RULE.rule);
        }
    }
}
