//! The rules that configuration may name.

use std::collections::BTreeSet;

use super::custom::{ADMISSION_FAMILIES, CUSTOM_FAMILY};
use crate::model::findings::RuleRef;
use crate::model::json::{FieldError, Path};
use crate::model::words::{is_dns_subdomain, unknown};

/// The built-in rules. The `rules` module depends on this one, so whoever loads the configuration
/// passes them in.
pub type Catalog<'a> = &'a [RuleRef];

/// Fails unless `name` is a rule's id or family.
pub fn check_rule_name(name: &str, catalog: Catalog, path: Path) -> Result<(), FieldError> {
    // A Rule may be applied after the Policy or Exception that names it, so any id in the `custom`
    // family is accepted.
    if is_of_family(name, CUSTOM_FAMILY) || catalog.iter().any(|rule| rule.is_named_by(name)) {
        return Ok(());
    }
    if is_of_admission_policy(name) {
        let cause = "the API server enforces its admission policies, whatever Plimsoll says";
        return Err(FieldError::new(path, cause));
    }
    // By edit distance `privileged` is far from `pss/privileged`, but it surely means that rule.
    let lacks_only_family = |rule: &&RuleRef| rule.id().split('/').nth(1) == Some(name);
    if let Some(rule) = catalog.iter().find(lacks_only_family) {
        let cause = format!("unknown rule {name:?}; did you mean {:?}?", rule.id());
        return Err(FieldError::new(path, cause));
    }
    let candidates: BTreeSet<_> = catalog
        .iter()
        .flat_map(|rule| [rule.id(), rule.family()])
        .chain([CUSTOM_FAMILY])
        .collect();
    Err(FieldError::new(path, unknown("rule", name, candidates)))
}

/// Whether `name` is the family of a type of admission policies, or the id of one.
pub fn is_of_admission_policy(name: &str) -> bool {
    ADMISSION_FAMILIES
        .iter()
        .any(|family| is_of_family(name, family))
}

/// Whether `name` is `family` itself, or a well-formed rule id in it, such as `custom/no-latest`.
pub fn is_of_family(name: &str, family: &str) -> bool {
    match name.split_once('/') {
        Some((own, rest)) => own == family && is_dns_subdomain(rest),
        None => name == family,
    }
}
