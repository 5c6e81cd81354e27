//! The Pod Security level nearest to a policy, found by judging the boldest pod that the policy admits.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::model::pod::{Pod, PodObject};
use crate::model::view::decode;
use crate::model::violation::Violation;
use crate::model::volume::SOURCES;
use crate::policy::level::{Level, Standard};
use crate::policy::psp::{SecurityPolicy, Strategy, admits, volume_kind};
use crate::rules::pss;

/// Lines of comment for one policy.
pub fn describe(policy: &SecurityPolicy) -> Vec<String> {
    let json = boldest_pod(policy).to_string();
    let object: PodObject = decode(&json).unwrap_or_default();
    let beyond = |level| pss::check(&Pod::new(&object, ""), Standard::latest(level));
    // Hardly any policy limited these, so counting them would make every one privileged.
    let is_minor = |violation: &Violation| {
        matches!(
            violation.rule.id,
            "pss/selinux" | "pss/apparmor" | "pss/seccomp"
        ) || violation.rule.id == "pss/capabilities" && violation.value.is_none()
    };
    let level = [Level::Restricted, Level::Baseline]
        .into_iter()
        .find(|level| beyond(*level).iter().all(is_minor))
        .unwrap_or(Level::Privileged);
    let ids = |violations: Vec<Violation>| {
        violations
            .iter()
            .map(|violation| violation.rule.id)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
    };

    let mut lines = vec![format!("Nearest Pod Security level: {}.", level.name())];
    lines.extend(
        policy
            .skipped
            .iter()
            .map(|cause| format!("It admits no pod, as before: {cause}.")),
    );
    let mut line = |title: &str, items: Vec<&str>| {
        lines.extend((!items.is_empty()).then(|| format!("{title}: {}.", items.join(", "))))
    };
    if let Some(stricter) = Level::ALL.get(level as usize + 1) {
        line(
            &format!("It allows more than {} in", stricter.name()),
            ids(beyond(*stricter)),
        );
    }
    let (limits, defaults) = (lost_limits(policy, level), lost_defaults(policy));
    line(
        "That level would lose the limits on",
        if limits.is_empty() && defaults.is_empty() {
            vec!["nothing"]
        } else {
            limits
        },
    );
    line("That level would lose the defaults for", defaults);
    line(
        "That level could refuse pods that this policy admits, by",
        ids(beyond(level)),
    );
    lines
}

fn boldest_pod(policy: &SecurityPolicy) -> Value {
    let spec = &policy.spec;
    let volumes = SOURCES
        .iter()
        .filter(|source| admits(&spec.volumes, volume_kind(source)))
        .map(|source| json!({*source: {}}));
    let added = spec
        .allowed_capabilities
        .iter()
        .chain(&spec.default_add_capabilities);
    let profile = |unconfined: bool| json!({"type": if unconfined { "Unconfined" } else { "RuntimeDefault" }});
    let seccomp = policy
        .seccomp
        .allowed
        .as_deref()
        .filter(|allowed| !allowed.is_empty())
        .map(|allowed| profile(admits(allowed, "unconfined")));
    let selinux = spec
        .se_linux
        .se_linux_options
        .as_ref()
        .filter(|_| spec.se_linux.rule == Strategy::MustRunAs);
    json!({"spec": {
        "hostNetwork": spec.host_network, "hostPID": spec.host_pid, "hostIPC": spec.host_ipc,
        "volumes": volumes.collect::<Value>(),
        "securityContext": {"sysctls": spec.allowed_unsafe_sysctls.iter().map(|name| json!({"name": name})).collect::<Value>()},
        "containers": [{
            "ports": spec.host_ports.iter().filter(|range| range.min <= range.max).map(|range| json!({"hostPort": range.max.clamp(0, 65535)})).collect::<Value>(),
            "securityContext": {
                "privileged": spec.privileged,
                "allowPrivilegeEscalation": spec.allow_privilege_escalation,
                "capabilities": {"add": added.collect::<Vec<_>>(), "drop": spec.required_drop_capabilities},
                "procMount": admits(&spec.allowed_proc_mount_types, "Unmasked").then_some("Unmasked"),
                "runAsNonRoot": spec.run_as_user.rule == Strategy::MustRunAsNonRoot || !spec.run_as_user.allows(0),
                "seccompProfile": seccomp,
                "appArmorProfile": profile(policy.apparmor.allowed.as_ref().is_none_or(|allowed| admits(allowed, "unconfined"))),
                "seLinuxOptions": selinux.map_or(json!({"type": "spc_t"}), |options| json!(options)),
            },
        }],
    }})
}

fn named(entries: &[(bool, &'static str)]) -> Vec<&'static str> {
    entries
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, name)| *name)
        .collect()
}

/// What the policy forbids and the level allows.
fn lost_limits(policy: &SecurityPolicy, level: Level) -> Vec<&'static str> {
    let spec = &policy.spec;
    let (privileged, restricted) = (level == Level::Privileged, level == Level::Restricted);
    let level_allows = |source: &str| {
        let json = json!({"spec": {"volumes": [{source: {}}]}}).to_string();
        pss::check(
            &Pod::new(&decode(&json).unwrap_or_default(), ""),
            Standard::latest(level),
        )
        .is_empty()
    };
    let lists_profiles = |allowed: &Option<Vec<String>>| {
        allowed
            .as_ref()
            .is_some_and(|allowed| !admits(allowed, "*"))
    };
    named(&[
        (privileged && !spec.privileged, "privileged"),
        (privileged && !spec.host_network, "hostNetwork"),
        (privileged && !spec.host_pid, "hostPID"),
        (privileged && !spec.host_ipc, "hostIPC"),
        (
            privileged
                && !spec
                    .host_ports
                    .iter()
                    .any(|range| range.min <= 1 && range.max >= 65535),
            "hostPorts",
        ),
        (
            SOURCES
                .iter()
                .any(|source| level_allows(source) && !admits(&spec.volumes, volume_kind(source))),
            "volumes",
        ),
        (
            privileged && !spec.allowed_host_paths.is_empty(),
            "allowedHostPaths",
        ),
        (
            !restricted && !spec.allowed_flex_volumes.is_empty(),
            "allowedFlexVolumes",
        ),
        (!spec.allowed_csi_drivers.is_empty(), "allowedCSIDrivers"),
        (
            spec.run_as_user.has_ranges()
                || !restricted && spec.run_as_user.rule == Strategy::MustRunAsNonRoot,
            "runAsUser",
        ),
        (
            spec.run_as_group
                .as_ref()
                .is_some_and(|group| group.has_ranges()),
            "runAsGroup",
        ),
        (spec.fs_group.has_ranges(), "fsGroup"),
        (spec.supplemental_groups.has_ranges(), "supplementalGroups"),
        (spec.se_linux.rule == Strategy::MustRunAs, "seLinux"),
        (spec.read_only_root_filesystem, "readOnlyRootFilesystem"),
        (
            !restricted && spec.allow_privilege_escalation == Some(false),
            "allowPrivilegeEscalation",
        ),
        (
            !admits(
                &spec.allowed_capabilities,
                if restricted { "NET_BIND_SERVICE" } else { "*" },
            ),
            "allowedCapabilities",
        ),
        (
            !restricted && !spec.required_drop_capabilities.is_empty(),
            "requiredDropCapabilities",
        ),
        (
            !spec.forbidden_sysctls.is_empty()
                || privileged && !admits(&spec.allowed_unsafe_sysctls, "*"),
            "sysctls",
        ),
        (
            privileged && !admits(&spec.allowed_proc_mount_types, "Unmasked"),
            "allowedProcMountTypes",
        ),
        (
            spec.runtime_class
                .as_ref()
                .is_some_and(|class| !admits(&class.allowed_runtime_class_names, "*")),
            "runtimeClass",
        ),
        (lists_profiles(&policy.seccomp.allowed), "seccomp profiles"),
        (
            lists_profiles(&policy.apparmor.allowed),
            "AppArmor profiles",
        ),
    ])
}

/// No level sets defaults.
fn lost_defaults(policy: &SecurityPolicy) -> Vec<&'static str> {
    let spec = &policy.spec;
    named(&[
        (spec.run_as_user.default_id().is_some(), "runAsUser"),
        (
            spec.run_as_user.rule == Strategy::MustRunAsNonRoot,
            "runAsNonRoot",
        ),
        (
            spec.run_as_group
                .as_ref()
                .is_some_and(|group| group.default_id().is_some()),
            "runAsGroup",
        ),
        (spec.fs_group.default_id().is_some(), "fsGroup"),
        (
            spec.supplemental_groups.default_id().is_some(),
            "supplementalGroups",
        ),
        (spec.se_linux.rule == Strategy::MustRunAs, "seLinuxOptions"),
        (spec.read_only_root_filesystem, "readOnlyRootFilesystem"),
        (
            spec.default_allow_privilege_escalation.is_some()
                || spec.allow_privilege_escalation == Some(false),
            "allowPrivilegeEscalation",
        ),
        (
            !spec.default_add_capabilities.is_empty()
                || !spec.required_drop_capabilities.is_empty(),
            "capabilities",
        ),
        (
            spec.runtime_class
                .as_ref()
                .is_some_and(|class| class.default_runtime_class_name.is_some()),
            "runtimeClassName",
        ),
        (policy.seccomp.default.is_some(), "seccompProfile"),
        (policy.apparmor.default.is_some(), "appArmorProfile"),
    ])
}
