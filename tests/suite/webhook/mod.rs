//! `serve --no-cluster`, over its own TLS.

mod operations;
mod patches;
mod updates;
