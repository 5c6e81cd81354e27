//! Findings about Plimsoll's own configuration, and about requests that it cannot check.

pub mod cannot_judge;
pub mod conflicting_default;
pub mod conflicting_mutations;
pub mod conflicting_policies;
pub mod exception_expiring;
pub mod invalid_resource;
pub mod not_enforced;
pub mod removed_api;
pub mod rule_type;
pub mod short_exception;
pub mod unknown_kind;
pub mod unknown_value;
pub mod unsafe_mutation;

use crate::model::findings::Rule;
use crate::model::kind::Kind;
use crate::rules::check::{Check, NamespaceFilter, ObjectWrites};
use crate::rules::family::Family;

/// The rules about Plimsoll itself. No Policy or Exception can change them, so they are not in the
/// catalog.
pub const FINDINGS: [&Rule; 12] = [
    &cannot_judge::RULE,
    &invalid_resource::RULE,
    &exception_expiring::RULE,
    &conflicting_default::RULE,
    &conflicting_policies::RULE,
    &not_enforced::RULE,
    &rule_type::RULE,
    &unsafe_mutation::RULE,
    &conflicting_mutations::RULE,
    &removed_api::RULE,
    &unknown_kind::RULE,
    &unknown_value::RULE,
];

/// The checks that validate Plimsoll's own resources before they are stored.
pub static FAMILY: Family = Family {
    rules: Vec::new,
    namespace_filter: NamespaceFilter::AllButExcluded,
    reads: &[],
    mutate: &[],
    validate: &[
        Check::of_object(ObjectWrites::Any(&Kind::Policy), invalid_resource::validate),
        Check::of_object(ObjectWrites::Any(&Kind::Rule), invalid_resource::validate),
        Check::of_object(
            ObjectWrites::Any(&Kind::Exception),
            invalid_resource::validate,
        ),
        Check::of_object(
            ObjectWrites::Any(&Kind::PodSecurityPolicy),
            invalid_resource::validate,
        ),
    ],
};
