//! `check` against images that the real cosign has signed.

mod access;
mod commands;
mod keyless;
mod keys;
mod kyverno;
mod limits;
mod tampering;
