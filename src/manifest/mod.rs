//! Reads manifests as kubectl does, and remembers where each value was written.

mod builder;
mod caveats;
mod dialect;
mod document;
pub mod emit;
mod files;
mod inputs;
pub mod origin;
mod place;
mod scalar;
mod source;
mod source_object;
mod split;
mod template;
pub mod tree;

pub use caveats::{Caveats, Unknown, Unrendered};
pub use document::Document;
pub use files::{Visit, read, read_source, read_sources};
pub use inputs::{
    Build, CHART_FILE, InputRole, Inputs, KUSTOMIZATION_FILES, parse, parse_trees,
    parse_unambiguous_trees,
};
pub use place::{Embedded, Locate, Place};
pub use source::{InputError, Location, Source};
pub use source_object::SourceObject;
pub use template::has_action;
