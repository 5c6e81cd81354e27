//! The serving certificate: where it comes from, and how it is replaced without a restart.

mod error;
mod files;
mod issue;
mod manager;
mod publication;
mod rotation;
mod served;

pub use error::Error;
pub use files::follow_directory;
pub use issue::throwaway;
pub use manager::{Installation, manage};
pub use served::{Served, server_config};
