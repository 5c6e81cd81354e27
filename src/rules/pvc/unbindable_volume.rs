use super::{Case, ClaimRule};
use crate::model::kind::Kind;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::Report;
use crate::model::words::listed;
use crate::rules::frames;

pub(super) static RULE: ClaimRule = ClaimRule {
    rule: Rule {
        id: "pvc/unbindable-volume",
        built_in: Action::Warn,
        nature: Nature::Check,
        summary: "The volume that the claim names can never bind to it.",
        why: "Class, capacity, access modes and volume mode must fit, and the volume must not belong to another \
              claim. The usual cause is the cluster's default class, and the cure an empty storageClassName.",
        example: Example::new(frames::CLAIM, "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 20Gi}}\nvolumeName: archive", "accessModes: [ReadWriteOnce]\nresources: {requests: {storage: 10Gi}}\nvolumeName: archive").given("apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: archive}\nspec:\n  capacity: {storage: 10Gi}\n  accessModes: [ReadWriteOnce]\n  nfs: {server: nfs.example.com, path: /archive}"),
    },
    check,
};

fn check(case: &Case, report: &mut Report) {
    let (claim, facts) = (case.claim, case.scope.facts);
    // Binding is itself an update that sets volumeName, and must never be refused.
    let is_new =
        case.old.is_none() && claim.status.phase != "Bound" && facts.knows(Kind::PersistentVolume);
    let name = &claim.spec.volume_name;
    let Some(volume) = facts.volumes.get("", name).filter(|_| is_new) else {
        return;
    };
    let mut add = |path, fault: String, fix: String| {
        report.add(
            path,
            format!("the claim can never bind: volume {name:?} {fault}"),
            fix,
        );
    };

    let own_name = format!("{}/{}", case.scope.namespace, claim.metadata.name);
    match &volume.claim {
        Some(holder) if volume.released || **holder != own_name && !case.is_template() => {
            let state = if volume.released {
                "was released by"
            } else {
                "belongs to"
            };
            add(
                case.path("spec.volumeName"),
                format!("{state} the claim {holder}"),
                "name another volume, or clear its claimRef".into(),
            );
        }
        // The controller binds a pair that name each other without comparing them.
        Some(_) => return,
        None => {}
    }
    let class = case.class().unwrap_or_default();
    if class != &*volume.class {
        add(
            case.class_path(),
            format!("has the class {:?}, not {class:?}", volume.class),
            format!("set storageClassName: {:?}", volume.class),
        );
    }
    if let Some((size, capacity)) = claim
        .size()
        .zip(volume.capacity.as_ref())
        .filter(|(size, capacity)| size > capacity)
    {
        add(
            case.size_path(),
            format!("holds {capacity}, less than {size}"),
            format!("request at most {capacity}"),
        );
    }
    for (index, mode) in claim.spec.access_modes.iter().enumerate() {
        if volume
            .access_modes
            .iter()
            .all(|offered| **offered != **mode)
        {
            add(
                case.path("spec.accessModes").index(index),
                format!("does not offer {mode:?}"),
                format!("use one of: {}", listed(&volume.access_modes)),
            );
        }
    }
    if volume.is_block != (claim.spec.volume_mode == "Block") {
        let mode = if volume.is_block {
            "Block"
        } else {
            "Filesystem"
        };
        add(
            case.path("spec.volumeMode"),
            format!("has the mode {mode}"),
            format!("set volumeMode: {mode}"),
        );
    }
}
