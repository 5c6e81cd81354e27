use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/run-as-group",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container's primary group is not allowed.",
        why: "Follows runAsGroup. MustRunAs defaults to the start of the first range.",
        example: Example::new(
            frames::POD,
            "securityContext: {runAsGroup: 0}",
            "securityContext: {runAsGroup: 1000}",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!(
            "runAsGroup: {rule: MustRunAs, ranges: [{min: 1, max: 65535}]}"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    if let Some(strategy) = &trial.spec.run_as_group {
        trial.inherited_id(strategy, "runAsGroup", |security| security.run_as_group);
    }
}
