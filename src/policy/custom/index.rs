//! An index of Rules, so that a request is matched only against the Rules that name its resource.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::lookups::Projection;
use super::referenced_fields::ReferencedFields;
use super::rule::CustomRule;
use crate::model::facts::LookupSource;

/// All loaded Rules, indexed by the resources that their `matchConstraints` name.
#[derive(Default)]
pub struct RuleIndex {
    /// Sorted by name.
    all: Vec<Arc<CustomRule>>,
    /// Positions in `all`, by a plural or `*`.
    by_plural: BTreeMap<String, Vec<usize>>,
    /// The fields that any of the Rules reads, since an object is decoded once for all Rules.
    pub referenced_fields: ReferencedFields,
    /// Whether any of the Rules has mutations.
    pub has_mutations: bool,
    /// How many of the Rules have Rego.
    pub with_rego: usize,
    /// The sources of all lookups, each with the fields that the Rules read.
    pub lookups: BTreeMap<LookupSource, Projection>,
}

impl RuleIndex {
    /// Sorts and indexes the Rules.
    pub fn new(mut all: Vec<Arc<CustomRule>>) -> Self {
        all.sort_by(|left, right| left.name().cmp(right.name()));
        let mut by_plural: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, custom) in all.iter().enumerate() {
            let rules = custom.constraints.rules.iter();
            for (plural, _) in rules.flat_map(|rule| rule.split_resources()) {
                by_plural
                    .entry(plural.to_owned())
                    .or_default()
                    .push(position);
            }
        }
        let referenced_fields = ReferencedFields::of(all.iter().map(|custom| &**custom));
        let mut lookups = BTreeMap::<_, Projection>::new();
        for lookup in all.iter().flat_map(|custom| &custom.lookups) {
            lookups
                .entry(lookup.source.clone())
                .or_default()
                .add(lookup);
        }
        Self {
            has_mutations: all.iter().any(|custom| !custom.mutations().is_empty()),
            with_rego: all.iter().filter(|custom| custom.rego().is_some()).count(),
            lookups,
            all,
            by_plural,
            referenced_fields,
        }
    }

    /// Whether no Rule is loaded.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Every Rule, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &CustomRule> {
        self.all.iter().map(|custom| &**custom)
    }

    /// The Rule with this `metadata.name`.
    pub fn named(&self, name: &str) -> Option<&CustomRule> {
        let position = self.all.binary_search_by_key(&name, |it| it.name()).ok()?;
        Some(&self.all[position])
    }

    /// The Rules that name one of these resources or `*`, in order of name.
    pub fn near<'p>(&self, plurals: impl Iterator<Item = Cow<'p, str>>) -> Vec<&CustomRule> {
        let filed = plurals
            .chain(["*".into()])
            .filter_map(|it| self.by_plural.get(&*it));
        let mut positions: Vec<_> = filed.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|it| &*self.all[it]).collect()
    }
}
