//! Checks the keys of server blocks: each must name a zone that no other key serves.

use std::collections::HashMap;

use super::block::{Block, Plugin};
use super::fault::Fault;
use super::lexer::Token;
use super::release::{Releases, since};
use super::zone::Zone;

const IGNORE_CASE: Releases = since(1, 14, 7);

/// Who serves a zone so far.
struct Served<'a> {
    first_key: &'a Token,
    /// Empty for every address.
    addresses: Vec<&'a str>,
}

impl Served<'_> {
    /// Blocks that bind different addresses may share a zone.
    fn overlaps(&self, addresses: &[&str]) -> bool {
        self.addresses.is_empty()
            || addresses.is_empty()
            || addresses
                .iter()
                .any(|address| self.addresses.contains(address))
    }
}

/// Adds a fault for each key that is no zone, or repeats one.
pub(super) fn check(blocks: &[Block], dns_port: Option<u16>, faults: &mut Vec<Fault>) {
    let mut served: HashMap<Zone, Served> = HashMap::new();
    for block in blocks {
        let addresses = block.bound_addresses();
        // A view lets several blocks share a zone.
        let has_view = block.plugin("view").is_some();
        if !has_view {
            faults.extend(bound_twice(block));
        }
        for key in &block.keys {
            let zone = match Zone::parse(key, dns_port) {
                Ok(Some(zone)) => zone,
                Ok(None) => continue,
                Err(fault) => {
                    faults.push(fault);
                    continue;
                }
            };
            faults.extend(zone.faults(key));
            if has_view {
                continue;
            }
            for zone in zone.expanded() {
                match served.get_mut(&zone) {
                    Some(earlier) if earlier.overlaps(&addresses) => {
                        faults.push(served_twice(&zone, earlier.first_key, key));
                    }
                    Some(earlier) => earlier.addresses.extend(&addresses),
                    None => {
                        let first = Served {
                            first_key: key,
                            addresses: addresses.clone(),
                        };
                        served.insert(zone, first);
                    }
                }
            }
        }
    }
}

fn bound_twice(block: &Block) -> Option<Fault> {
    let mut seen = HashMap::new();
    let addresses = block.uses("bind").flat_map(Plugin::arguments);
    for address in addresses.filter(|address| !address.is_placeholder()) {
        if let Some(earlier) = seen.insert(&address.text, address) {
            let message = format!("this server block binds {} twice", address.text);
            return Some(Fault::at(address, message, "keep one").repeating(earlier));
        }
    }
    None
}

fn served_twice(zone: &Zone, first_key: &Token, key: &Token) -> Fault {
    let Zone { name, port, .. } = zone;
    let message = format!("the zone {name:?} is served twice on port {port}");
    let fault = Fault::at(key, message, "merge the two blocks").repeating(first_key);
    if capitals(first_key).eq(capitals(key)) {
        return fault;
    }
    fault.only_in(IGNORE_CASE)
}

/// The positions of the capitals in a key's name.
fn capitals(key: &Token) -> impl Iterator<Item = usize> {
    let name = key.text.rsplit("://").next().unwrap_or_default();
    name.match_indices(char::is_uppercase).map(|(at, _)| at)
}
