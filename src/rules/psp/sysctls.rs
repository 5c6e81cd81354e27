use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::policy::psp::sysctl_matches;
use crate::rules::{frames, pss};

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/sysctls",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A sysctl is forbidden, or unsafe and not allowed.",
        why: "Follows forbiddenSysctls and allowedUnsafeSysctls. The safe ones are the five that Kubernetes 1.24 \
              knew.",
        example: Example::new(
            frames::POD,
            "securityContext: {sysctls: [{name: kernel.msgmax, value: \"65536\"}]}",
            "securityContext: {sysctls: [{name: net.core.somaxconn, value: \"1024\"}]}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!("allowedUnsafeSysctls: [net.*]")),
    },
    check,
};

fn check(trial: &mut Trial) {
    for (index, sysctl) in trial.pod.spec.security.sysctls.iter().enumerate() {
        let name = with_dots(&sysctl.name);
        let is_in = |patterns: &[String]| {
            patterns
                .iter()
                .any(|pattern| sysctl_matches(pattern, &name))
        };
        let fault = if is_in(&trial.spec.forbidden_sysctls) {
            "forbidden"
        } else if pss::safe_since(&name) != Some(0) && !is_in(&trial.spec.allowed_unsafe_sysctls) {
            "unsafe"
        } else {
            continue;
        };
        let path = trial
            .pod
            .path("spec.securityContext.sysctls")
            .index(index)
            .key("name");
        trial
            .fail(
                path,
                format!("the pod sets the {fault} sysctl {:?}", sysctl.name),
                "remove it",
            )
            .value(&sysctl.name);
    }
}

/// A name whose first separator is a slash has the two separators swapped, as in sysctl.d(5).
fn with_dots(name: &str) -> String {
    let swapped = name.chars().find(|c| matches!(c, '.' | '/')) == Some('/');
    let swap = |c| match c {
        '/' if swapped => '.',
        '.' if swapped => '/',
        other => other,
    };
    name.chars().map(swap).collect()
}
