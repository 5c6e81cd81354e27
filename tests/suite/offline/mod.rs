//! The commands that read files.

mod budgets;
mod catalog;
mod chart;
mod check;
mod claims;
mod common_policies;
mod configuration;
mod coredns;
mod corefile_mutations;
mod corefile_releases;
mod exceptions;
mod fix;
mod fix_files;
pub mod formats;
mod helm;
mod kustomize;
mod pod_security;
mod profile;
mod released;
mod render_limits;
mod security_policies;
mod suggest;
mod unjudged;
