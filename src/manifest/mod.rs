//! Reads manifests as kubectl does, and remembers where each value was written.

mod builder;
mod dialect;
mod document;
pub mod emit;
mod files;
mod inputs;
mod origin;
mod scalar;
mod source;
mod split;
mod template;
pub mod tree;
mod written;

pub use document::Document;
pub use files::{read, read_source, read_sources};
pub use inputs::{Build, CHART_FILE, Inputs, KUSTOMIZATION_FILES, Role, parse, parse_trees};
pub use origin::Origin;
pub use source::{InputError, Location, Source};
pub use template::has_action;
pub use written::Written;
