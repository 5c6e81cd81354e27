use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/proc-mount",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container's /proc mount is not allowed.",
        why: "Follows allowedProcMountTypes. Unset counts as Default, and an empty list allows only that.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {procMount: Unmasked}",
            "securityContext: {procMount: Default}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!()),
    },
    check,
};

fn check(trial: &mut Trial) {
    let allowed = &trial.spec.allowed_proc_mount_types;
    for container in trial.pod.containers() {
        let mount = container
            .security
            .proc_mount
            .as_deref()
            .unwrap_or("Default");
        if !(admits(allowed, mount) || allowed.is_empty() && mount == "Default") {
            let fix = format!(
                "set procMount: {}",
                allowed.first().map_or("Default", String::as_str)
            );
            let message = format!("{container} mounts /proc as {mount:?}");
            trial
                .fail(container.path("securityContext.procMount"), message, fix)
                .of(container);
        }
    }
}
