//! Fetches charts and Git repositories with the user's helm and git, and caches them.

mod cache;
mod chart;
mod git;

pub use cache::Cache;
pub use chart::{ChartVersion, RemoteChart, is_exact};
pub use git::{RemoteRepository, Revision};
