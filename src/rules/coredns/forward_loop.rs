use std::net::SocketAddr;

use super::{CoreDnsRule, Part};
use crate::corefile::{Corefile, Token, upstream_address};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;

pub(super) static RULE: CoreDnsRule = CoreDnsRule {
    rule: Rule {
        id: "coredns/forward-loop",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "CoreDNS forwards to itself.",
        why: "Inside its pod, a loopback address such as systemd-resolved's 127.0.0.53 is CoreDNS. With the loop \
              plugin it exits; without, it runs out of memory.",
        example: Example::new(
            super::COREFILE,
            ".:53 {\n    forward . 127.0.0.53\n}",
            ".:53 {\n    forward . /etc/resolv.conf\n}",
        ),
    },
    check,
};

/// The upstreams that lead back to the block that names them.
pub(super) fn circular_upstreams(corefile: &Corefile) -> Vec<&Token> {
    let mut found = Vec::new();
    for block in &corefile.blocks {
        let bound = block.bound_addresses();
        let is_own = |address: SocketAddr| {
            let ip = address.ip();
            let listens = if bound.is_empty() {
                ip.is_loopback() || ip.is_unspecified()
            } else {
                bound.contains(&&*ip.to_string())
            };
            listens && block.zones().any(|zone| zone.port == address.port())
        };
        let upstreams = block
            .plugins
            .iter()
            .filter(|plugin| plugin.name.text == "forward")
            .flat_map(|forward| forward.arguments().iter().skip(1));
        found.extend(upstreams.filter(|upstream| upstream_address(&upstream.text).is_some_and(is_own)));
    }
    found
}

fn check(part: Part, report: &mut Report) {
    let Part::Config(config) = part else { return };
    for upstream in circular_upstreams(&config.corefile) {
        let message = format!("the upstream {} is CoreDNS itself, so queries would loop", upstream.text);
        config.add(
            report,
            config.place(Some(upstream)),
            &message,
            "forward to /etc/resolv.conf or to a resolver outside the pod",
        );
    }
}
