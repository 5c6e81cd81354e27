//! Rego as Gatekeeper runs it, with OPA's results and within bounds on time and memory.
//!
//! The `regorus` crate parses and runs it, but has faults and cannot bound itself. So `compiler`
//! rewrites a source into the few forms that regorus gets right, `library` replaces the functions
//! in which it differs from OPA, and all of that runs in a `worker` process. The rest of Plimsoll
//! sees only a `Program`, and the `Job` that runs it.

mod compiler;
mod job;
mod library;
mod program;
mod protocol;
mod reads;
mod source;
mod supervisor;
mod worker;

pub use job::{Job, Review};
pub use program::Program;
pub use protocol::{Failure, Messages, ProgramId, WORKER_COMMAND};
pub use reads::{InventoryKind, Reads};
pub use source::{Mistake, Place};
pub use worker::run_worker;
