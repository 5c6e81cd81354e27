use super::{CoreDnsRule, Part, Server};
use crate::model::kind::Kind;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::rules::pdb::World;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/no-budget",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "No PodDisruptionBudget covers CoreDNS.",
        why: "Draining several nodes at once could then evict every replica. EKS ships one, and a second would \
              overlap it.",
        example: Example::new(
            super::deployment!(""),
            "  replicas: 2",
            "  replicas: 2\n---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: coredns, namespace: kube-system}\n\
spec: {maxUnavailable: 1, selector: {matchLabels: {k8s-app: kube-dns}}}",
        ),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(Server {
        scope, workload, ..
    }) = part
    else {
        return;
    };
    let world = World {
        facts: scope.facts,
        namespace: scope.namespace,
        change: None,
    };
    if scope.facts.knows(Kind::PodDisruptionBudget)
        && world.budgets_over(&workload.pod_labels).is_empty()
    {
        report.add(
            "spec.selector".into(),
            "no PodDisruptionBudget covers CoreDNS",
            "add one with maxUnavailable: 1",
        );
    }
}
