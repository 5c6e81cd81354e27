//! Reads a repository of manifests. Kustomizations and charts are rendered with the user's own
//! kustomize, kubectl or helm, Flux's and Argo CD's objects are followed to what they deploy,
//! Terraform plans are converted, and all other files are read as they are written.
//!
//! A *deployer* is an object that makes a controller deploy others, such as a HelmRelease. A *root*
//! is an input from which rendering can start. `repository` reads the `given` files, `survey` finds
//! the roots, `schedule` renders them and their deployers, and `results` collects the builds.

mod archive;
mod argo;
mod checkout;
mod claims;
mod context;
mod cycles;
mod deployer;
mod exclusions;
mod field;
mod files;
mod flux;
mod given;
mod helm;
mod kustomize;
mod memo;
mod objects;
mod options;
mod output;
mod parallel;
mod placeholders;
mod process;
mod remote;
mod renderer;
mod repository;
mod results;
mod root;
mod schedule;
mod survey;
mod task;
mod terraform;
mod tool;
mod verdict;
mod yaml;

pub use kustomize::run_as_helm_guard;
pub use options::{Options, Target};
pub use repository::{Rendering, Repository};
