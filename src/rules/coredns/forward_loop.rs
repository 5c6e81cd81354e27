use std::collections::BTreeSet;
use std::net::SocketAddr;

use super::case::{Case, Check};
use super::examples;
use crate::corefile::{Block, Corefile, Token, upstream_address};
use crate::model::findings::{Action, Example, Nature, Report, Rule};

pub(super) static RULE: Check = Check {
    rule: Rule {
        id: "coredns/forward-loop",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "CoreDNS forwards to itself.",
        why: "Inside its pod, a loopback address such as systemd-resolved's 127.0.0.53 is CoreDNS. \
              With the loop plugin it exits; without, it runs out of memory.",
        example: Example::new(
            examples::COREFILE,
            ".:53 {\n    forward . 127.0.0.53\n}",
            ".:53 {\n    forward . /etc/resolv.conf\n}",
        ),
    },
    check,
};

/// Beyond these the search would cost more than a loop is likely.
const MOST_BLOCKS: usize = 32;
const MOST_UPSTREAMS: usize = 16;

fn check(case: &Case, report: &mut Report) {
    let Case::ConfigMap(config_map) = case else {
        return;
    };
    for upstream in circular_upstreams(&config_map.corefile) {
        let address = &upstream.text;
        let message = format!("the upstream {address} is CoreDNS itself, so queries would loop");
        let fix = "forward to /etc/resolv.conf or to a resolver outside the pod";
        config_map.add(report, upstream.into(), &message, fix);
    }
}

/// An upstream by which one block hands queries to another, or to itself.
struct Hop<'a> {
    upstream: &'a Token,
    /// The positions of the blocks that may get them.
    receivers: Vec<usize>,
}

/// The upstreams that lead back to the block that names them, at once or by way of other blocks.
pub(super) fn circular_upstreams(corefile: &Corefile) -> Vec<&Token> {
    let blocks = &corefile.blocks[..corefile.blocks.len().min(MOST_BLOCKS)];
    let hops_by_block: Vec<_> = (0..blocks.len()).map(|from| hops(blocks, from)).collect();
    let mut circular = Vec::new();
    for (from, hops) in hops_by_block.iter().enumerate() {
        let returning = hops
            .iter()
            .filter(|hop| reachable(hop, &hops_by_block).contains(&from));
        circular.extend(returning.map(|hop| hop.upstream));
    }
    circular
}

fn hops(blocks: &[Block], from: usize) -> Vec<Hop<'_>> {
    let forwards = blocks[from]
        .plugins
        .iter()
        .filter(|plugin| plugin.name.text == "forward");
    // The first argument is the zone.
    let upstreams = forwards.flat_map(|forward| forward.arguments().iter().skip(1));
    let hop = |upstream| Hop {
        upstream,
        receivers: receivers(blocks, from, upstream),
    };
    upstreams.take(MOST_UPSTREAMS).map(hop).collect()
}

fn receivers(blocks: &[Block], from: usize, upstream: &Token) -> Vec<usize> {
    let Some(address) = upstream_address(&upstream.text) else {
        return Vec::new();
    };
    // A query stays in its zone, so it reaches the block that it came from, or one for the root.
    let serves_zone = |to: usize| to == from || blocks[to].zones().any(|zone| zone.name == ".");
    (0..blocks.len())
        .filter(|&to| listens(&blocks[to], address) && serves_zone(to))
        .collect()
}

fn listens(block: &Block, address: SocketAddr) -> bool {
    let ip = address.ip();
    let bound = block.bound_addresses();
    let is_on_address = if bound.is_empty() {
        ip.is_loopback() || ip.is_unspecified()
    } else {
        bound.contains(&&*ip.to_string())
    };
    is_on_address && block.zones().any(|zone| zone.port == address.port())
}

/// The blocks that a query can come to after this hop.
fn reachable(first: &Hop, hops_by_block: &[Vec<Hop>]) -> BTreeSet<usize> {
    let mut seen = BTreeSet::new();
    let mut pending = first.receivers.clone();
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(hops_by_block[block].iter().flat_map(|hop| &hop.receivers));
        }
    }
    seen
}
