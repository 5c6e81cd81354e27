use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::policy::psp::Strategy;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/run-as-user",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container's user is not allowed.",
        why: "Follows runAsUser. MustRunAs defaults to the start of the first range, and MustRunAsNonRoot to \
              runAsNonRoot: true.",
        example: Example::new(
            frames::POD,
            "securityContext: {runAsUser: 0}",
            "securityContext: {runAsUser: 10001}",
        )
        .policy(super::ENABLED)
        .given(super::policy!(
            "runAsUser: {rule: MustRunAsNonRoot}",
            "seLinux: {rule: RunAsAny}",
            "fsGroup: {rule: RunAsAny}",
            "supplementalGroups: {rule: RunAsAny}",
            "volumes: [\"*\"]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let strategy = &trial.spec.run_as_user;
    if strategy.rule != Strategy::MustRunAsNonRoot {
        return trial.inherited_id(strategy, "runAsUser", |security| security.run_as_user);
    }
    for container in trial.pod.containers() {
        let non_root = trial
            .pod
            .effective(container, |security| security.run_as_non_root);
        match (
            non_root,
            trial
                .pod
                .effective(container, |security| security.run_as_user),
        ) {
            (None, None) => trial.default(container.into(), "runAsNonRoot", true),
            (Some((holder, false)), _) => {
                let message = format!("{container} has runAsNonRoot: false");
                trial
                    .fail(
                        holder.path("runAsNonRoot"),
                        message,
                        "set runAsNonRoot: true",
                    )
                    .of(container);
            }
            (_, Some((holder, 0))) => {
                let message = format!("{container} runs as user 0");
                trial
                    .fail(
                        holder.path("runAsUser"),
                        message,
                        "set runAsUser to a non-zero id",
                    )
                    .of(container);
            }
            _ => {}
        }
    }
}
