//! `serve --no-cluster`, over its own TLS.

mod crowds;
mod custom_rules;
mod hostile;
mod limits;
mod mutations;
mod operations;
pub mod patches;
mod pins;
mod registries;
mod rego;
mod updates;
