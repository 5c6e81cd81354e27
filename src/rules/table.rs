//! The list of checks, and the lists of rules and cached resources that are derived from it.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::activation::OptInRule;
use super::cached_resource::{self, CachedResource};
use super::check::{Check, Logic, NamespaceFilter};
use super::family::Family;
use super::input::Phase;
use super::{
    coredns, dns, harden, image, metadata, network, own, pdb, psp, pss, pvc, rbac, resources,
    workload,
};
use crate::model::facts::Fact;
use crate::model::findings::RuleRef;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{Object, Target};
use crate::policy::Config;

/// A family, and its position in each phase. The patches and findings of the family with the lowest
/// number come first.
struct Row {
    family: &'static Family,
    mutate_order: u8,
    validate_order: u8,
}

/// All families, in the order of the rule reference. Families with equal numbers also run in this
/// order.
#[rustfmt::skip]
static FAMILIES: &[Row] = &[
    Row { family: &pss::FAMILY,       mutate_order: 2, validate_order: 1 },
    Row { family: &harden::FAMILY,    mutate_order: 2, validate_order: 1 },
    Row { family: &psp::FAMILY,       mutate_order: 2, validate_order: 1 },
    Row { family: &image::FAMILY,     mutate_order: 3, validate_order: 1 },
    Row { family: &resources::FAMILY, mutate_order: 3, validate_order: 1 },
    Row { family: &metadata::FAMILY,  mutate_order: 3, validate_order: 1 },
    Row { family: &workload::FAMILY,  mutate_order: 3, validate_order: 1 },
    Row { family: &network::FAMILY,   mutate_order: 3, validate_order: 1 },
    Row { family: &rbac::FAMILY,      mutate_order: 3, validate_order: 1 },
    Row { family: &pdb::FAMILY,       mutate_order: 3, validate_order: 4 },
    Row { family: &pvc::FAMILY,       mutate_order: 3, validate_order: 3 },
    Row { family: &dns::FAMILY,       mutate_order: 1, validate_order: 2 },
    Row { family: &coredns::FAMILY,   mutate_order: 3, validate_order: 5 },
    Row { family: &own::FAMILY,       mutate_order: 3, validate_order: 5 },
];

/// Every built-in rule that a Policy or Exception may name.
pub static CATALOG: LazyLock<Vec<RuleRef>> = LazyLock::new(|| {
    let rules = FAMILIES.iter().flat_map(|row| (row.family.rules)());
    rules.map(|(rule, _)| rule.into()).collect()
});

/// The opt-in rules of each row of `FAMILIES`.
static OPT_IN_RULES: LazyLock<Vec<Vec<OptInRule>>> = LazyLock::new(|| {
    let opt_in = |(rule, activation): (_, Option<_>)| {
        activation.map(|activation| OptInRule { rule, activation })
    };
    let of_row = |row: &Row| {
        (row.family.rules)()
            .into_iter()
            .filter_map(opt_in)
            .collect()
    };
    FAMILIES.iter().map(of_row).collect()
});

/// Every built-in rule that runs only where a Policy turns it on.
pub fn opt_in_rules() -> impl Iterator<Item = &'static OptInRule> {
    OPT_IN_RULES.iter().flatten()
}

/// The rules of `CATALOG`, then the rules about Plimsoll itself, which no configuration can change.
pub fn all_rules() -> Vec<RuleRef> {
    let own = own::FINDINGS.into_iter().map(RuleRef::from);
    CATALOG.iter().cloned().chain(own).collect()
}

/// Every check of a configuration, of both phases.
pub fn checks(config: &Config) -> impl Iterator<Item = Check<'_>> {
    let built_in = [Phase::Mutate, Phase::Validate].map(built_in_checks);
    let rules = config.custom_rules.iter().map(Logic::Rule);
    let loaded = rules.chain(admission_policies(config)).map(Check::new);
    built_in.into_iter().flatten().copied().chain(loaded)
}

/// The checks of one phase, in the order in which they run. Rules that match none of the
/// `resources` are left out. `resources` are plural names, such as `pods`.
pub fn checks_near<'a, 'r>(
    config: &'a Config,
    phase: Phase,
    resources: impl Iterator<Item = Cow<'r, str>>,
) -> impl Iterator<Item = Check<'a>> {
    let mut loaded = Vec::new();
    if has_expressions(config, phase) {
        let rules = config.custom_rules.near(resources).into_iter();
        loaded.extend(rules.map(Logic::Rule).chain(admission_policies(config)));
    }
    let built_in = built_in_checks(phase).iter().copied();
    built_in.chain(loaded.into_iter().map(Check::new))
}

/// Whether some Rule or admission policy may run in a phase.
pub fn has_expressions(config: &Config, phase: Phase) -> bool {
    match phase {
        Phase::Validate => config.has_expressions(),
        Phase::Mutate | Phase::Fix => config.has_mutations(),
    }
}

fn admission_policies(config: &Config) -> impl Iterator<Item = Logic<'_>> {
    config.admission.bound.iter().map(Logic::AdmissionPolicy)
}

/// The built-in checks of one phase, in the order in which they run.
pub fn built_in_checks(phase: Phase) -> &'static [Check<'static>] {
    type Checks = LazyLock<Vec<Check<'static>>>;
    static MUTATING: Checks =
        LazyLock::new(|| in_order(|row| (row.mutate_order, row.family.mutate)));
    static VALIDATING: Checks =
        LazyLock::new(|| in_order(|row| (row.validate_order, row.family.validate)));
    match phase {
        Phase::Mutate | Phase::Fix => &MUTATING,
        Phase::Validate => &VALIDATING,
    }
}

fn in_order(part_of: fn(&Row) -> (u8, &'static [Check<'static>])) -> Vec<Check<'static>> {
    let mut rows = Vec::from_iter(FAMILIES.iter().zip(&*OPT_IN_RULES));
    rows.sort_by_key(|(row, _)| part_of(row).0);
    let mut checks = Vec::new();
    for (row, opt_in_rules) in rows {
        checks.extend(part_of(row).1.iter().map(|check| Check {
            namespaces: row.family.namespace_filter,
            opt_in_rules: if check.is_opt_in() { opt_in_rules } else { &[] },
            ..*check
        }));
    }
    checks
}

/// The built-in checks that run without a Policy. The chart's fixed webhooks receive the requests
/// for these checks.
pub fn fixed_checks(phase: Phase) -> impl Iterator<Item = &'static Check<'static>> {
    built_in_checks(phase).iter().filter(|it| !it.is_opt_in())
}

/// The widest namespace filter of the fixed checks for a kind. `None` if there is no such check.
pub fn namespace_filter_of(kind: &Kind) -> Option<NamespaceFilter> {
    let filters = [Phase::Mutate, Phase::Validate]
        .into_iter()
        .flat_map(|phase| {
            let checks =
                fixed_checks(phase).filter(move |it| it.is_for(kind, Target::Object, true, phase));
            checks.map(|check| check.namespaces)
        });
    filters.max()
}

/// The declarations that cause objects of this kind to be cached. Empty if nothing reads the kind.
pub fn cached_resources_of(kind: &Kind) -> impl Iterator<Item = &'static CachedResource> {
    let of_families = FAMILIES.iter().flat_map(|row| row.family.reads);
    let all = cached_resource::COMMON.iter().chain(of_families);
    all.filter(|need| (need.has_kind)(kind))
}

/// The kinds that `serve` always watches, each with the first declaration that requires the watch.
pub fn watched() -> impl Iterator<Item = (&'static Kind, &'static CachedResource)> {
    // Pods outnumber everything else, so `serve` never caches them.
    let cacheable = Kind::BUILT_IN.iter().filter(|kind| **kind != Kind::Pod);
    cacheable.filter_map(|kind| {
        Some((
            kind,
            cached_resources_of(kind).find(|need| need.is_watched)?,
        ))
    })
}

/// The kinds that a scan lists under this configuration, each with the first declaration that
/// requires it.
pub fn scanned(config: &Config) -> impl Iterator<Item = (&'static Kind, &'static CachedResource)> {
    let need_of = |kind| cached_resources_of(kind).find(|need| (need.is_scanned)(config));
    Kind::BUILT_IN
        .iter()
        .filter_map(move |kind| Some((kind, need_of(kind)?)))
}

/// Reads the record to cache for an object. `None` if no rule needs to know of the object.
pub fn fact_of(kind: &Kind, json: &str, namespace: &str) -> Result<Option<Fact>, FieldError> {
    match cached_resources_of(kind).next() {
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
            let types: HashSet<_> = cached_resources_of(kind).map(|need| need.record).collect();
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
