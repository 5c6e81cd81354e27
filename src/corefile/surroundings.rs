//! All that the meaning of a Corefile depends on, beside its text.

use super::build::Build;
use super::disk::Disk;

/// What lies around a Corefile.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub build: Build,
    /// The plugins that a custom build adds.
    pub extra_plugins: Vec<String>,
    pub disk: Disk,
    /// The port of zones that name none, where `-dns.port` sets it.
    pub default_port: Option<u16>,
}
