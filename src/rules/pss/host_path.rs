use super::Control;
use crate::model::pod::Pod;
use crate::model::rule::{Action, Example, Nature, Rule};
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
    for (index, volume) in pod.spec.volumes.iter().enumerate() {
        if let Some(path) = volume.host_path() {
            let message = format!("volume {:?} mounts the node's {path:?}", volume.name());
            let fix = "use an emptyDir or a persistentVolumeClaim";
            report.add(pod.path("spec.volumes").index(index).key("hostPath"), message, fix).value(path);
        }
    }
}
