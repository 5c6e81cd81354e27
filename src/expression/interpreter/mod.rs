//! Runs a tree, within a cost budget.

mod access;
mod loops;
mod machine;

pub use machine::{Interpreter, LookUp};
