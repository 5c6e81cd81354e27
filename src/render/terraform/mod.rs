//! Terraform's and OpenTofu's plans, as `show -json` prints them.

mod configuration;
mod managed_fields;
mod plan;
mod resource;
mod schema;
mod typed;

pub use plan::read;
