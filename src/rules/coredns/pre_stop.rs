use serde_json::json;

use super::server::is_unset;
use super::{CoreDnsRule, Part};
use crate::model::path::Path;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::{Report, Violation};

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/pre-stop",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds a preStop sleep of coreDNS.preStopSleep seconds.",
        why: "Opt-in. It uses the kubelet's own sleep action, because the image has no shell, and only if it is \
              shorter than the grace period.",
        example: Example::new(
            super::IN_CONTAINER,
            "lifecycle: {}",
            "lifecycle: {preStop: {sleep: {seconds: 5}}}",
        )
        .policy("coreDNS: {preStopSleep: 5}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    let will_be_replaced = server.scope.enforces(&Violation::new(
        &super::grace_period::RULE.rule,
        Path::default(),
        "",
        "",
    ));
    let grace = super::grace_period::replacement(server)
        .filter(|_| will_be_replaced)
        .unwrap_or(server.record.grace_seconds);
    let wanted = server
        .settings
        .pre_stop_sleep
        .filter(|&seconds| (1..grace).contains(&seconds.into()));
    if let Some(seconds) = wanted.filter(|_| is_unset(&server.container()["lifecycle"]["preStop"]))
    {
        report.fill(
            server.container_path("lifecycle.preStop"),
            "CoreDNS has no preStop hook",
            json!({"sleep": {"seconds": seconds}}),
        );
    }
}
