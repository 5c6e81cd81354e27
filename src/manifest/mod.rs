//! Reads manifests as kubectl does, and remembers where each value was written.

mod document;
pub mod emit;
mod files;
mod scalar;
mod source;
pub mod tree;

pub use document::Document;
pub use files::{Inputs, Role, parse, read, read_sources};
pub use source::{InputError, Location, Source};
