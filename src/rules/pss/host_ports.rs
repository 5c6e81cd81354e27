use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/host-ports",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A container opens a port on the node.",
        why: "A host port can take traffic meant for the node's own services. Under hostNetwork every \
              containerPort is one. Forbidden at baseline.",
        example: Example::new(
            frames::CONTAINER,
            "ports: [{containerPort: 8080, hostPort: 80}]",
            "ports: [{containerPort: 8080}]",
        ),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    for container in pod.containers() {
        for (path, port) in pod.host_ports(container) {
            let message = format!("{container} opens port {port} on the node");
            let culprit = if pod.spec.host_network {
                "hostNetwork"
            } else {
                "hostPort"
            };
            let fix = format!("remove {culprit} and expose the port with a Service");
            report.add(path, message, fix).of(container).value(port);
        }
    }
}
