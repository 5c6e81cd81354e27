//! The rules that configuration may name.

use std::collections::BTreeSet;

use crate::model::findings::RuleRef;
use crate::model::json::{FieldError, Path};
use crate::model::words::unknown;

/// Rules sit above this module, so whoever loads configuration passes them in.
pub type Catalog<'a> = &'a [RuleRef];

/// Fails unless `name` is a rule's id or family.
pub fn check_rule_name(name: &str, catalog: Catalog, path: Path) -> Result<(), FieldError> {
    if catalog.iter().any(|rule| rule.answers_to(name)) {
        return Ok(());
    }
    // `privileged` is far from `pss/privileged` by its letters, but is surely meant for it.
    let lacks_only_family = |rule: &&RuleRef| rule.id().split('/').nth(1) == Some(name);
    if let Some(rule) = catalog.iter().find(lacks_only_family) {
        let cause = format!("unknown rule {name:?}; did you mean {:?}?", rule.id());
        return Err(FieldError::new(path, cause));
    }
    let candidates: BTreeSet<_> = catalog
        .iter()
        .flat_map(|rule| [rule.id(), rule.family()])
        .collect();
    Err(FieldError::new(path, unknown("rule", name, candidates)))
}
