//! The Pod Security Standards, with the verdicts of Kubernetes' own admission plugin.
//! <https://kubernetes.io/docs/concepts/security/pod-security-standards/>

mod apparmor;
pub(super) mod capabilities;
mod host_namespaces;
mod host_path;
mod host_ports;
mod host_probes;
mod host_process;
pub mod levels;
pub(super) mod privilege_escalation;
mod privileged;
mod proc_mount;
pub(super) mod run_as_non_root;
mod run_as_user;
pub(super) mod seccomp;
mod selinux;
mod sysctls;
mod volume_types;

pub use sysctls::safe_since;

use crate::model::pod::Pod;
use crate::model::rule::Rule;
use crate::model::violation::{Report, Violation};
use crate::policy::level::{Level, Standard};

pub(super) struct Control {
    pub rule: Rule,
    /// Called for baseline and restricted.
    check: fn(&Pod, Standard, &mut Report),
}

static CONTROLS: &[&Control] = &[
    &host_process::RULE,
    &host_namespaces::RULE,
    &privileged::RULE,
    &capabilities::RULE,
    &host_path::RULE,
    &host_ports::RULE,
    &host_probes::RULE,
    &apparmor::RULE,
    &selinux::RULE,
    &proc_mount::RULE,
    &seccomp::RULE,
    &sysctls::RULE,
    &volume_types::RULE,
    &privilege_escalation::RULE,
    &run_as_non_root::RULE,
    &run_as_user::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    CONTROLS.iter().map(|control| &control.rule)
}

/// Every way in which a pod falls short of one standard.
pub fn check(pod: &Pod, standard: Standard) -> Vec<Violation> {
    let mut found = Vec::new();
    for control in CONTROLS
        .iter()
        .filter(|_| standard.level != Level::Privileged)
    {
        (control.check)(pod, standard, &mut Report::new(&control.rule, &mut found));
    }
    found.retain(|violation| pod.is_whole() || violation.image.is_some());
    found
}

fn spares_windows(pod: &Pod, standard: Standard) -> bool {
    standard.since(25) && pod.spec.declares_windows()
}

fn spares_user_namespace(pod: &Pod, standard: Standard) -> bool {
    standard.since(35) && pod.spec.host_users == Some(false)
}
