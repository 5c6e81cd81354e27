use super::{Control, Trial};
use crate::model::pod::Mount;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::view::{List, peek};
use crate::model::words::listed;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "psp/host-path",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A host path is outside the allowed prefixes, or is mounted writable.",
        why: "Follows allowedHostPaths. A mount must be read-only if every prefix that matches is.",
        example: Example::new(
            frames::POD,
            "volumes: [{name: host, hostPath: {path: /etc}}]",
            "volumes: [{name: host, hostPath: {path: /var/log/app}}]",
        )
        .policy(super::ENABLED)
        .given(super::open_policy!(
            "allowedHostPaths: [{pathPrefix: /var/log}]"
        )),
    },
    check,
};

fn check(trial: &mut Trial) {
    let allowed = &trial.spec.allowed_host_paths;
    for (index, volume) in trial
        .pod
        .spec
        .volumes
        .iter()
        .enumerate()
        .filter(|_| !allowed.is_empty())
    {
        let Some(path) = volume.host_path() else {
            continue;
        };
        let name = volume.name();
        let matching = || {
            allowed
                .iter()
                .filter(|entry| is_below(&path, &entry.path_prefix))
        };
        if matching().next().is_none() {
            let field = trial
                .pod
                .path("spec.volumes")
                .index(index)
                .join("hostPath.path");
            let fix = format!(
                "use a path below {}",
                listed(allowed.iter().map(|entry| &entry.path_prefix))
            );
            trial
                .fail(
                    field,
                    format!("volume {name:?} mounts the node's {path:?}"),
                    fix,
                )
                .value(&path);
        } else if matching().all(|entry| entry.read_only) {
            for container in trial.pod.containers() {
                let mounts: List<Mount> = peek(container.volume_mounts);
                if let Some(index) = mounts
                    .iter()
                    .position(|mount| mount.name == name && !mount.read_only)
                {
                    let field = container.path("volumeMounts").index(index).key("readOnly");
                    let message = format!("{container} can write to the node's {path:?}");
                    trial
                        .fail(field, message, "set readOnly: true")
                        .of(container)
                        .value(&path);
                }
            }
        }
    }
}

/// Whole segments, after dropping one trailing slash. The plugin cleaned up nothing else.
fn is_below(path: &str, prefix: &str) -> bool {
    let rest = path
        .strip_suffix('/')
        .unwrap_or(path)
        .strip_prefix(prefix.strip_suffix('/').unwrap_or(prefix));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
