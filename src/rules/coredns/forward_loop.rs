use std::collections::BTreeSet;
use std::net::SocketAddr;

use super::{CoreDnsRule, Part};
use crate::corefile::{Block, Corefile, Token, upstream_address};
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

/// The upstreams that lead back to the block that names them, at once or by way of other blocks.
pub(super) fn circular_upstreams(corefile: &Corefile) -> Vec<&Token> {
    // Beyond this many blocks the search would cost more than a loop is likely.
    let blocks = &corefile.blocks[..corefile.blocks.len().min(32)];
    let upstreams = |from: usize| {
        let forwards = blocks[from]
            .plugins
            .iter()
            .filter(|plugin| plugin.name.text == "forward");
        forwards
            .flat_map(|forward| forward.arguments().iter().skip(1))
            .take(16)
    };
    // A query stays in its zone, so it reaches the block that it came from, or one for the root.
    let receivers = |from: usize, upstream: &Token| -> Vec<usize> {
        let Some(address) = upstream_address(&upstream.text) else {
            return Vec::new();
        };
        let takes = |to: &usize| {
            listens(&blocks[*to], address)
                && (*to == from || blocks[*to].zones().any(|zone| zone.name == "."))
        };
        (0..blocks.len()).filter(takes).collect()
    };
    let next: Vec<Vec<_>> = (0..blocks.len())
        .map(|from| {
            upstreams(from)
                .flat_map(|upstream| receivers(from, upstream))
                .collect()
        })
        .collect();
    let returns = |start: usize, mut pending: Vec<usize>| {
        let mut seen = BTreeSet::new();
        while let Some(block) = pending.pop() {
            pending.extend(next[block].iter().filter(|_| !seen.contains(&block)));
            seen.insert(block);
        }
        seen.contains(&start)
    };
    let all =
        (0..blocks.len()).flat_map(|from| upstreams(from).map(move |upstream| (from, upstream)));
    all.filter(|(from, upstream)| returns(*from, receivers(*from, upstream)))
        .map(|(_, upstream)| upstream)
        .collect()
}

fn listens(block: &Block, address: SocketAddr) -> bool {
    let (bound, ip) = (block.bound_addresses(), address.ip());
    let on_address = if bound.is_empty() {
        ip.is_loopback() || ip.is_unspecified()
    } else {
        bound.contains(&&*ip.to_string())
    };
    on_address && block.zones().any(|zone| zone.port == address.port())
}

fn check(part: Part, report: &mut Report) {
    let Part::Config(config) = part else { return };
    for upstream in circular_upstreams(&config.corefile) {
        let message = format!(
            "the upstream {} is CoreDNS itself, so queries would loop",
            upstream.text
        );
        config.add(
            report,
            config.place(Some(upstream)),
            &message,
            "forward to /etc/resolv.conf or to a resolver outside the pod",
        );
    }
}
