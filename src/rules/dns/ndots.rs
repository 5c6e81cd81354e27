use super::DnsRule;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: DnsRule = DnsRule {
    rule: Rule {
        id: "dns/ndots",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Sets ndots on new Linux pods that use cluster DNS.",
        why: "With Kubernetes' 5, a name of up to four dots is first tried in every search domain. The built-in 4 \
              is the lowest value that keeps every in-cluster name working on musl.",
        example: Example::new(
            frames::POD,
            "dnsConfig: {}",
            "dnsConfig: {options: [{name: ndots, value: \"4\"}]}",
        ),
    },
    check,
};

fn check(pod: &Pod, scope: &Scope, report: &mut Report) {
    if let Some(ndots) = scope.settings.spec.dns.ndots {
        super::add_option(pod, "ndots", Some(&ndots.to_string()), "dns.ndots", report);
    }
}
