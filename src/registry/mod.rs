//! Asks registries for the signatures of images, and verifies them.
//!
//! A query passes from `verifier` and its `cache` to `inquiry`. That gets each `candidate` from
//! `discovery`, and has `tally` check it. `repository` speaks the registry's API, with `auth` and
//! `credentials`, through `transport`.

mod addresses;
mod auth;
mod cache;
mod candidate;
mod client;
mod credentials;
mod discovery;
mod failure;
mod inquiry;
mod manifest;
mod options;
mod repository;
mod tally;
mod transport;
mod trust;
mod verifier;

pub use failure::RESULTS;
pub use options::{CommandOptions, Options};
pub use verifier::Verifier;
