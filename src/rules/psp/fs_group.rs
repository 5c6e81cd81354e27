use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/fs-group",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The pod's fsGroup is not allowed.",
        why: "Follows fsGroup. MustRunAs defaults to the start of the first range.",
        example: Example::new(
            frames::POD,
            "securityContext: {fsGroup: 0}",
            "securityContext: {fsGroup: 1000}",
        )
        .policy(super::ENABLED)
        .given(super::policy!(
            "fsGroup: {rule: MustRunAs, ranges: [{min: 1, max: 65535}]}",
            "runAsUser: {rule: RunAsAny}",
            "seLinux: {rule: RunAsAny}",
            "supplementalGroups: {rule: RunAsAny}",
            "volumes: [\"*\"]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let (strategy, holder) = (&trial.spec.fs_group, trial.pod.holder());
    match (trial.pod.spec.security.fs_group, strategy.default_id()) {
        (None, Some(default)) => trial.default(holder, "fsGroup", default),
        (Some(id), _) if !strategy.allows(id) => {
            trial.fail(
                holder.path("fsGroup"),
                format!("the pod has fsGroup {id}"),
                super::use_an_id(strategy),
            );
        }
        _ => {}
    }
}
