//! Argo CD's Applications and ApplicationSets, rendered as its repository server and its
//! ApplicationSet controller render them.

mod application;
mod chart;
mod directory;
mod functions;
mod generators;
mod kustomization;
mod overrides;
mod set;
mod source;
mod synced;
mod template;

pub use application::deploy as deploy_application;
pub use set::deploy as deploy_set;
