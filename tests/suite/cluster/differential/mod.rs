//! Generated objects, checked both by Plimsoll and by Kubernetes itself.
//!
//! `TEST_SEED=2 cargo test --test suite -- differential` tries other cases.

mod budget_cases;
mod budgets;
mod defaults;
mod drain_cases;
mod drains;
mod evictions;
mod expressions;
mod mutation_cases;
mod mutations;
pub mod pod_cases;
mod pod_security;
pub mod pod_variations;
mod scheduling;
mod scheduling_cases;
mod second_apply;
mod second_apply_cases;
