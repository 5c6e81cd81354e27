//! Traces a field of a built object back to the place where it was written.

mod build_origin;
mod patched;
mod template;
mod values;

pub use build_origin::{BuildOrigin, Overrides};
pub use patched::{InlinePatch, Patched};
pub use template::TemplatePart;
pub use values::{ReleaseValues, ValuesLayer};
