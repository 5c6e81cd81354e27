//! What security teams write: Policies, Rules, Exceptions and PodSecurityPolicies, validated and
//! compiled once. `DecisionContext::decide` applies them to a violation.

mod by_literal;
mod catalog;
mod config;
mod conflict;
mod context;
pub mod crd;
pub mod custom;
mod decision;
pub mod exception;
mod exception_index;
mod excuse;
mod fields;
pub mod image;
pub mod image_pattern;
pub mod layer;
pub mod level;
mod parsed;
mod possible_settings;
pub mod psp;
mod resource;
mod selector;
mod settings;
pub mod spec;
mod strict;
mod word;

pub use catalog::{check_rule_name, is_of_admission_policy, is_of_family};
pub use config::Config;
pub use conflict::Conflict;
pub use context::{Admitted, DecisionContext, ExceptionSubject, Inheritance};
pub use decision::Decision;
pub use possible_settings::PossibleSettings;
pub use resource::{API_VERSION, Policy, Resource};
pub use selector::compile_selector;
pub use settings::Settings;
