use super::{CoreDnsRule, Part};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::counted;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/replicas",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "CoreDNS has fewer replicas than its nodes call for.",
        why: "The count is that of the cluster-proportional autoscaler's linear mode, from coreDNS.autoscaler. \
              Only check and audit see Nodes, and replicas are never patched.",
        example: Example::new(super::IN_DEPLOYMENT, "replicas: 2", "replicas: 3").policy("coreDNS: {autoscaler: {coresPerReplica: 64}}").given("apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: \"96\"}}\n---\napiVersion: v1\nkind: Node\nmetadata: {name: b}\nstatus: {capacity: {cpu: \"96\"}}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let Some(scale) = server
        .settings
        .autoscaler
        .as_ref()
        .filter(|scale| scale.enabled != Some(false))
    else {
        return;
    };
    let schedulable = || {
        server
            .scope
            .facts
            .nodes
            .within("")
            .map(|(_, node)| node)
            .filter(|node| !node.spec.unschedulable)
    };
    let millicores: i128 = schedulable()
        .filter_map(|node| {
            node.status
                .allocatable
                .cpu
                .as_ref()
                .or(node.status.capacity.cpu.as_ref())
        })
        .map(|cpu| cpu.millis())
        .sum();
    let (nodes, cores) = (
        schedulable().count() as u64,
        u64::try_from(millicores).unwrap_or(0).div_ceil(1000),
    );

    let share = |total: u64, each: u32| {
        if each == 0 {
            1
        } else {
            total.div_ceil(each.into())
        }
    };
    let redundant = if nodes > 1 && scale.prevent_single_point_failure != Some(false) {
        2
    } else {
        1
    };
    let wanted = share(cores, scale.cores_per_replica.unwrap_or(256))
        .max(share(nodes, scale.nodes_per_replica.unwrap_or(16)))
        .max(redundant);
    let wanted = wanted
        .min(scale.max.filter(|&max| max > 0).map_or(u64::MAX, u64::from))
        .max(scale.min.unwrap_or(1).into());
    let declared = server.deployment["spec"]["replicas"]
        .as_u64()
        .or(server.replicas());
    if let Some(replicas) = declared.filter(|&replicas| nodes > 0 && replicas < wanted) {
        let message = format!(
            "{} with {} call for {wanted} CoreDNS replicas, not {replicas}",
            counted(nodes, "node"),
            counted(cores, "core")
        );
        report
            .add("spec.replicas".into(), message, format!("run {wanted}"))
            .under("coreDNS.autoscaler");
    }
}
