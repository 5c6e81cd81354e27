//! Collects what the checks needed, and the inputs did not hold.

use std::collections::BTreeSet;

use super::unknown_namespaces::UnknownNamespaces;
use crate::manifest::InputError;
use crate::model::facts::LookupSource;
use crate::model::findings::RuleRef;

/// The gaps in the inputs of one report.
#[derive(Default)]
pub struct Gaps {
    pub namespaces: UnknownNamespaces,
    /// Each Rule's id, with a lookup for which it found no object at all.
    lookups: BTreeSet<(String, LookupSource)>,
}

impl Gaps {
    /// Records the lookups of one outcome for which the inputs hold no object.
    pub fn add_lookups(&mut self, empty: Vec<(RuleRef, LookupSource)>) {
        let by_id = empty
            .into_iter()
            .map(|(rule, source)| (rule.id().to_owned(), source));
        self.lookups.extend(by_id);
    }

    /// A notice for each gap.
    pub fn into_notices(self) -> impl Iterator<Item = InputError> {
        let of_lookups = self.lookups.into_iter().map(|(rule, source)| {
            let cause = format!(
                "it looks up {source}, and the inputs hold none; pass them with --policy, or use \
                 --cluster"
            );
            InputError::in_file(&rule, cause)
        });
        self.namespaces.into_notices().chain(of_lookups)
    }
}
