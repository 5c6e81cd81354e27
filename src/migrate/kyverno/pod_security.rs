//! Converts a `podSecurity` rule to a Policy, and the controls that it excludes to Exceptions.

use serde_json::{Value, json};

use super::source::Source;
use super::workloads::AUTOGEN;
use super::{actions, classic, namespaces};
use crate::migrate::conversion::{Conversion, Origin, is_empty, items, texts};
use crate::model::kind::Kind;
use crate::model::words::unknown;

/// Where the fields of a control are.
#[derive(PartialEq)]
enum Level {
    Pod,
    Container,
    Both,
}

/// Each control, its rule, and where its fields are.
const CONTROLS: [(&str, &str, Level); 16] = [
    ("/proc Mount Type", "pss/proc-mount", Level::Container),
    ("AppArmor", "pss/apparmor", Level::Both),
    ("Capabilities", "pss/capabilities", Level::Container),
    ("Host Namespaces", "pss/host-namespaces", Level::Pod),
    ("Host Ports", "pss/host-ports", Level::Container),
    (
        "Host Probes / Lifecycle Hooks",
        "pss/host-probes",
        Level::Container,
    ),
    ("HostPath Volumes", "pss/host-path", Level::Pod),
    ("HostProcess", "pss/host-process", Level::Both),
    (
        "Privilege Escalation",
        "pss/privilege-escalation",
        Level::Container,
    ),
    ("Privileged Containers", "pss/privileged", Level::Container),
    ("Running as Non-root", "pss/run-as-non-root", Level::Both),
    ("Running as Non-root user", "pss/run-as-user", Level::Both),
    ("SELinux", "pss/selinux", Level::Both),
    ("Seccomp", "pss/seccomp", Level::Both),
    ("Sysctls", "pss/sysctls", Level::Pod),
    ("Volume Types", "pss/volume-types", Level::Pod),
];

/// Converts the rule at this index, and returns the family of the rules that do its job.
pub fn convert(
    source: &Source,
    index: usize,
    origin: &Origin,
    conversion: &mut Conversion,
) -> Option<String> {
    let rule = &source.spec()["rules"][index];
    let (validate, written) = (&rule["validate"], &rule["validate"]["podSecurity"]);
    let Some(selector) = namespaces::of_rule(source, rule) else {
        let reason = "a Policy sets a level for whole namespaces, \
            which it must name or select without wildcards; write one with podSecurity.enforce, \
            and Exceptions for the rest";
        return conversion.add(origin, Err(reason.to_owned()));
    };
    let name = classic::name(source, index);
    let mut settings =
        json!({actions::of_rule(source.spec(), validate).to_lowercase(): written["level"]});
    if written["version"].is_string() {
        settings["version"] = written["version"].clone();
    }
    let mut spec = json!({"podSecurity": settings});
    if selector != json!({}) {
        spec["namespaceSelector"] = selector.clone();
    }
    conversion
        .add_object(origin, &Kind::Policy, &name, spec)
        .then_some(())?;
    if !actions::overrides(source.spec(), rule).is_empty() {
        conversion.differ(
            origin,
            "its action is the same in all its namespaces; add a Policy for each override",
        );
    }
    let annotations = &source.whole["metadata"]["annotations"];
    if annotations[AUTOGEN].as_str().is_some_and(|it| it != "all") {
        conversion.differ(
            origin,
            "it checks every kind of workload; see podSecurity.workloads in a Policy",
        );
    }
    add_exceptions(
        &written["exclude"],
        &json!({"namespaceSelector": selector}),
        &name,
        origin,
        conversion,
    );
    Some("pss".to_owned())
}

/// Adds an Exception for each excluded control. `criteria` says which objects they are for.
pub fn add_exceptions(
    controls: &Value,
    criteria: &Value,
    name: &str,
    origin: &Origin,
    conversion: &mut Conversion,
) {
    for control in items(controls) {
        let written = control["controlName"].as_str().unwrap_or_default();
        let Some((_, id, level)) = CONTROLS.iter().find(|it| it.0 == written) else {
            conversion.differ(
                origin,
                &unknown("control", written, CONTROLS.iter().map(|it| it.0)),
            );
            continue;
        };
        let images = texts(&control["images"]);
        let has_twin = |images: Value| {
            items(controls)
                .iter()
                .any(|it| it["controlName"] == written && it["images"] == images)
        };
        let mut spec = criteria.clone();
        spec["rules"] = json!([id]);
        spec["reason"] = format!("From {}.", origin.title).into();
        match (level, &images[..]) {
            // Without images, Kyverno excludes only the fields of the pod itself.
            (Level::Container, []) | (Level::Pod, [_, ..]) => {
                conversion.differ(
                    origin,
                    &format!(
                        "{written} is not excluded, \
                    since only a control of containers has images, and it needs them"
                    ),
                );
                continue;
            }
            (Level::Both, ["*"]) if has_twin(Value::Null) => continue,
            (Level::Both, []) if !has_twin(json!(["*"])) => {
                conversion.differ(
                    origin,
                    &format!(
                        "{written} is not excluded, \
                    since an Exception would excuse the containers too"
                    ),
                );
                continue;
            }
            (Level::Both, [_, ..]) => {
                conversion.differ(
                    origin,
                    &format!(
                        "for pods with only those images, \
                    {written} is also excused in the pod's own securityContext"
                    ),
                );
                spec["images"] = images.into();
            }
            (_, []) => {}
            _ => spec["images"] = images.into(),
        }
        if !is_empty(&control["restrictedField"]) {
            let values = texts(&control["values"]);
            let has_values = ["pss/capabilities", "pss/host-ports", "pss/sysctls"].contains(id);
            if !has_values || values.is_empty() || values.concat().contains(['*', '?']) {
                conversion.differ(
                    origin,
                    &format!(
                        "{written} is not excluded, \
                    since an Exception cannot name that restrictedField"
                    ),
                );
                continue;
            }
            spec["values"] = values.into();
        }
        conversion.add_object(
            origin,
            &Kind::Exception,
            &format!("{name}-{}", &id["pss/".len()..]),
            spec,
        );
    }
}
