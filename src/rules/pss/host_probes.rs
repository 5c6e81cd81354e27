use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/host-probes",
        built_in: Action::Enforce,
        nature: Nature::Check,
        summary: "A probe or lifecycle hook names a host.",
        why: "The kubelet would send that request from the node's network, past any NetworkPolicy. Forbidden at \
              baseline from v1.34.",
        example: Example::new(
            frames::CONTAINER,
            "livenessProbe: {httpGet: {host: db.example.com, port: 80}}",
            "livenessProbe: {httpGet: {port: 80}}",
        ),
    },
    check,
};

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    if !standard.since(34) {
        return;
    }
    for container in pod.containers() {
        for (field, handler) in [
            ("livenessProbe", &container.liveness_probe),
            ("readinessProbe", &container.readiness_probe),
            ("startupProbe", &container.startup_probe),
            ("lifecycle.postStart", &container.lifecycle.post_start),
            ("lifecycle.preStop", &container.lifecycle.pre_stop),
        ] {
            for (method, endpoint) in [
                ("httpGet", &handler.http_get),
                ("tcpSocket", &handler.tcp_socket),
            ] {
                if let Some(host) = endpoint
                    .as_ref()
                    .and_then(|endpoint| endpoint.host.non_empty())
                {
                    let path = container.path(field).key(method).key("host");
                    let message = format!("the {field} of {container} names the host {host:?}");
                    report
                        .add(path, message, "remove host, so that it goes to the pod")
                        .of(container);
                }
            }
        }
    }
}
