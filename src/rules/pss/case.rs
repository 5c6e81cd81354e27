//! What the `pss` rules read.

use crate::model::findings::Report;
use crate::model::views::Pod;
use crate::policy::level::Standard;
use crate::rules::check;

pub type Check = check::Check<fn(&Case, &mut Report)>;

/// A pod, and the standard that it is held to: baseline or restricted.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub pod: Pod<'a>,
    pub standard: Standard,
}

impl Case<'_> {
    /// Whether the pod is spared the fields that only Linux has.
    pub fn spares_windows(&self) -> bool {
        self.standard.since(25) && self.pod.spec.declares_windows()
    }

    /// Whether the pod is spared what is harmless where root is not the node's root.
    pub fn spares_user_namespace(&self) -> bool {
        self.standard.since(35) && self.pod.spec.host_users == Some(false)
    }
}
