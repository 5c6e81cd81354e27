//! Which standards a namespace's pods are held to, by its labels and its Policies.

use std::collections::HashSet;

use crate::model::labels::Labels;
use crate::model::pod::Pod;
use crate::model::rule::Action;
use crate::model::violation::Violation;
use crate::policy::level::{Level, Standard, Version};
use crate::policy::{Scope, Settings};

pub struct Demand {
    pub standard: Standard,
    pub action: Action,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Label(&'static str),
    Setting(&'static str),
}

macro_rules! names {
    ($mode:literal) => {
        (
            concat!("pod-security.kubernetes.io/", $mode),
            concat!("pod-security.kubernetes.io/", $mode, "-version"),
            concat!("podSecurity.", $mode),
        )
    };
}

/// Strongest first.
pub fn demands(settings: &Settings, labels: &Labels) -> Vec<Demand> {
    let configured = &settings.spec.pod_security;
    let mut demands = Vec::new();
    for (action, (label, version_label, setting), level) in [
        (Action::Enforce, names!("enforce"), configured.enforce),
        (Action::Warn, names!("warn"), configured.warn),
        (Action::Audit, names!("audit"), configured.audit),
    ] {
        // Kubernetes reads a label that it cannot parse as restricted at latest when it enforces, and else ignores it.
        let fallback = if action == Action::Enforce {
            Level::Restricted
        } else {
            Level::Privileged
        };
        let labelled = labels
            .get(label)
            .map(|name| Level::parse(name).unwrap_or(fallback));
        let labelled_version = labels
            .get(version_label)
            .map(|text| Version::parse(text).unwrap_or(Version::LATEST));
        if let Some(level) = labelled {
            let standard = Standard {
                level,
                version: labelled_version.unwrap_or(Version::LATEST),
            };
            demands.push(Demand {
                standard,
                action,
                source: Source::Label(label),
            });
        }
        let Some(level) = level else { continue };
        let built_in = settings.origin(setting).is_none();
        if !(built_in && (labelled.is_some() || crate::rules::psp::is_enforced(settings))) {
            let version = labelled_version
                .filter(|_| built_in)
                .or(configured.version)
                .unwrap_or(Version::LATEST);
            demands.push(Demand {
                standard: Standard { level, version },
                action,
                source: Source::Setting(setting),
            });
        }
    }
    demands
}

/// Reports each fault once, under the strongest demand that it breaks.
pub fn judge(pod: &Pod, scope: &Scope, found: &mut Vec<Violation>) {
    let mut seen = HashSet::new();
    for Demand {
        standard,
        action,
        source,
    } in demands(scope.settings, scope.namespace_labels)
    {
        for mut violation in super::check(pod, standard) {
            if !seen.insert((violation.rule.id, violation.path.clone())) {
                continue;
            }
            violation.at_most(action);
            violation.message += &format!(", which {standard} forbids");
            match source {
                Source::Label(label) if action == Action::Enforce => {
                    violation.binding = true;
                    violation.fix += &format!(
                        " (Kubernetes itself enforces the namespace's {label} label, so no Exception or mode overrides it)"
                    );
                }
                Source::Label(_) => {}
                Source::Setting(setting) => violation.setting = Some(setting),
            }
            found.push(violation);
        }
    }
}
