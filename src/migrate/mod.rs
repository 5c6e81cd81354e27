//! `plimsoll migrate`: converts other products' policies to Plimsoll's objects.

mod cases;
mod conversion;
mod defaults;
mod formula;
pub mod gatekeeper;
pub mod kyverno;
pub mod psp;
mod resources;

pub use cases::Cases;
pub use conversion::Conversion;
