//! Kustomizations: what they refer to, and what kustomize makes of them.

mod build;
mod kustomization;
mod references;
mod trace;

pub use build::{build, missing_tool};
pub use kustomization::Kustomization;
pub use references::References;
