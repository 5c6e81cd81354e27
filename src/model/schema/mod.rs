//! The OpenAPI schemas of Kubernetes' own kinds, and of custom resources.

mod fit;
mod shape;
mod table;

pub use fit::{UnknownFields, check_fit};
pub use shape::{Definition, ListType, ObjectSchema, Schema};
pub use table::{OBJECT_META, as_root, child, is_atomic, of_kind, resolved};
