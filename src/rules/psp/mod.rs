//! PodSecurityPolicy, with the verdicts, defaults and ordering of the plugin that Kubernetes 1.25 removed.

mod apparmor;
mod capabilities;
mod choice;
mod fs_group;
mod grants;
mod host_namespaces;
mod host_path;
mod host_ports;
mod privilege_escalation;
mod privileged;
mod proc_mount;
mod profile;
mod read_only_root;
mod run_as_group;
mod run_as_user;
mod runtime_class;
mod seccomp;
mod selinux;
mod supplemental_groups;
mod sysctls;
mod trial;
mod volume_drivers;
mod volume_types;

pub use choice::{Admission, Decision};
use trial::Trial;

use crate::model::rule::{Action, Rule};
use crate::model::words::listed;
use crate::policy::Settings;
use crate::policy::psp::IdStrategy;

/// One field of a policy: its check and its default.
struct Control {
    rule: Rule,
    check: fn(&mut Trial),
}

static CONTROLS: &[&Control] = &[
    &privileged::RULE,
    &host_namespaces::RULE,
    &host_ports::RULE,
    &volume_types::RULE,
    &host_path::RULE,
    &volume_drivers::RULE,
    &run_as_user::RULE,
    &run_as_group::RULE,
    &fs_group::RULE,
    &supplemental_groups::RULE,
    &selinux::RULE,
    &read_only_root::RULE,
    &privilege_escalation::RULE,
    &capabilities::RULE,
    &proc_mount::RULE,
    &runtime_class::RULE,
    &sysctls::RULE,
    &seccomp::RULE,
    &apparmor::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    [&grants::NO_POLICY, &trial::DEFAULTS, &choice::ANNOTATION]
        .into_iter()
        .chain(CONTROLS.iter().map(|control| &control.rule))
}

pub fn is_enabled(settings: &Settings) -> bool {
    settings.spec.pod_security_policy.enabled == Some(true)
}

pub fn is_enforced(settings: &Settings) -> bool {
    is_enabled(settings) && settings.action(&grants::NO_POLICY) == Action::Enforce
}

fn use_an_id(strategy: &IdStrategy) -> String {
    format!("use an id within {}", listed(&strategy.ranges))
}

const ENABLED: &str = "podSecurityPolicy: {enabled: true, use: [example]}";

/// An example policy, from the lines of its `spec`.
macro_rules! policy {
    ($(annotation $annotation:literal,)? $($line:literal),*) => {
        concat!(
            "apiVersion: plimsoll.dev/v1\nkind: PodSecurityPolicy\nmetadata:\n  name: example\n",
            $("  annotations:\n    ", $annotation, "\n",)?
            "spec:",
            $("\n  ", $line),*
        )
    };
}
use policy;

/// An example policy that allows any user, group and volume.
macro_rules! open_policy {
    ($(annotation $annotation:literal)? $($line:literal)?) => {
        super::policy!(
            $(annotation $annotation,)?
            $($line,)?
            "runAsUser: {rule: RunAsAny}",
            "seLinux: {rule: RunAsAny}",
            "fsGroup: {rule: RunAsAny}",
            "supplementalGroups: {rule: RunAsAny}",
            "volumes: [\"*\"]"
        )
    };
}
use open_policy;
