//! The fields of Kubernetes' own kinds that an update cannot change.

use crate::model::apis;
use crate::model::json::Path;
use crate::model::kind::Kind;

/// For each kind: its immutable fields, and the fields below those that can change after all.
#[rustfmt::skip]
const KINDS: &[(&str, &[&str], &[&str])] = &[
    ("ClusterRoleBinding", &["roleRef"], &[]),
    ("DaemonSet", &["spec.selector"], &[]),
    ("Deployment", &["spec.selector"], &[]),
    ("IngressClass", &["spec.controller"], &[]),
    ("Job", &[
        "spec.backoffLimitPerIndex", "spec.completionMode", "spec.completions", "spec.managedBy",
        "spec.podFailurePolicy", "spec.selector", "spec.successPolicy", "spec.template",
    ], &[]),
    ("PersistentVolume", &["spec"], &[
        "spec.accessModes", "spec.capacity", "spec.claimRef", "spec.mountOptions",
        "spec.persistentVolumeReclaimPolicy", "spec.storageClassName",
        "spec.volumeAttributesClassName",
    ]),
    ("PersistentVolumeClaim", &["spec"], &[]),
    ("Pod", &["spec"], &["spec.activeDeadlineSeconds", "spec.ephemeralContainers"]),
    ("PriorityClass", &["preemptionPolicy", "value"], &[]),
    ("ReplicaSet", &["spec.selector"], &[]),
    ("RoleBinding", &["roleRef"], &[]),
    ("RuntimeClass", &["handler"], &[]),
    ("Secret", &["type"], &[]),
    ("Service", &["spec.clusterIP", "spec.loadBalancerClass"], &[]),
    ("StatefulSet", &[
        "spec.podManagementPolicy", "spec.selector", "spec.serviceName",
        "spec.volumeClaimTemplates",
    ], &[]),
    ("StorageClass", &["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"], &[]),
];

/// Whether an update cannot change the field at this path. A running pod's images and tolerations
/// count as immutable: a new image restarts its container, and a toleration can only be added. So
/// does the size of a claim, which can change only once the claim is bound.
pub fn includes(kind: &Kind, path: &Path) -> bool {
    let is_own = apis::is_built_in_group(kind.group());
    let row = KINDS.iter().find(|row| is_own && row.0 == kind.name());
    let (_, fields, exempt) = row.unwrap_or(&("", &[], &[]));
    let is_below = |field: &&'static str| path.starts_with(&Path::from(*field));
    fields.iter().chain(&["metadata.name"]).any(is_below) && !exempt.iter().any(is_below)
}

/// Whether the Deployment controller recognises its ReplicaSets by the value at this path. If that
/// value is changed, the controller creates one ReplicaSet after another.
pub fn identifies_replica_set(kind: &Kind, path: &Path) -> bool {
    let mut fields = ["spec.template", "spec.selector"]
        .into_iter()
        .map(Path::from);
    *kind == Kind::ReplicaSet && fields.any(|it| path.starts_with(&it))
}
