//! The engine behind `serve`, `check` and `audit`: a pure function of a request and a snapshot.
//!
//! `matching` finds the checks that apply to the request, and `subjects` derives what each of them
//! reads. `pipeline` runs them and compares their violations with those before the request, and
//! `outcome_builder` asks the Policies what becomes of each violation. `mutation` runs the
//! mutations of Rules, before the built-in checks set their defaults.

mod change;
mod conflicts;
mod coverage;
mod deletion;
mod explanation;
mod matching;
mod mutation;
mod namespace_gap;
mod outcome;
mod outcome_builder;
mod ownership;
mod pipeline;
mod pod_owner;
mod ratchet;
mod run;
mod snapshot;
mod steps;
mod subject;
mod subjects;
#[cfg(test)]
mod tests;
mod writes;

pub use coverage::{exclusion, expressions_reading, is_left_to_owner, may_deny};
pub use explanation::explain;
pub use outcome::{Excused, Finding, Outcome};
pub use snapshot::{Snapshot, is_excluded};
pub use steps::{admit, evaluate};

pub use crate::rules::input::Phase;
