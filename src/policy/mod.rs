//! What security teams write: Policies, Exceptions and PodSecurityPolicies, checked and compiled once.

mod config;
pub mod coredns;
pub mod crd;
pub mod exception;
pub mod image;
pub mod level;
pub mod psp;
mod psp_validation;
mod resource;
mod scope;
mod selector;
mod settings;
pub mod spec;

pub use config::Config;
pub use resource::{Resource, check_rule_name};
pub use scope::{Inheritance, Scope, Subject};
pub use settings::Settings;

pub const API_VERSION: &str = "plimsoll.dev/v1";
