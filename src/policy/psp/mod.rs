//! PodSecurityPolicy, with the spec and annotations of `policy/v1beta1`.

mod policy;
mod spec;
mod validation;

pub use policy::SecurityPolicy;
pub use spec::{
    IdStrategy, Range, SeLinuxOptions, SecurityPolicySpec, Strategy, admits, sysctl_matches,
    volume_kind,
};
