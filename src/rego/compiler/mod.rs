//! Rewrites Rego into the few forms for which regorus gives OPA's results.
//!
//! `parse` reads the modules, `names` finds their rules, and `resolve` turns each rule that is used
//! into a `tree`. `order` then makes every loop and assignment a statement of its own, in the order
//! in which OPA runs them. `survey` and `demands` find what the result reads and asks for,
//! `conflicts` adds OPA's check that a rule has one value, and `print` writes it all as one module
//! again.

mod conflicts;
mod demands;
mod names;
mod negation;
mod order;
mod parse;
mod passes;
mod print;
mod resolve;
mod survey;
mod tree;

pub use passes::compile;
pub use print::ENTRY_POINT;
pub use tree::{INPUT, INVENTORY, NOW};
