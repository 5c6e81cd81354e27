//! `plimsoll check`: judges each object as if it were created in a cluster that holds all the other
//! inputs.

mod checker;
pub mod fix;
mod splice;

pub use checker::Checker;
