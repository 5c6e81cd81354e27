//! Reads a repository as it is: kustomizations and charts as what they build, by the user's own
//! programs, and all other files as they are written.

mod files;
mod helm;
mod kustomize;
mod options;
mod process;
mod repository;
mod tool;
mod yaml;

pub use options::Options;
pub use repository::Repository;
