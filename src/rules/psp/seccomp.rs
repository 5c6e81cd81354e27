use super::{Control, Trial, profile};
use crate::model::pod::{Holder, SECCOMP_ANNOTATION_PREFIX, SECCOMP_POD_ANNOTATION};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::policy::psp::admits;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/seccomp",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A seccomp profile is not listed.",
        why: "Follows the policy's seccomp annotations. Without a list, any profile is refused; with one, so is \
              having none, unless it holds *. Profiles are read from fields, else annotations, and written to \
              fields.",
        example: Example::new(
            frames::POD,
            "securityContext: {seccompProfile: {type: Unconfined}}",
            "securityContext: {seccompProfile: {type: RuntimeDefault}}",
        )
        .policy(super::ENABLED)
        .given(
            super::open_policy!(annotation "seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default"),
        ),
    },
    check,
};

fn check(trial: &mut Trial) {
    let pod = trial.pod;
    let annotated = pod
        .metadata
        .annotation(SECCOMP_POD_ANNOTATION)
        .filter(|name| !name.is_empty());
    let field = pod.spec.security.seccomp.as_deref().map(profile::name);
    // The plugin copied the field to the annotation, and that counted as a change when it chose a policy.
    trial.counts_as_changed = pod.is_whole() && field.is_some() && annotated.is_none();

    let default = trial.policy.seccomp.default.as_deref();
    let of_pod = field.as_deref().or(annotated);
    if pod.is_whole() {
        settle(trial, pod.holder(), field.as_deref(), annotated, default);
    }
    for container in pod.containers() {
        let own = container.security.seccomp.as_deref().map(profile::name);
        let annotated = pod
            .container_annotation(SECCOMP_ANNOTATION_PREFIX, &container)
            .filter(|name| !name.is_empty());
        if own.is_some() || annotated.is_some() {
            settle(trial, container.into(), own.as_deref(), annotated, None);
        } else if !pod.is_whole() {
            settle(trial, container.into(), field.as_deref(), of_pod, default);
        }
    }
}

fn settle(
    trial: &mut Trial,
    holder: Holder,
    field: Option<&str>,
    annotated: Option<&str>,
    default: Option<&str>,
) {
    let name = field.or(annotated).or(default);
    match (field, annotated, name.and_then(profile::field)) {
        (None, Some(_), Some(value)) => trial.copy_to_field(holder, "seccompProfile", value),
        (None, None, Some(value)) => trial.default(holder, "seccompProfile", value),
        _ => {}
    }
    let allowed = trial.policy.seccomp.allowed.as_deref().unwrap_or_default();
    let passes = match name {
        None => allowed.is_empty() || admits(allowed, "*"),
        Some("runtime/default" | "docker/default") => {
            admits(allowed, "runtime/default") || admits(allowed, "docker/default")
        }
        Some(name) => admits(allowed, name),
    };
    if !passes {
        let message = format!("{holder} has {}", profile::describe("seccomp", name));
        let fix = if allowed.is_empty() {
            "remove it, or list it in the policy".to_owned()
        } else {
            format!("use an allowed profile: {}", listed(allowed))
        };
        trial
            .fail(holder.path("seccompProfile"), message, fix)
            .of(holder);
    }
}
