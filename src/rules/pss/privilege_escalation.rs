use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(in crate::rules) static RULE: Control = Control {
    rule: Rule {
        id: "pss/privilege-escalation",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container may gain privileges through setuid programs.",
        why: "From v1.8, restricted requires allowPrivilegeEscalation: false on every Linux container.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {}",
            "securityContext: {allowPrivilegeEscalation: false}",
        )
        .policy("podSecurity: {enforce: restricted}"),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if !standard.restricted_since(8) || super::spares_windows(pod, standard) {
        return;
    }
    for container in pod
        .containers()
        .filter(|container| container.security.allow_privilege_escalation != Some(false))
    {
        let path = container.path("securityContext.allowPrivilegeEscalation");
        let message = format!("{container} allows privilege escalation");
        report
            .add(
                path,
                message,
                "set securityContext.allowPrivilegeEscalation: false",
            )
            .of(container);
    }
}
