use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/runtime-class",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The pod's runtime class is not listed.",
        why: "Follows runtimeClass, and fills in its default.",
        example: Example::new(
            frames::POD,
            "runtimeClassName: runc",
            "runtimeClassName: gvisor",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!(
            "runtimeClass: {allowedRuntimeClassNames: [gvisor]}"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let Some(class) = &trial.spec.runtime_class else {
        return;
    };
    let (path, allowed) = (
        trial.pod.path("spec.runtimeClassName"),
        &class.allowed_runtime_class_names,
    );
    match (
        &trial.pod.spec.runtime_class_name,
        &class.default_runtime_class_name,
    ) {
        (None, Some(default)) => trial.default_at(trial.pod.holder(), path, default.as_str()),
        (Some(name), _) if !admits(allowed, name) => {
            let fix = format!("use an allowed class: {}", listed(allowed));
            trial.fail(
                path,
                format!("the pod uses the runtime class {name:?}"),
                fix,
            );
        }
        _ => {}
    }
}
