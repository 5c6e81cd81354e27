//! The OpenAPI schemas of Kubernetes' own kinds, and of custom resources.

mod shape;
mod table;

pub use shape::{Definition, ObjectSchema, Schema};
pub use table::{OBJECT_META, of_kind, resolved};
