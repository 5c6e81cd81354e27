//! The serving certificate: where it comes from, and how it is replaced without a restart.

mod files;
mod issue;
mod manager;
mod rotation;
mod served;

pub use files::follow_directory;
pub use issue::throwaway;
pub use manager::{Installation, manage};
pub use served::{Error, Served, server_config};
