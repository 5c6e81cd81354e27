//! The DNS server: its Corefile, its Deployment and its Service.

mod add_plugins;
mod config;
mod corefile_invalid;
mod forward_loop;
mod give_way;
mod grace_period;
mod lameduck;
mod missing_plugin;
mod no_budget;
mod node_selector;
mod pod_annotations;
mod pre_stop;
mod priority_class;
mod probe_mismatch;
mod probes;
mod replicas;
mod resources;
mod rolling_update;
mod scrape_annotations;
mod server;
mod single_replica;
mod spreading;
mod tolerations;

pub use config::Config;
pub use corefile_invalid::lost_corefile;
pub use server::Server;

use crate::model::rule::{Nature, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;

/// The object being judged.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Config(&'a Config<'a>),
    Server(&'a Server<'a>),
    Service(&'a serde_json::Value, &'a Scope<'a>),
}

struct CoreDnsRule {
    rule: Rule,
    check: fn(Part, &mut Report),
}

static RULES: &[&CoreDnsRule] = &[
    &corefile_invalid::RULE,
    &missing_plugin::RULE,
    &forward_loop::RULE,
    &probe_mismatch::RULE,
    &lameduck::RULE,
    &single_replica::RULE,
    &replicas::RULE,
    &no_budget::RULE,
    &priority_class::RULE,
    &resources::RULE,
    &spreading::RULE,
    &tolerations::RULE,
    &node_selector::RULE,
    &pod_annotations::RULE,
    &rolling_update::RULE,
    &grace_period::RULE,
    &pre_stop::RULE,
    &probes::RULE,
    &give_way::RULE,
    &scrape_annotations::RULE,
    &add_plugins::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|coredns| &coredns.rule)
}

/// Runs the rules that patch, or those that check.
pub fn run(nature: Nature, part: Part) -> Vec<Violation> {
    let mut found = Vec::new();
    for coredns in RULES.iter().filter(|coredns| coredns.rule.nature == nature) {
        (coredns.check)(part, &mut Report::new(&coredns.rule, &mut found));
    }
    found
}

/// A ConfigMap whose Corefile is `$ending`.
macro_rules! config_map {
    ($ending:literal) => {
        concat!("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coredns, namespace: kube-system}\ndata:\n  Corefile: |\n    ", $ending)
    };
}
use config_map;

/// CoreDNS's Deployment, which goes on with `$ending` after its container's image.
macro_rules! deployment {
    ($ending:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: coredns, namespace: kube-system}\nspec:\n",
            "  selector: {matchLabels: {k8s-app: kube-dns}}\n  template:\n    metadata: {labels: {k8s-app: kube-dns}}\n",
            "    spec:\n      volumes: [{name: config, configMap: {name: coredns}}]\n",
            "      containers:\n        - name: coredns\n          image: example.com/coredns:1.12.1\n",
            $ending
        )
    };
}
use deployment;

const COREFILE: &str = config_map!("");
const IN_CONTAINER: &str = deployment!("          ");
const IN_POD: &str = deployment!("      ");
const IN_DEPLOYMENT: &str = deployment!("  ");
