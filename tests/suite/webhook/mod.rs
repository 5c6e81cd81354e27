//! `serve --no-cluster`, over its own TLS.

mod limits;
mod operations;
pub mod patches;
mod updates;
