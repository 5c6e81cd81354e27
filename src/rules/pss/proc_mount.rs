use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::{Level, Standard};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/proc-mount",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container unmasks /proc.",
        why: "The masks hide kernel interfaces that allow escapes. From v1.35, baseline allows it in a pod with \
              hostUsers: false; restricted never does.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {procMount: Unmasked}",
            "securityContext: {procMount: Default}",
        ),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if standard.level == Level::Baseline && super::spares_user_namespace(pod, standard) {
        return;
    }
    for container in pod.containers() {
        if let Some(mount) = container
            .security
            .proc_mount
            .as_ref()
            .filter(|mount| **mount != "Default")
        {
            let message = format!("{container} mounts /proc as {mount:?}");
            report
                .add(
                    container.path("securityContext.procMount"),
                    message,
                    "remove procMount",
                )
                .of(container);
        }
    }
}
