//! Images that the real cosign has signed, in a registry on loopback.

mod authority;
mod cosign;
mod kyverno;
mod registry;
mod samples;
mod web;

pub use authority::Authority;
pub use cosign::{Cosign, Format, Who};
pub use kyverno::*;
pub use registry::{Registry, Store, digest_of};
pub use samples::*;
pub use web::{Asked, Reply};
