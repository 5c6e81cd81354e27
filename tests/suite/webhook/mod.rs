//! `serve --no-cluster`, over its own TLS.

mod crowds;
mod custom_rules;
mod hostile;
mod limits;
mod operations;
pub mod patches;
mod updates;
