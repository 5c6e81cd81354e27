//! The rules. Each rule has a file, and each family has a list of its rules. `table` has the list
//! of checks, from which the engine, the webhook rules, the watches and the scans are all derived.
//! A rule only reports what is wrong and where.

pub mod activation;
mod built_in;
pub mod cached_resource;
pub mod chart_lists;
pub mod check;
pub mod controls;
pub mod coredns;
pub mod custom;
mod dns;
pub mod family;
mod frames;
mod harden;
pub mod image;
pub mod indirect_writes;
pub mod input;
mod metadata;
pub mod mutation_hazards;
mod network;
pub mod outage;
pub mod own;
pub mod pdb;
pub mod psp;
pub mod pss;
mod pvc;
mod rbac;
pub mod requirements;
mod resources;
pub mod shortfalls;
pub mod table;
mod workload;
