//! Turns an object as it was written into the object that the API server sends to admission. The
//! changes of admission plugins, which add a service account, tolerations and the like, are not
//! imitated.

mod encoding;
mod fields;
mod kinds;
mod networking;
mod pod;
mod schema;
mod workloads;

pub use kinds::{add_newer_defaults, complete, present, schema_of};
pub use schema::{apply_schema, default_by_schema};
