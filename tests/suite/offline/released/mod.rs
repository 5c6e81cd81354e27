//! What was written against a release keeps working. Additions are always allowed.

mod chart;
mod commands;
mod definitions;
mod outputs;
mod resources;
