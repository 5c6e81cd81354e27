use serde_json::json;

use super::case::{Case, Check, Inherited};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::model::views::{SECCOMP_ANNOTATION_PREFIX, SECCOMP_POD_ANNOTATION};
use crate::rules::{frames, pss};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "harden/seccomp",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets the runtime's default seccomp profile.",
        why: "It goes on the pod, or on each container when one of them is excused or has a \
              profile annotation.",
        example: Example::new(
            frames::POD,
            "securityContext: {}",
            "securityContext: {seccompProfile: {type: RuntimeDefault}}",
        )
        .policy("podSecurity: {harden: true}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let pod = case.pod;
    let annotation = pod.metadata.annotation(SECCOMP_POD_ANNOTATION);
    if pod.spec.security.seccomp.is_some() || !agrees(annotation) {
        return;
    }
    let inherited = Inherited {
        rule: &RULE.rule,
        prepares: &pss::seccomp::RULE.rule,
        suits_pod: true,
        is_unset_in: |security| security.seccomp.is_none(),
        suits: &|container| agrees(pod.container_annotation(SECCOMP_ANNOTATION_PREFIX, container)),
    };
    for holder in case.fewest_holders(&inherited) {
        let message = format!("{holder} has no seccomp profile");
        let profile = json!({"type": "RuntimeDefault"});
        let default = report.fill(holder.path("seccompProfile"), message, profile);
        default.of(holder).prepares(inherited.prepares);
    }
}

/// The API server refuses a field that contradicts an annotation.
fn agrees(annotation: Option<&str>) -> bool {
    matches!(
        annotation,
        None | Some("runtime/default" | "docker/default")
    )
}
