//! The table of families, and what follows from it.

use std::sync::LazyLock;

use super::family::{Family, Hook, Phase, Reach};
use super::need::{self, Need};
use super::{coredns, dns, harden, own, pdb, psp, pss, pvc};
use crate::model::facts::Fact;
use crate::model::findings::RuleRef;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Target};
use crate::policy::Config;

/// A family, and its turns in an answer: the patches and findings of the lowest come first.
pub struct Row {
    pub family: &'static Family,
    fill_turn: u8,
    judge_turn: u8,
}

/// In the order of the rule reference, which also settles equal turns.
#[rustfmt::skip]
pub static FAMILIES: &[Row] = &[
    Row { family: &pss::FAMILY,     fill_turn: 2, judge_turn: 1 },
    Row { family: &harden::FAMILY,  fill_turn: 2, judge_turn: 1 },
    Row { family: &psp::FAMILY,     fill_turn: 2, judge_turn: 1 },
    Row { family: &pdb::FAMILY,     fill_turn: 3, judge_turn: 4 },
    Row { family: &pvc::FAMILY,     fill_turn: 3, judge_turn: 3 },
    Row { family: &dns::FAMILY,     fill_turn: 1, judge_turn: 2 },
    Row { family: &coredns::FAMILY, fill_turn: 3, judge_turn: 5 },
    Row { family: &own::FAMILY,     fill_turn: 3, judge_turn: 5 },
];

/// Every rule that a Policy or Exception may name.
pub static CATALOG: LazyLock<Vec<RuleRef>> = LazyLock::new(|| {
    let rules = FAMILIES.iter().flat_map(|row| (row.family.rules)());
    rules.collect()
});

/// The catalog, then the findings about Plimsoll itself, which no configuration can change.
pub fn all_rules() -> Vec<RuleRef> {
    let own = own::FINDINGS.into_iter().map(RuleRef::from);
    CATALOG.iter().cloned().chain(own).collect()
}

/// The hooks of one phase, each with its family, in the order that they are called.
pub fn hooks(phase: Phase) -> &'static [(&'static Family, &'static Hook)] {
    type Hooks = LazyLock<Vec<(&'static Family, &'static Hook)>>;
    static FILLING: Hooks = LazyLock::new(|| in_turn(|row| (row.fill_turn, row.family.fill)));
    static JUDGING: Hooks = LazyLock::new(|| in_turn(|row| (row.judge_turn, row.family.judge)));
    match phase {
        Phase::Mutate | Phase::Fix => &FILLING,
        Phase::Validate => &JUDGING,
    }
}

fn in_turn(part_of: fn(&Row) -> (u8, &'static [Hook])) -> Vec<(&'static Family, &'static Hook)> {
    let mut rows: Vec<_> = FAMILIES.iter().collect();
    rows.sort_by_key(|row| part_of(row).0);
    let mut hooks = Vec::new();
    for row in rows {
        let (_, own) = part_of(row);
        hooks.extend(own.iter().map(|hook| (row.family, hook)));
    }
    hooks
}

/// The widest reach of the families that fill in or judge a kind. `None` if none does.
pub fn reach_of(kind: &Kind) -> Option<Reach> {
    let mut reaches = Vec::new();
    for phase in [Phase::Mutate, Phase::Validate] {
        let covering = hooks(phase)
            .iter()
            .filter(|(_, hook)| hook.covers(kind, Target::Object, phase));
        reaches.extend(covering.map(|(family, _)| family.reach));
    }
    reaches.into_iter().max()
}

/// Why records of this kind are kept. Empty if they are not.
pub fn needs_of(kind: &Kind) -> impl Iterator<Item = &'static Need> {
    let of_families = FAMILIES.iter().flat_map(|row| row.family.needs);
    let all = need::COMMON.iter().chain(of_families);
    all.filter(|need| (need.is_met_by)(kind))
}

/// The kinds whose records `serve` keeps current, each with a need that calls for it.
pub fn watched() -> impl Iterator<Item = (&'static Kind, &'static Need)> {
    // Pods outnumber everything else, so `serve` never caches them.
    let cacheable = Kind::BUILT_IN.iter().filter(|kind| **kind != Kind::Pod);
    cacheable.filter_map(|kind| Some((kind, needs_of(kind).find(|need| need.is_watched)?)))
}

/// The kinds whose records a scan reads under this configuration, likewise.
pub fn scanned(config: &Config) -> impl Iterator<Item = (&'static Kind, &'static Need)> {
    let need_of = |kind| needs_of(kind).find(|need| (need.is_scanned)(config));
    Kind::BUILT_IN
        .iter()
        .filter_map(move |kind| Some((kind, need_of(kind)?)))
}

/// The record of an object. `None` if no rule needs to know of it.
pub fn fact_of(kind: &Kind, json: &str, namespace: &str) -> Result<Option<Fact>, FieldError> {
    match needs_of(kind).next() {
        Some(need) => (need.read)(&Object::new(kind.clone(), json), namespace),
        None => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_kind_has_one_type_of_record() {
        for kind in Kind::BUILT_IN {
            let types: HashSet<_> = needs_of(kind).map(|need| need.record).collect();
            assert!(
                types.len() <= 1,
                "{kind} is kept as several types of record"
            );
        }
    }

    #[test]
    fn each_rule_has_its_own_id() {
        let rules = all_rules();
        let distinct: HashSet<_> = rules.iter().collect();
        assert_eq!(distinct.len(), rules.len());
    }
}
