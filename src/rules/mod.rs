//! The rules: a file for each, and a list for each family. They report what is wrong and where, and nothing more.

pub mod coredns;
pub mod dns;
mod frames;
pub mod harden;
pub mod own;
pub mod pdb;
pub mod psp;
pub mod pss;
pub mod pvc;

use std::sync::LazyLock;

use crate::model::rule::Rule;

/// Every rule that a Policy or Exception may name, by family.
pub static CATALOG: LazyLock<Vec<&'static Rule>> = LazyLock::new(|| {
    pss::rules()
        .chain(harden::rules())
        .chain(psp::rules())
        .chain(pdb::rules())
        .chain(pvc::rules())
        .chain(dns::rules())
        .chain(coredns::rules())
        .collect()
});

/// The catalog, then the findings about Plimsoll itself, which no configuration can change.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    CATALOG.iter().copied().chain(own::RULES)
}
