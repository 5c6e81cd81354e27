use super::server::is_unset;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/priority-class",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets CoreDNS's priority class.",
        why: "Built in: system-cluster-critical, so that DNS is scheduled first and evicted last.",
        example: Example::new(
            super::IN_POD,
            "dnsPolicy: Default",
            "priorityClassName: system-cluster-critical",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let unset = is_unset(&server.pod()["priorityClassName"]) && server.pod()["priority"].is_null();
    if let Some(class) = server
        .settings
        .priority_class_name
        .as_deref()
        .filter(|class| unset && !class.is_empty())
    {
        report.fill(
            server.pod_path("priorityClassName"),
            "CoreDNS has no priority class",
            class,
        );
    }
}
