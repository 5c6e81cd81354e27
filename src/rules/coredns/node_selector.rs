use super::server::fill_keys;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/node-selector",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds coreDNS.nodeSelector's labels.",
        why: "Opt-in. A key that the pod sets is kept.",
        example: Example::new(
            super::IN_POD,
            "nodeSelector: {}",
            "nodeSelector: {kubernetes.io/os: linux}",
        )
        .policy("coreDNS: {nodeSelector: {kubernetes.io/os: linux}}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    if let Some(labels) = &server.settings.node_selector {
        fill_keys(
            &server.pod()["nodeSelector"],
            server.pod_path("nodeSelector"),
            labels,
            report,
        );
    }
}
