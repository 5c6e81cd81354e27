//! Runs the mutations of Rules and of MutatingAdmissionPolicies.
//!
//! A `Draft` is the object while it is mutated. Each expression gives a patch, `patcher` turns that
//! into edits, `limits` drops the edits that must not be made, and `report` describes the rest.

pub mod admission;
pub mod assignments;
mod draft;
mod findings;
mod limits;
mod patcher;
pub mod plugins;
mod report;
pub mod rule;
pub mod selection;

pub use draft::{Draft, Shape};
pub use limits::{Limits, Reach};
