use serde_json::json;

use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::policy::psp::Strategy;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/selinux",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The SELinux context differs from the policy's.",
        why: "Follows seLinux. Under MustRunAs the policy's context is the default, and all four parts must match.",
        example: Example::new(
            frames::POD,
            "securityContext: {seLinuxOptions: {level: \"s0:c3\"}}",
            "securityContext: {seLinuxOptions: {level: \"s0:c1\"}}",
        )
        .policy(super::ENABLED)
        .given(super::policy!(
            "seLinux: {rule: MustRunAs, seLinuxOptions: {level: \"s0:c1\"}}",
            "runAsUser: {rule: RunAsAny}",
            "fsGroup: {rule: RunAsAny}",
            "supplementalGroups: {rule: RunAsAny}",
            "volumes: [\"*\"]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let strategy = &trial.spec.se_linux;
    let Some(required) = strategy
        .se_linux_options
        .as_ref()
        .filter(|_| strategy.rule == Strategy::MustRunAs)
    else {
        return;
    };
    for (holder, options) in trial.pod.profiles(|security| security.selinux.as_deref()) {
        let Some(options) = options else {
            trial.default(holder, "seLinuxOptions", json!(required));
            continue;
        };
        for (field, actual, wanted) in [
            ("user", &options.user, &required.user),
            ("role", &options.role, &required.role),
            ("type", &options.kind, &required.kind),
            ("level", &options.level, &required.level),
        ] {
            if **actual != **wanted
                && !(field == "level" && sorted_level(actual) == sorted_level(wanted))
            {
                let message = format!("{holder} has the SELinux {field} {actual:?}");
                trial
                    .fail(
                        holder.path("seLinuxOptions").key(field),
                        message,
                        format!("set it to {wanted:?}"),
                    )
                    .of(holder);
            }
        }
    }
}

/// Categories may come in any order. Repeats count, and ranges are not expanded.
fn sorted_level(level: &str) -> (&str, Vec<&str>) {
    let Some((sensitivity, categories)) = level.split_once(':') else {
        return (level, Vec::new());
    };
    let mut categories: Vec<_> = categories.split(',').collect();
    categories.sort_unstable();
    (sensitivity, categories)
}
