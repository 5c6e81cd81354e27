use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/host-namespaces",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The pod shares one of the node's namespaces.",
        why: "Follows hostNetwork, hostPID and hostIPC.",
        example: Example::new(frames::POD, "hostPID: true", "hostPID: false")
            .policy(super::ENABLED)
            .given(super::open_policy!()),
    },
    check,
};

fn check(trial: &mut Trial) {
    for (field, namespace) in trial.pod.spec.host_namespaces() {
        let allowed = match field {
            "hostNetwork" => trial.spec.host_network,
            "hostPID" => trial.spec.host_pid,
            _ => trial.spec.host_ipc,
        };
        if !allowed {
            let message = format!("the pod shares the node's {namespace} namespace");
            trial.fail(
                trial.pod.path("spec").key(field),
                message,
                format!("remove {field}: true"),
            );
        }
    }
}
