use super::{CoreDnsRule, Part};
use crate::model::kind::Kind;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/single-replica",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "CoreDNS runs one replica.",
        why: "Losing that pod or its node takes all cluster DNS down. A HorizontalPodAutoscaler's minimum counts, \
              and a DNS autoscaler in the namespace is trusted.",
        example: Example::new(super::IN_DEPLOYMENT, "replicas: 1", "replicas: 2"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    if server.replicas() == Some(1) {
        let known = [Kind::Deployment, Kind::HorizontalPodAutoscaler]
            .into_iter()
            .all(|kind| server.scope.facts.knows(kind));
        let message = "CoreDNS runs a single replica, so losing one pod stops cluster DNS";
        report
            .add("spec.replicas".into(), message, "run at least 2")
            .at_most(if known { Action::Enforce } else { Action::Warn });
    }
}
