//! Flux's Kustomizations and HelmReleases, rendered as its controllers render them.

mod artifact;
mod dependencies;
mod envsubst;
mod kustomization;
mod metadata;
mod release;
mod scan;
mod sources;
mod stored;
mod variables;

pub use dependencies::dependencies_of;
pub use kustomization::deploy as deploy_kustomization;
pub use release::deploy as deploy_release;
