use super::Control;
use crate::model::pod::{APPARMOR_ANNOTATION_PREFIX, Holder, Pod};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/apparmor",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "AppArmor is switched off, by a field or an annotation.",
        why: "The runtime's default profile blocks writes to sensitive kernel files. Baseline allows only that \
              profile or one on the node.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {appArmorProfile: {type: Unconfined}}",
            "securityContext: {appArmorProfile: {type: RuntimeDefault}}",
        ),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    for (holder, security) in pod.security_contexts() {
        if let Some(profile) = security
            .apparmor
            .as_ref()
            .filter(|profile| !profile.confines())
        {
            let message = format!("{holder} sets the AppArmor profile {:?}", profile.kind);
            report
                .add(
                    holder.path("appArmorProfile.type"),
                    message,
                    "use RuntimeDefault or Localhost",
                )
                .of(holder);
        }
    }
    for (key, profile) in pod.metadata.annotations.iter() {
        let Some(name) = key.strip_prefix(APPARMOR_ANNOTATION_PREFIX) else {
            continue;
        };
        if !(profile.is_empty()
            || *profile == "runtime/default"
            || profile.starts_with("localhost/"))
        {
            let message =
                format!("an annotation gives container {name:?} the AppArmor profile {profile:?}");
            let holder = pod
                .containers()
                .find(|container| container.name == name)
                .map_or(pod.holder(), Holder::from);
            report
                .add(
                    pod.annotation_path(key),
                    message,
                    "use runtime/default or localhost/NAME",
                )
                .of(holder);
        }
    }
}
