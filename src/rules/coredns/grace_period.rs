use super::{CoreDnsRule, Part, Server};
use crate::model::dns_server::DEFAULT_GRACE_SECONDS;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/grace-period",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets coreDNS.terminationGracePeriodSeconds.",
        why: "Opt-in. The API server fills in 30 before any webhook runs, so that value counts as unset.",
        example: Example::new(
            super::IN_POD,
            "dnsPolicy: Default",
            "terminationGracePeriodSeconds: 60",
        )
        .policy("coreDNS: {terminationGracePeriodSeconds: 60}"),
    },
    check,
};

fn check(part: Part, report: &mut Report) {
    let Part::Server(server) = part else { return };
    if let Some(seconds) = replacement(server) {
        report.fill(
            server.pod_path("terminationGracePeriodSeconds"),
            "CoreDNS has the default grace period",
            seconds,
        );
    }
}

pub(super) fn replacement(server: &Server) -> Option<u64> {
    let wanted = server
        .settings
        .termination_grace_period_seconds
        .map(u64::from)?;
    // The API server refuses a sleep that outlasts the grace period.
    let fits = wanted >= server.record.pre_stop_seconds && wanted != DEFAULT_GRACE_SECONDS;
    (fits && server.record.grace_seconds == DEFAULT_GRACE_SECONDS).then_some(wanted)
}
