//! Kustomizations: what they refer to, and what kustomize makes of them.

mod additions;
mod build;
mod helm_guard;
mod kustomization;
mod references;
mod stage;
mod trace;

pub use additions::Additions;
pub use build::{Request, build, missing_tool, transform};
pub use helm_guard::run_as_helm_guard;
pub use kustomization::Kustomization;
pub use references::References;
pub use trace::ORIGIN;
