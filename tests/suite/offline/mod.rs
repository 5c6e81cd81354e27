//! The commands that read files.

mod budgets;
mod catalog;
mod chart;
mod check;
mod claims;
mod configuration;
mod coredns;
mod exceptions;
mod fix;
pub mod formats;
mod pod_security;
mod released;
mod security_policies;
mod suggest;
