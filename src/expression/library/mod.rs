//! The functions of Kubernetes' CEL, each with its signature and its cost.

mod comparison;
mod conversions;
mod display;
mod formats;
mod function;
mod interpolation;
pub mod kyverno;
mod lists;
mod network;
mod operators;
mod optionals;
mod patterns;
mod quantity;
mod semver;
mod strings;
mod table;
mod time;
mod url;

pub use comparison::are_equal;
pub use display::shown;
pub use function::{Arguments, Function, MOST_ARGUMENTS, Memo};
pub use patterns::{Pattern, takes_pattern};
pub use quantity::spell_quantity;
pub use table::{Overloads, all, is_namespace, overloads, short_name, type_named};
pub use time::{check_literal, is_timestamp, read_timestamps};
