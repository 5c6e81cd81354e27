use super::{Control, Trial, profile};
use crate::model::pod::APPARMOR_ANNOTATION_PREFIX;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/apparmor",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "An AppArmor profile is not listed.",
        why: "Follows the policy's AppArmor annotations. Without a list, anything passes; with one, every \
              container needs a listed profile. Profiles are read from fields, else annotations, and written to \
              fields.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {appArmorProfile: {type: Unconfined}}",
            "securityContext: {appArmorProfile: {type: RuntimeDefault}}",
        )
        .policy(super::ENABLED)
        .given(
            super::open_policy!(annotation "apparmor.security.beta.kubernetes.io/allowedProfileNames: runtime/default"),
        ),
    },
    check,
};

fn check(trial: &mut Trial) {
    let (pod, profiles) = (trial.pod, &trial.policy.apparmor);
    for container in pod.containers() {
        let annotation = pod.container_annotation(APPARMOR_ANNOTATION_PREFIX, &container);
        // The API server copies the annotation to an unset field itself, ahead of the pod's field.
        let own = container.security.apparmor.as_deref().map(profile::name);
        let set = own.or(annotation
            .filter(|name| !name.is_empty())
            .map(str::to_owned));
        let set = set.or_else(|| pod.spec.security.apparmor.as_deref().map(profile::name));
        if let Some(default) = profiles.default.as_deref().filter(|_| set.is_none()) {
            // Windows pods may not have the field, and an empty annotation would contradict it.
            if pod.is_whole() && (annotation.is_some() || pod.spec.declares_windows()) {
                let path =
                    pod.annotation_path(&format!("{APPARMOR_ANNOTATION_PREFIX}{}", container.name));
                trial.default_at(container.into(), path, default);
            }
            if let Some(value) = profile::field(default).filter(|_| !pod.spec.declares_windows()) {
                trial.default(container.into(), "appArmorProfile", value);
            }
        }
        let name = set.as_deref().or(profiles.default.as_deref());
        if let Some(allowed) = profiles
            .allowed
            .as_ref()
            .filter(|allowed| !name.is_some_and(|name| admits(allowed, name)))
        {
            let message = format!("{container} has {}", profile::describe("AppArmor", name));
            let fix = format!("use an allowed profile: {}", listed(allowed));
            trial
                .fail(
                    container.path("securityContext.appArmorProfile"),
                    message,
                    fix,
                )
                .of(container);
        }
    }
}
