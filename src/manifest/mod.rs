//! Reads manifests as kubectl does, and remembers where each value was written.

mod builder;
mod document;
pub mod emit;
mod files;
mod inputs;
mod scalar;
mod source;
mod split;
pub mod tree;

pub use document::Document;
pub use files::{read, read_sources};
pub use inputs::{Inputs, Role, parse};
pub use source::{InputError, Location, Source};
