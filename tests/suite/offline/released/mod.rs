//! What was written against the last release keeps working. Additions are always allowed.

mod chart;
mod commands;
mod definitions;
mod outputs;
mod resources;
