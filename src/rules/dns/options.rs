use super::DnsRule;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::Scope;
use crate::rules::frames;

pub(super) static RULE: DnsRule = DnsRule {
    rule: Rule {
        id: "dns/options",
        built_in: Action::Enforce,
        nature: Nature::Patch,
        summary: "Adds resolver options to new Linux pods that use cluster DNS.",
        why: "The built-in single-request-reopen spares glibc a five-second stall when one of its two parallel \
              queries is lost. An option that the pod sets is kept.",
        example: Example::new(
            frames::POD,
            "dnsConfig: {}",
            "dnsConfig: {options: [{name: single-request-reopen}]}",
        ),
    },
    check,
};

fn check(pod: &Pod, scope: &Scope, report: &mut Report) {
    for option in scope.settings.spec.dns.options.iter().flatten() {
        super::add_option(
            pod,
            &option.name,
            option.value.as_ref().map(|value| &*value.0),
            "dns.options",
            report,
        );
    }
}
