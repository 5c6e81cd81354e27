//! Tests of the built binary from outside. They are one program, so that they share one control
//! plane.

mod cluster;
mod docs;
mod fixtures;
mod offline;
mod support;
mod webhook;
