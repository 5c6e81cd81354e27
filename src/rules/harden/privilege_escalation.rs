use super::Hardening;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::{frames, pss};

pub(super) static RULE: Hardening = Hardening {
    rule: Rule {
        id: "harden/privilege-escalation",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets allowPrivilegeEscalation: false.",
        why: "A container that is privileged or adds SYS_ADMIN is left alone, because the API server refuses that \
              combination.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {}",
            "securityContext: {allowPrivilegeEscalation: false}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    fill,
};

fn fill(pod: &Pod, _: &Scope, report: &mut Report) {
    for container in pod.containers() {
        if container.security.allow_privilege_escalation.is_none()
            && !container.security.must_escalate()
        {
            let path = container.path("securityContext.allowPrivilegeEscalation");
            let message = format!("{container} leaves allowPrivilegeEscalation unset");
            report
                .fill(path, message, false)
                .of(container)
                .serving(&pss::privilege_escalation::RULE.rule);
        }
    }
}
