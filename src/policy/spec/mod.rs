//! The `spec` of a Policy: a file for each section that has checks of its own.

mod coredns;
mod coredns_validation;
mod dns;
mod policy;
mod storage;

pub use coredns::{Autoscaler, CoreDns};
pub use policy::PolicySpec;
pub use storage::Storage;
