//! Checks an expression against the schemas of what it reads.
//!
//! A mistake is reported only if the operation fits none of the types that a value may have, so
//! that a Rule for several kinds, or with a default of another type, gets no false warning.

mod calls;
mod checker;
mod fields;
mod model;
mod patches;

pub use checker::{Declarations, Wanted};
pub use model::Type;
