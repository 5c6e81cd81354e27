//! `plimsoll audit`: judges what a cluster holds, a page at a time. Memory grows with workloads,
//! never with pods.

mod drains;
mod exceptions;
mod lister;
mod plan;
mod policy_reports;
mod results;
mod scan;

pub use policy_reports::write_reports;
pub use scan::Audit;
