//! CEL as Kubernetes' admission policies use it, within fixed bounds on time and memory.
//!
//! An expression goes through these passes: `syntax` parses it with the `cel` crate, `resolve`
//! turns its names into a `tree`, `survey` finds the fields that it reads, and `plan` prepares it
//! to run. `types` checks it against schemas, and `interpreter` runs it.

mod budget;
mod data;
mod evaluation;
mod failure;
mod field_mask;
mod inputs;
mod interpreter;
mod json;
mod library;
mod mentions;
mod names;
mod outline;
mod plan;
mod program;
mod resolve;
mod structs;
mod survey;
mod syntax;
mod tree;
mod types;
mod value;

pub use budget::SharedBudget;
pub use data::Data;
pub use evaluation::Evaluation;
pub use field_mask::FieldMask;
pub use inputs::{Input, InputSet, LOOKUPS};
pub use library::kyverno::{Anchor, ApiPath, check_jmespath, queries_in};
pub use mentions::{Mention, Mentions};
pub use names::RESERVED_WORDS;
pub use outline::COMPUTED;
pub use program::{Program, Scope, Variable};
pub use types::{Declarations, Type, Wanted};
