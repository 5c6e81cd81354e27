use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/read-only-root",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container can write to its root filesystem.",
        why: "Follows readOnlyRootFilesystem, which is also the default when it is required.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {readOnlyRootFilesystem: false}",
            "securityContext: {readOnlyRootFilesystem: true}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!("readOnlyRootFilesystem: true")),
    },
    check,
};

fn check(trial: &mut Trial) {
    if !trial.spec.read_only_root_filesystem {
        return;
    }
    for container in trial.pod.containers() {
        match container.security.read_only_root {
            None => trial.default(container.into(), "readOnlyRootFilesystem", true),
            Some(false) => {
                let path = container.path("securityContext.readOnlyRootFilesystem");
                let message = format!("{container} can write to its root filesystem");
                trial
                    .fail(path, message, "set readOnlyRootFilesystem: true")
                    .of(container);
            }
            Some(true) => {}
        }
    }
}
