use super::Control;
use crate::model::pod::{Mount, Pod};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::view::{List, peek};
use crate::model::violation::Report;
use crate::policy::level::Standard;
use crate::rules::frames;

pub(super) static RULE: Control = Control {
    rule: Rule {
        id: "pss/host-path",
        built_in: Action::Enforce,
        nature: Nature::CheckValues,
        summary: "A volume mounts a path of the node.",
        why: "Through the node's files a pod can read other pods' secrets or take the node over. Forbidden at \
              baseline.",
        example: Example::new(
            frames::POD,
            "volumes: [{name: logs, hostPath: {path: /var/log}}]",
            "volumes: [{name: logs, emptyDir: {}}]",
        ),
    },
    check,
};

fn check(pod: &Pod, _: Standard, report: &mut Report) {
    const FIX: &str = "use an emptyDir or a persistentVolumeClaim";
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        let Some(path) = volume.host_path() else {
            continue;
        };
        let name = volume.name();
        report
            .add(
                pod.path("spec.volumes").index(index).key("hostPath"),
                format!("volume {name:?} mounts the node's {path:?}"),
                FIX,
            )
            .value(&path);
        // A new debug container answers for its own mounts, or any image could use what was excused for another.
        for container in pod.containers().filter(|_| !pod.is_whole()) {
            if let Some(mount) = peek::<List<Mount>>(container.volume_mounts)
                .iter()
                .position(|mount| mount.name == name)
            {
                let message = format!("{container} mounts the node's {path:?}");
                report
                    .add(
                        container.path("volumeMounts").index(mount),
                        message,
                        "remove the mount",
                    )
                    .of(container)
                    .value(&path);
            }
        }
    }
}
