use super::Control;
use crate::model::pod::{Holder, Pod, SECCOMP_ANNOTATION_PREFIX, SECCOMP_POD_ANNOTATION};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::{Level, Standard};
use crate::rules::frames;

pub(in crate::rules) static RULE: Control = Control {
    rule: Rule {
        id: "pss/seccomp",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "Seccomp is switched off or, at restricted, not switched on.",
        why: "A seccomp profile blocks the system calls that most kernel exploits need. Versions before v1.19 read \
              the annotations instead of the fields.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {seccompProfile: {type: Unconfined}}",
            "securityContext: {seccompProfile: {type: RuntimeDefault}}",
        ),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if !standard.since(19) {
        return check_annotations(pod, report);
    }
    let restricted = standard.level == Level::Restricted;
    if restricted && super::spares_windows(pod, standard) {
        return;
    }
    // A bad profile on the pod is reported once, there, unless only new containers are judged.
    let settled_by_pod = pod
        .spec
        .security
        .seccomp
        .as_ref()
        .is_some_and(|profile| profile.confines() || pod.is_whole());
    for (holder, security) in pod.security_contexts() {
        let message = match (&security.seccomp, holder) {
            (Some(profile), _) if !profile.confines() => {
                format!("{holder} sets the seccomp profile {:?}", profile.kind)
            }
            (None, Holder::Container(_)) if restricted && !settled_by_pod => {
                format!("{holder} has no seccomp profile")
            }
            _ => continue,
        };
        let fix = "set securityContext.seccompProfile.type: RuntimeDefault";
        report
            .add(holder.path("seccompProfile.type"), message, fix)
            .of(holder);
    }
}

fn check_annotations(pod: &Pod, report: &mut Report) {
    let of_containers = pod.containers().map(|container| {
        (
            container.into(),
            format!("{SECCOMP_ANNOTATION_PREFIX}{}", container.name),
        )
    });
    for (holder, key) in [(pod.holder(), SECCOMP_POD_ANNOTATION.to_owned())]
        .into_iter()
        .chain(of_containers)
    {
        let confines = |name: &&str| {
            matches!(*name, "runtime/default" | "docker/default") || name.starts_with("localhost/")
        };
        if let Some(profile) = pod.metadata.annotation(&key).filter(|name| !confines(name)) {
            let message = format!("an annotation gives {holder} the seccomp profile {profile:?}");
            report
                .add(
                    pod.annotation_path(&key),
                    message,
                    "use runtime/default or localhost/NAME",
                )
                .of(holder);
        }
    }
}
