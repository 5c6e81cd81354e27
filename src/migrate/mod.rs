//! `plimsoll migrate`: other products' policies in, Plimsoll's objects out.

mod conversion;
mod formula;
pub mod gatekeeper;
mod gatekeeper_library;
pub mod kyverno;
pub mod psp;
mod resources;

pub use conversion::Conversion;
