//! Accepts exactly the PodSecurityPolicies that Kubernetes 1.24's API server accepted.

use serde_json::Value;

use super::psp::{
    self, IdStrategy, Profiles, SecurityPolicy, SecurityPolicySpec, Strategy, admits,
    sysctl_matches,
};
use super::resource::strict;
use super::spec::require;
use crate::model::metadata::Metadata;
use crate::model::path::Path;
use crate::model::view::FieldError;
use crate::model::volume::SOURCES;
use crate::model::words::{is_dns_subdomain, listed, unknown};

type Checked = Result<(), FieldError>;

pub(super) fn parse(metadata: &Metadata, written: &Value) -> Result<SecurityPolicy, FieldError> {
    let spec: SecurityPolicySpec = strict(written)?;
    strategies(&spec)?;
    volumes(&spec)?;
    privileges(&spec)?;
    sysctls(&spec)?;
    runtime_class(&spec)?;
    Ok(SecurityPolicy {
        name: metadata.name.to_string(),
        seccomp: profiles(
            metadata,
            psp::SECCOMP_ALLOWED,
            psp::SECCOMP_DEFAULT,
            is_seccomp_profile,
        )?,
        apparmor: profiles(
            metadata,
            psp::APPARMOR_ALLOWED,
            psp::APPARMOR_DEFAULT,
            is_apparmor_profile,
        )?,
        skipped: why_skipped(&spec),
        spec,
    })
}

fn in_spec(field: &'static str) -> Path {
    Path::from("spec").join(field)
}

fn each<T>(items: &[T], field: &'static str, fault: impl Fn(&T) -> Option<String>) -> Checked {
    let found = items
        .iter()
        .enumerate()
        .find_map(|(index, item)| Some((index, fault(item)?)));
    found.map_or(Ok(()), |(index, cause)| {
        Err(FieldError::new(in_spec(field).index(index), cause))
    })
}

fn id_strategies(spec: &SecurityPolicySpec) -> impl Iterator<Item = (&'static str, &IdStrategy)> {
    let required = [
        ("runAsUser", &spec.run_as_user),
        ("fsGroup", &spec.fs_group),
        ("supplementalGroups", &spec.supplemental_groups),
    ];
    required.into_iter().chain(
        spec.run_as_group
            .iter()
            .map(|strategy| ("runAsGroup", strategy)),
    )
}

fn strategies(spec: &SecurityPolicySpec) -> Checked {
    use Strategy::*;
    let rule_among = |field, rule: Strategy, valid: &[Strategy]| {
        let cause = format!(
            "{rule:?} is not valid here; use one of {}",
            listed(valid.iter().map(|rule| format!("{rule:?}")))
        );
        require(valid.contains(&rule), in_spec(field).key("rule"), cause)
    };
    rule_among("seLinux", spec.se_linux.rule, &[MustRunAs, RunAsAny])?;
    for (field, strategy) in id_strategies(spec) {
        rule_among(
            field,
            strategy.rule,
            &[
                MustRunAs,
                if field == "runAsUser" {
                    MustRunAsNonRoot
                } else {
                    MayRunAs
                },
                RunAsAny,
            ],
        )?;
        for (index, range) in strategy.ranges.iter().enumerate() {
            let path = in_spec(field).key("ranges").index(index).key("min");
            require(
                (0..=range.max).contains(&range.min),
                path,
                format!("must be from 0 to max, which is {}", range.max),
            )?;
        }
    }
    let consistent = spec
        .run_as_group
        .as_ref()
        .is_none_or(|group| group.has_ranges() != group.ranges.is_empty());
    require(
        consistent,
        "spec.runAsGroup.ranges",
        "MustRunAs and MayRunAs need a range, and RunAsAny takes none",
    )
}

fn volumes(spec: &SecurityPolicySpec) -> Checked {
    // `image` is newer than the API, and is accepted so that a policy can allow it without `*`.
    let kinds = || SOURCES.into_iter().map(psp::volume_kind).chain(["*"]);
    each(&spec.volumes, "volumes", |kind| {
        kinds()
            .all(|known| known != kind)
            .then(|| unknown("volume kind", kind, kinds()))
    })?;
    each(&spec.allowed_host_paths, "allowedHostPaths", |path| {
        let invalid = path.path_prefix.is_empty() || has_backstep(&path.path_prefix);
        invalid.then(|| "pathPrefix must not be empty or contain \"..\"".to_owned())
    })?;
    each(&spec.allowed_flex_volumes, "allowedFlexVolumes", |flex| {
        flex.driver.is_empty().then(|| "driver is empty".to_owned())
    })?;
    each(&spec.allowed_csi_drivers, "allowedCSIDrivers", |driver| {
        let valid = driver.name.len() <= 63 && is_dns_subdomain(&driver.name.to_lowercase());
        (!valid).then(|| format!("{:?} is not a driver's name", driver.name))
    })
}

fn privileges(spec: &SecurityPolicySpec) -> Checked {
    let dropped = |name: &String| {
        spec.required_drop_capabilities
            .contains(name)
            .then(|| format!("{name:?} is also in requiredDropCapabilities"))
    };
    each(
        &spec.default_add_capabilities,
        "defaultAddCapabilities",
        dropped,
    )?;
    each(&spec.allowed_capabilities, "allowedCapabilities", dropped)?;
    let consistent =
        spec.required_drop_capabilities.is_empty() || !admits(&spec.allowed_capabilities, "*");
    require(
        consistent,
        "spec.requiredDropCapabilities",
        "must be empty when allowedCapabilities has \"*\"",
    )?;
    let consistent = (
        spec.default_allow_privilege_escalation,
        spec.allow_privilege_escalation,
    ) != (Some(true), Some(false));
    require(
        consistent,
        "spec.defaultAllowPrivilegeEscalation",
        "cannot be true when allowPrivilegeEscalation is false",
    )?;
    let mounts = ["Default", "Unmasked"];
    each(
        &spec.allowed_proc_mount_types,
        "allowedProcMountTypes",
        |kind| (!mounts.contains(&&**kind)).then(|| unknown("mount type", kind, mounts)),
    )
}

fn sysctls(spec: &SecurityPolicySpec) -> Checked {
    let malformed = |pattern: &String| {
        (!is_sysctl_pattern(pattern))
            .then(|| format!("{pattern:?} is not a sysctl's name or a prefix and \"*\""))
    };
    each(
        &spec.allowed_unsafe_sysctls,
        "allowedUnsafeSysctls",
        malformed,
    )?;
    each(&spec.forbidden_sysctls, "forbiddenSysctls", malformed)?;
    for (field, list) in [
        ("allowedUnsafeSysctls", &spec.allowed_unsafe_sysctls),
        ("forbiddenSysctls", &spec.forbidden_sysctls),
    ] {
        require(
            list.len() < 2 || !admits(list, "*"),
            in_spec(field),
            "\"*\" must be the only entry",
        )?;
    }
    each(
        &spec.allowed_unsafe_sysctls,
        "allowedUnsafeSysctls",
        |allowed| {
            let overlaps = |forbidden: &&String| {
                sysctl_matches(allowed, forbidden.trim_end_matches('*'))
                    || sysctl_matches(forbidden, allowed.trim_end_matches('*'))
            };
            spec.forbidden_sysctls
                .iter()
                .find(overlaps)
                .map(|other| format!("{allowed:?} overlaps {other:?} in forbiddenSysctls"))
        },
    )
}

fn is_sysctl_pattern(pattern: &str) -> bool {
    let is_segment = |segment: &str| {
        let allowed = segment
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        allowed
            && !segment.is_empty()
            && !segment.starts_with(['-', '_'])
            && !segment.ends_with(['-', '_'])
    };
    // A final `*` may stand wherever a letter could.
    let name = pattern
        .strip_suffix('*')
        .map_or(pattern.to_owned(), |prefix| format!("{prefix}a"));
    pattern.len() <= 253 && name.split('.').all(is_segment)
}

fn runtime_class(spec: &SecurityPolicySpec) -> Checked {
    let Some(class) = &spec.runtime_class else {
        return Ok(());
    };
    let (allowed, field) = (
        &class.allowed_runtime_class_names,
        "runtimeClass.allowedRuntimeClassNames",
    );
    each(allowed, field, |name| {
        (name != "*" && !is_dns_subdomain(name)).then(|| format!("{name:?} is not a class name"))
    })?;
    each(allowed, field, |name| {
        (allowed.iter().filter(|other| *other == name).count() > 1)
            .then(|| format!("{name:?} is listed twice"))
    })?;
    require(
        allowed.len() < 2 || !admits(allowed, "*"),
        in_spec(field),
        "\"*\" must be the only entry",
    )?;
    let Some(default) = &class.default_runtime_class_name else {
        return Ok(());
    };
    require(
        is_dns_subdomain(default),
        "spec.runtimeClass.defaultRuntimeClassName",
        format!("{default:?} is not a class name"),
    )?;
    require(
        admits(allowed, default),
        in_spec(field),
        format!("must hold the default, {default:?}"),
    )
}

fn has_backstep(path: &str) -> bool {
    path.split('/').any(|segment| segment == "..")
}

fn is_seccomp_profile(name: &str) -> bool {
    let local = name
        .strip_prefix("localhost/")
        .is_some_and(|path| !path.starts_with('/') && !has_backstep(path));
    local || matches!(name, "runtime/default" | "docker/default" | "unconfined")
}

fn is_apparmor_profile(name: &str) -> bool {
    name.starts_with("localhost/") || matches!(name, "" | "runtime/default" | "unconfined")
}

fn profiles(
    metadata: &Metadata,
    allowed_key: &'static str,
    default_key: &'static str,
    is_profile: fn(&str) -> bool,
) -> Result<Profiles, FieldError> {
    let check = |key: &'static str, name: &str| {
        let valid = is_profile(name) || (key, name) == (psp::SECCOMP_ALLOWED, "*");
        let cause = format!("{name:?} is not runtime/default, unconfined or localhost/NAME");
        require(valid, Path::from("metadata.annotations").key(key), cause).map(|()| name.to_owned())
    };
    let names = |list: &str| {
        list.split(',')
            .filter(|_| !list.is_empty())
            .map(|name| check(allowed_key, name))
            .collect()
    };
    let default = metadata
        .annotation(default_key)
        .filter(|name| !name.is_empty());
    Ok(Profiles {
        allowed: metadata.annotation(allowed_key).map(names).transpose()?,
        default: default.map(|name| check(default_key, name)).transpose()?,
    })
}

fn why_skipped(spec: &SecurityPolicySpec) -> Option<String> {
    if spec.se_linux.rule == Strategy::MustRunAs && spec.se_linux.se_linux_options.is_none() {
        return Some("spec.seLinux has the rule MustRunAs and no seLinuxOptions".to_owned());
    }
    let (field, strategy) = id_strategies(spec)
        .find(|(_, strategy)| strategy.has_ranges() && strategy.ranges.is_empty())?;
    Some(format!(
        "spec.{field} has the rule {:?} and no ranges",
        strategy.rule
    ))
}
