//! `plimsoll check`: checks each object as if it were created in a cluster that holds all the other
//! inputs.

mod checker;
mod expectations;
mod expected_findings;
mod fix;
mod forecast;
mod gaps;
mod lines;
mod overlays;
mod policy_conflicts;
mod purpose;
mod scenario;
mod splice;
mod stand_ins;
mod unknown_namespaces;
mod write;

pub use checker::Checker;
pub use expectations::Expectations;
pub use lines::Unwritten;
pub use overlays::Overlays;
pub use purpose::Purpose;
pub use write::write_back;
