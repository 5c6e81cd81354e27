use super::Control;
use crate::model::pod::{Holder, Pod};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::{Level, Standard};
use crate::rules::frames;

pub(in crate::rules) static RULE: Control = Control {
    rule: Rule {
        id: "pss/run-as-non-root",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A container may run as root.",
        why: "Restricted requires runAsNonRoot: true on the pod or on every container. From v1.35, a pod with \
              hostUsers: false is spared.",
        example: Example::new(
            frames::POD,
            "securityContext: {}",
            "securityContext: {runAsNonRoot: true}",
        )
        .policy("podSecurity: {enforce: restricted}"),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if standard.level != Level::Restricted || super::spares_user_namespace(pod, standard) {
        return;
    }
    // `false` on the pod is reported once, there, unless only new containers are judged.
    let settled_by_pod = pod
        .spec
        .security
        .run_as_non_root
        .is_some_and(|non_root| non_root || pod.is_whole());
    for (holder, security) in pod.security_contexts() {
        let message = match (security.run_as_non_root, holder) {
            (Some(false), _) => format!("{holder} sets runAsNonRoot: false"),
            (None, Holder::Container(_)) if !settled_by_pod => format!("{holder} may run as root"),
            _ => continue,
        };
        let fix =
            "set securityContext.runAsNonRoot: true, and a runAsUser if the image's user is root";
        report
            .add(holder.path("runAsNonRoot"), message, fix)
            .of(holder);
    }
}
