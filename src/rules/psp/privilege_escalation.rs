use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/privilege-escalation",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container allows privilege escalation.",
        why: "Follows allowPrivilegeEscalation and defaultAllowPrivilegeEscalation. Where it is forbidden, false \
              is the default.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {allowPrivilegeEscalation: true}",
            "securityContext: {allowPrivilegeEscalation: false}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!("allowPrivilegeEscalation: false")),
    },
    check,
};

fn check(trial: &mut Trial) {
    let forbidden = trial.spec.allow_privilege_escalation == Some(false);
    let default = trial
        .spec
        .default_allow_privilege_escalation
        .or(forbidden.then_some(false));
    for container in trial.pod.containers() {
        // Only an Exception lets this container in, and the API server would refuse it with a default of false.
        let excused = container.security.privileged == Some(true) && !trial.spec.privileged;
        match (
            container
                .security
                .allow_privilege_escalation
                .or(excused.then_some(true)),
            default,
        ) {
            (None, Some(default)) => {
                trial.default(container.into(), "allowPrivilegeEscalation", default)
            }
            (Some(true), _) if forbidden => {
                let path = container.path("securityContext.allowPrivilegeEscalation");
                let message = format!("{container} allows privilege escalation");
                trial
                    .fail(path, message, "set allowPrivilegeEscalation: false")
                    .of(container);
            }
            _ => {}
        }
    }
}
