use serde_json::json;

use super::Hardening;
use crate::model::pod::{Container, Pod, SECCOMP_ANNOTATION_PREFIX, SECCOMP_POD_ANNOTATION};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::{frames, pss};

pub(super) static RULE: Hardening = Hardening {
    rule: Rule {
        id: "harden/seccomp",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets the runtime's default seccomp profile.",
        why: "It goes on the pod, or on each container when one of them is excused or has a profile annotation.",
        example: Example::new(
            frames::POD,
            "securityContext: {}",
            "securityContext: {seccompProfile: {type: RuntimeDefault}}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    fill,
};

fn fill(pod: &Pod, scope: &Scope, report: &mut Report) {
    // The API server refuses a field that contradicts an annotation.
    let says_otherwise = |annotation: Option<&str>| {
        annotation.is_some_and(|name| !matches!(name, "runtime/default" | "docker/default"))
    };
    if pod.spec.security.seccomp.is_some()
        || says_otherwise(pod.metadata.annotation(SECCOMP_POD_ANNOTATION))
    {
        return;
    }
    let lacking = pod
        .containers()
        .filter(|container| container.security.seccomp.is_none());
    let suits = |container: &Container| {
        !says_otherwise(pod.container_annotation(SECCOMP_ANNOTATION_PREFIX, container))
    };
    let control = &pss::seccomp::RULE.rule;
    for holder in super::fewest_holders(pod, scope, (&RULE.rule, control), true, lacking, suits) {
        let message = format!("{holder} has no seccomp profile");
        report
            .fill(
                holder.path("seccompProfile"),
                message,
                json!({"type": "RuntimeDefault"}),
            )
            .of(holder)
            .serving(control);
    }
}
