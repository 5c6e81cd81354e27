use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/privileged",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container runs privileged.",
        why: "Follows the field privileged.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {privileged: true}",
            "securityContext: {privileged: false}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!()),
    },
    check,
};

fn check(trial: &mut Trial) {
    for container in trial.pod.containers() {
        if container.security.privileged == Some(true) && !trial.spec.privileged {
            let path = container.path("securityContext.privileged");
            trial
                .fail(
                    path,
                    format!("{container} runs privileged"),
                    "remove privileged: true",
                )
                .of(container);
        }
    }
}
