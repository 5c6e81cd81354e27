use serde_json::json;

use super::server::is_unset;
use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/spreading",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Spreads CoreDNS over nodes.",
        why: "Built in: a preferred anti-affinity, which never leaves a pod unschedulable. coreDNS.affinity and \
              topologySpreadConstraints take its place.",
        example: Example::new(
            super::IN_POD,
            "affinity: {}",
            "topologySpreadConstraints:\n  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let (pod, selector) = (server.pod(), &server.deployment["spec"]["selector"]);
    let mut affinity = server.settings.affinity.clone().unwrap_or_default();
    let constraints = server
        .settings
        .topology_spread_constraints
        .as_deref()
        .unwrap_or_default();
    if is_unset(&pod["topologySpreadConstraints"]) {
        if constraints.is_empty() && !is_unset(selector) {
            let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
            affinity.entry("podAntiAffinity").or_insert(
                json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]}),
            );
        } else if !constraints.is_empty() {
            let mut constraints = constraints.to_vec();
            for constraint in &mut constraints {
                constraint
                    .entry("labelSelector")
                    .or_insert(selector.clone());
            }
            report.fill(
                server.pod_path("topologySpreadConstraints"),
                "CoreDNS has no spread constraints",
                constraints,
            );
        }
    }
    for (kind, value) in affinity
        .into_iter()
        .filter(|(kind, value)| is_unset(&pod["affinity"][kind]) && !is_unset(value))
    {
        report.fill(
            server.pod_path("affinity").key(kind.clone()),
            format!("CoreDNS has no {kind}"),
            value,
        );
    }
}
