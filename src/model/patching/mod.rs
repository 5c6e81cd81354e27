//! Applies the two types of patch that a mutation can give.

mod apply_configuration;
pub mod immutable;
mod json_patch;
mod reach;
pub mod refusals;

pub use self::apply_configuration::merge;
pub use self::json_patch::{Repeats, apply_operations};
pub use self::reach::reached_by;
