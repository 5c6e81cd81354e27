//! Plimsoll is a Kubernetes admission webhook and a command-line tool. Its interface is the
//! `plimsoll` binary; this library exists for that binary's sake.
//!
//! Imports point one way: `cli`, then the commands, `report`, `certs`, `cluster`, `registry`,
//! `load`, `render`, `manifest`, `engine`, `rules`, `policy`, `rego`, `corefile`, `expression` and
//! `model`. From `engine` down there is no I/O, clock, logging or metric, except that `rego` hands
//! its computation to a worker process.

mod audit;
mod certs;
mod check;
mod cli;
mod cluster;
mod corefile;
mod drain;
mod engine;
mod expression;
mod flags;
mod interrupts;
mod load;
mod manifest;
mod migrate;
mod model;
mod policy;
mod proxy;
mod registry;
mod rego;
mod render;
mod report;
mod rules;
mod serve;
mod suggest;
#[cfg(test)]
mod tests;
mod turns;

pub use cli::run;

/// The configuration of a property test. It runs the same cases every time, unless `TEST_SEED` sets
/// another seed.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let seed = std::env::var("TEST_SEED").map_or(1, |text| text.parse().unwrap());
    let rng_seed = proptest::test_runner::RngSeed::Fixed(seed);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
