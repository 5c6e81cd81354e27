use super::DnsRule;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: DnsRule = DnsRule {
    rule: Rule {
        id: "dns/host-network",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "A hostNetwork pod silently loses cluster DNS.",
        why: "Under hostNetwork, the default ClusterFirst acts as Default, so Service names do not resolve.",
        example: Example::new(
            frames::POD,
            "hostNetwork: true",
            "hostNetwork: true\ndnsPolicy: ClusterFirstWithHostNet",
        ),
    },
    check,
};

fn check(pod: &Pod, _: &Scope, report: &mut Report) {
    if pod.spec.host_network
        && matches!(&*pod.spec.dns_policy, "" | "ClusterFirst")
        && !pod.spec.runs_on_windows()
    {
        report.add(
            pod.path("spec.dnsPolicy"),
            "with hostNetwork, ClusterFirst uses the node's resolver, so Service names will not resolve",
            "set dnsPolicy: ClusterFirstWithHostNet, or Default if that is meant",
        );
    }
}
