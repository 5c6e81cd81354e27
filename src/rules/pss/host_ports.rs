use super::case::{Case, Check};
use crate::model::findings::{Action, Example, Nature, Report, Rule};
use crate::rules::frames;

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "pss/host-ports",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A container opens a port on the node.",
        why: "A host port can take traffic meant for the node's own services. Under hostNetwork \
              every containerPort is one. Forbidden at baseline.",
        example: Example::new(
            frames::CONTAINER,
            "ports: [{containerPort: 8080, hostPort: 80}]",
            "ports: [{containerPort: 8080}]",
        ),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let pod = case.pod;
    let culprit = if pod.spec.host_network {
        "hostNetwork"
    } else {
        "hostPort"
    };
    for container in pod.containers() {
        for (path, port) in pod.host_ports(container) {
            let message = format!("{container} opens port {port} on the node");
            let fix = format!("remove {culprit} and expose the port with a Service");
            report.add(path, message, fix).of(container).value(port);
        }
    }
}
