use super::{Control, Trial};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::words::listed;
use crate::policy::psp::Range;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/host-ports",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A host port is outside the policy's ranges.",
        why: "Follows hostPorts. Under hostNetwork every containerPort is a host port.",
        example: Example::new(
            frames::CONTAINER,
            "ports: [{containerPort: 8080, hostPort: 80}]",
            "ports: [{containerPort: 8080, hostPort: 8080}]",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!("hostPorts: [{min: 8000, max: 8999}]")),
    },
    check,
};

fn check(trial: &mut Trial) {
    let allowed = &trial.spec.host_ports;
    for container in trial.pod.containers() {
        for (path, port) in trial.pod.host_ports(container) {
            if port > 0 && !Range::any_holds(allowed, port.into()) {
                let fix = format!(
                    "expose it with a Service; allowed host ports: {}",
                    listed(allowed)
                );
                trial
                    .fail(
                        path,
                        format!("{container} opens port {port} on the node"),
                        fix,
                    )
                    .of(container)
                    .value(port);
            }
        }
    }
}
