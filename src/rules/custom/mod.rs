//! The checks that users write: their Rules, and admission policies.

pub mod admission;
pub mod applied;
pub mod autoscaling;
mod case;
mod container;
pub mod conversion;
pub mod lookups;
pub mod made_objects;
pub mod made_pod;
mod messages;
pub mod mutation;
pub mod observed;
pub mod presentation;
mod rego;
pub mod resources;
pub mod rule;
mod trace;
pub mod unserved;

pub use case::{Case, CelObject};
