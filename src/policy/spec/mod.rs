//! The `spec` of a Policy: a file for each section that has checks of its own.

mod coredns;
mod coredns_validation;
mod dns;
mod images;
mod metadata;
mod network;
mod policy;
mod resources;
mod signers;
mod storage;
mod workloads;

pub use coredns::{Autoscaler, CoreDns};
pub use metadata::{RequiredKey, RequiredKeys};
pub use policy::PolicySpec;
pub use signers::SignerSpec;
pub use storage::Storage;
pub use workloads::Probe;
