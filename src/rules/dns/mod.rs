//! Pods' resolver settings.

mod host_network;
mod ndots;
mod options;
mod short_names;

use serde_json::json;

use crate::model::pod::Pod;
use crate::model::rule::{Nature, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;

struct DnsRule {
    rule: Rule,
    check: fn(&Pod, &Scope, &mut Report),
}

static RULES: &[&DnsRule] = &[
    &ndots::RULE,
    &options::RULE,
    &host_network::RULE,
    &short_names::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|dns| &dns.rule)
}

pub fn fill(pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    if uses_cluster_dns(pod) && pod.coredns_container().is_none() {
        run(Nature::Patch, pod, scope, found);
    }
}

pub fn judge(pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    run(Nature::Check, pod, scope, found);
}

fn run(nature: Nature, pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    for dns in RULES.iter().filter(|dns| dns.rule.nature == nature) {
        (dns.check)(pod, scope, &mut Report::new(&dns.rule, found));
    }
}

fn uses_cluster_dns(pod: &Pod) -> bool {
    let cluster_first =
        matches!(&*pod.spec.dns_policy, "" | "ClusterFirst") && !pod.spec.host_network;
    (cluster_first || pod.spec.dns_policy == "ClusterFirstWithHostNet")
        && !pod.spec.runs_on_windows()
}

fn add_option(
    pod: &Pod,
    name: &str,
    value: Option<&str>,
    setting: &'static str,
    report: &mut Report,
) {
    // The kubelet joins name and value with a colon, so some authors write `ndots:2` as the name.
    if pod
        .spec
        .dns_config
        .options
        .iter()
        .all(|option| option.name.split(':').next() != Some(name))
    {
        let option = value.map_or_else(
            || json!({"name": name}),
            |value| json!({"name": name, "value": value}),
        );
        let message = format!("the pod does not set the resolver option {name}");
        report
            .append(pod.path("spec.dnsConfig.options"), message, option)
            .under(setting);
    }
}
