use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(in crate::rules) static RULE: Control = Control {
    rule: Rule {
        id: "pss/capabilities",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A container adds a Linux capability beyond its level, or does not drop all.",
        why: "Baseline allows adding only the container runtime's defaults, without NET_RAW. From v1.22, \
              restricted requires dropping ALL and allows adding only NET_BIND_SERVICE.",
        example: Example::new(
            frames::CONTAINER,
            "securityContext: {capabilities: {add: [SYS_ADMIN]}}",
            "securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}",
        ),
    },
    check,
};

const BASELINE: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

fn check(pod: &Pod, standard: Standard, report: &mut Report) {
    let restricted = standard.restricted_since(22);
    if restricted && super::spares_windows(pod, standard) {
        return;
    }
    let allowed: &[&str] = if restricted {
        &["NET_BIND_SERVICE"]
    } else {
        &BASELINE
    };
    for container in pod.containers() {
        let capabilities = &container.security.capabilities;
        for (index, name) in capabilities
            .add
            .iter()
            .enumerate()
            .filter(|(_, name)| !allowed.contains(&&***name))
        {
            let path = container
                .path("securityContext.capabilities.add")
                .index(index);
            let message = format!("{container} adds the capability {name:?}");
            report
                .add(path, message, "remove it from capabilities.add")
                .of(container)
                .value(name);
        }
        if restricted && !capabilities.drop.has("ALL") {
            let path = container.path("securityContext.capabilities.drop");
            let message = format!("{container} does not drop all capabilities");
            report
                .add(
                    path,
                    message,
                    "set securityContext.capabilities.drop: [ALL]",
                )
                .of(container);
        }
    }
}
