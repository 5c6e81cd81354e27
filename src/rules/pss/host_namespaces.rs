use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/host-namespaces",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "The pod shares the node's network, process or IPC namespace.",
        why: "Such a pod can see and reach the node's other processes and sockets. Forbidden at baseline.",
        example: Example::new(frames::POD, "hostPID: true", "hostPID: false"),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    for (field, namespace) in pod.spec.host_namespaces() {
        let message = format!("the pod shares the node's {namespace} namespace");
        report.add(
            pod.path("spec").key(field),
            message,
            format!("remove {field}: true"),
        );
    }
}
