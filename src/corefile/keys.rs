//! Checks the keys of server blocks: each must name a zone that no other key serves.

use std::collections::HashMap;

use super::block::Block;
use super::fault::Fault;
use super::lexer::Token;
use super::zone::Zone;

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
pub(super) fn check(blocks: &[Block], faults: &mut Vec<Fault>) {
    let mut served: HashMap<Zone, Served> = HashMap::new();
    for block in blocks {
        let addresses = block.bound_addresses();
        // A view lets several blocks share a zone.
        let has_view = block.plugin("view").is_some();
        for key in &block.keys {
            let zone = match Zone::parse(key) {
                Ok(Some(zone)) if !has_view => zone,
                Ok(_) => continue,
                Err(fault) => {
                    faults.push(fault);
                    continue;
                }
            };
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

fn served_twice(zone: &Zone, first_key: &Token, key: &Token) -> Fault {
    let Zone { name, port, .. } = zone;
    let message = format!("the zone {name:?} is served twice on port {port}");
    // Old releases tell zones apart by case.
    let has_capitals = |key: &Token| key.text.contains(char::is_uppercase);
    Fault {
        certain: has_capitals(first_key) == has_capitals(key),
        ..Fault::at(key, message, "merge the two blocks")
    }
}
