//! The built-in functions that Rego may call. Some are those of regorus. The others are here
//! because regorus lacks them, or gives another result than OPA.

mod collections;
mod decoding;
mod encodings;
mod formatting;
mod function;
mod network;
mod numbers;
mod objects;
mod patterns;
mod strings;
mod table;
mod time;

pub use collections::entries;
pub use decoding::from_json;
pub use function::{Fault, items, object_of};
pub use table::{find, link, refusal, spell_call};
