use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/supplemental-groups",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A supplemental group is not allowed.",
        why: "Follows supplementalGroups. MustRunAs defaults to the start of the first range.",
        example: Example::new(
            frames::POD,
            "securityContext: {supplementalGroups: [0]}",
            "securityContext: {supplementalGroups: [1000]}",
        )
        .policy(super::ENABLED)
        .given(super::policy!(
            "supplementalGroups: {rule: MustRunAs, ranges: [{min: 1, max: 65535}]}",
            "runAsUser: {rule: RunAsAny}",
            "seLinux: {rule: RunAsAny}",
            "fsGroup: {rule: RunAsAny}",
            "volumes: [\"*\"]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let (strategy, holder) = (&trial.spec.supplemental_groups, trial.pod.holder());
    let groups = &trial.pod.spec.security.supplemental_groups;
    if let Some(default) = strategy.default_id().filter(|_| groups.is_empty()) {
        trial.default(holder, "supplementalGroups", [default]);
    }
    for (index, id) in groups
        .iter()
        .enumerate()
        .filter(|(_, id)| !strategy.allows(**id))
    {
        let message = format!("the pod has the supplemental group {id}");
        trial.fail(
            holder.path("supplementalGroups").index(index),
            message,
            super::use_an_id(strategy),
        );
    }
}
