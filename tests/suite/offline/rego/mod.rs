//! Rules in Rego.

mod functions;
mod opa;
mod programs;
mod rules;
