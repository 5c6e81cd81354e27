//! The kinds that Kubernetes' own API groups serve, and the versions that have been removed.

use super::words::unknown;

/// Each API version and its kinds, from Kubernetes 1.33 to 1.37, apart from those that `REMOVED`
/// lists. Some versions are disabled by default. If several versions serve a kind, the preferred
/// version comes first.
#[rustfmt::skip]
const SERVED: &[(&str, &[&str])] = &[
    ("v1", &[
        "Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace",
        "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodTemplate",
        "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
    ]),
    ("admissionregistration.k8s.io/v1", &[
        "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
        "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
    ]),
    ("admissionregistration.k8s.io/v1beta1", &[
        "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
    ]),
    ("admissionregistration.k8s.io/v1alpha1", &[
        "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
    ]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("apps/v1", &["ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("authentication.k8s.io/v1", &["SelfSubjectReview", "TokenRequest", "TokenReview"]),
    ("authorization.k8s.io/v1", REVIEWS),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("autoscaling/v1", &["HorizontalPodAutoscaler", "Scale"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("certificates.k8s.io/v1", &[
        "CertificateSigningRequest", "ClusterTrustBundle", "PodCertificateRequest",
    ]),
    ("certificates.k8s.io/v1beta1", &["ClusterTrustBundle", "PodCertificateRequest"]),
    ("certificates.k8s.io/v1alpha1", &["PodCertificateRequest"]),
    ("coordination.k8s.io/v1", &["Lease"]),
    ("coordination.k8s.io/v1beta1", &["LeaseCandidate"]),
    ("coordination.k8s.io/v1alpha2", &["LeaseCandidate"]),
    ("discovery.k8s.io/v1", &["EndpointSlice"]),
    ("events.k8s.io/v1", &["Event"]),
    ("flowcontrol.apiserver.k8s.io/v1", FLOW_CONTROL),
    ("lifecycle.k8s.io/v1alpha1", &["Eviction", "EvictionRequest"]),
    ("networking.k8s.io/v1", &[
        "IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR",
    ]),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("policy/v1", &["Eviction", "PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", RBAC),
    ("resource.k8s.io/v1", DEVICES),
    ("resource.k8s.io/v1beta2", DEVICES),
    ("resource.k8s.io/v1beta1", DEVICES),
    ("resource.k8s.io/v1alpha3", &["DeviceTaintRule", "ResourcePoolStatusRequest"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("scheduling.k8s.io/v1beta1", &["PodGroup", "Workload"]),
    ("scheduling.k8s.io/v1alpha3", &["CompositePodGroup", "PodGroup", "Workload"]),
    ("scheduling.k8s.io/v1alpha2", &["PodGroup", "Workload"]),
    ("scheduling.k8s.io/v1alpha1", &["Workload"]),
    ("storage.k8s.io/v1", &[
        "CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment",
        "VolumeAttributesClass",
    ]),
    ("storagemigration.k8s.io/v1", &["StorageVersionMigration"]),
    ("storagemigration.k8s.io/v1beta1", &["StorageVersionMigration"]),
];

/// Each version, the release that stopped serving it, and its kinds, as
/// <https://kubernetes.io/docs/reference/using-api/deprecation-guide/> and the lifecycle marks of
/// `k8s.io/api` give them.
#[rustfmt::skip]
const REMOVED: &[(&str, &str, &[&str])] = &[
    ("certificates.k8s.io/v1alpha1", "1.37", &["ClusterTrustBundle"]),
    ("networking.k8s.io/v1beta1", "1.37", &["IPAddress", "ServiceCIDR"]),
    ("storage.k8s.io/v1beta1", "1.37", &["VolumeAttributesClass"]),
    ("storagemigration.k8s.io/v1alpha1", "1.35", &["StorageVersionMigration"]),
    ("storage.k8s.io/v1alpha1", "1.35", &["VolumeAttributesClass"]),
    ("admissionregistration.k8s.io/v1beta1", "1.34", &[
        "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    ]),
    ("authentication.k8s.io/v1beta1", "1.33", &["SelfSubjectReview"]),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "1.32", FLOW_CONTROL),
    ("flowcontrol.apiserver.k8s.io/v1beta2", "1.29", FLOW_CONTROL),
    ("storage.k8s.io/v1beta1", "1.27", &["CSIStorageCapacity"]),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "1.26", FLOW_CONTROL),
    ("autoscaling/v2beta2", "1.26", &["HorizontalPodAutoscaler"]),
    ("autoscaling/v2beta1", "1.25", &["HorizontalPodAutoscaler"]),
    ("batch/v1beta1", "1.25", &["CronJob"]),
    ("discovery.k8s.io/v1beta1", "1.25", &["EndpointSlice"]),
    ("events.k8s.io/v1beta1", "1.25", &["Event"]),
    ("node.k8s.io/v1beta1", "1.25", &["RuntimeClass"]),
    ("policy/v1beta1", "1.25", &["PodDisruptionBudget", "PodSecurityPolicy"]),
    ("admissionregistration.k8s.io/v1beta1", "1.22", &[
        "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
    ]),
    ("apiextensions.k8s.io/v1beta1", "1.22", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1beta1", "1.22", &["APIService"]),
    ("authentication.k8s.io/v1beta1", "1.22", &["TokenReview"]),
    ("authorization.k8s.io/v1beta1", "1.22", REVIEWS),
    ("certificates.k8s.io/v1beta1", "1.22", &["CertificateSigningRequest"]),
    ("coordination.k8s.io/v1beta1", "1.22", &["Lease"]),
    ("extensions/v1beta1", "1.22", &["Ingress"]),
    ("networking.k8s.io/v1beta1", "1.22", &["Ingress", "IngressClass"]),
    ("rbac.authorization.k8s.io/v1beta1", "1.22", RBAC),
    ("scheduling.k8s.io/v1beta1", "1.22", &["PriorityClass"]),
    ("storage.k8s.io/v1beta1", "1.22", &[
        "CSIDriver", "CSINode", "StorageClass", "VolumeAttachment",
    ]),
    ("apps/v1beta1", "1.16", &["Deployment", "ReplicaSet", "StatefulSet"]),
    ("apps/v1beta2", "1.16", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("extensions/v1beta1", "1.16", &[
        "DaemonSet", "Deployment", "NetworkPolicy", "PodSecurityPolicy", "ReplicaSet",
    ]),
];

/// The kinds in `SERVED` and `REMOVED` that are cluster-scoped.
#[rustfmt::skip]
const CLUSTER_SCOPED: &[&str] = &[
    "APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole",
    "ClusterRoleBinding", "ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition",
    "DeviceClass", "DeviceTaintRule", "FlowSchema", "IPAddress", "IngressClass",
    "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
    "Namespace", "Node", "PersistentVolume", "PriorityClass", "PriorityLevelConfiguration",
    "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass", "SelfSubjectAccessReview",
    "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR", "StorageClass",
    "StorageVersionMigration", "SubjectAccessReview", "TokenReview", "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment",
    "VolumeAttributesClass",
];

const DEVICES: &[&str] = &[
    "DeviceClass",
    "DeviceTaintRule",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceSlice",
];
const FLOW_CONTROL: &[&str] = &["FlowSchema", "PriorityLevelConfiguration"];
const RBAC: &[&str] = &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];
const REVIEWS: &[&str] = &[
    "LocalSubjectAccessReview",
    "SelfSubjectAccessReview",
    "SelfSubjectRulesReview",
    "SubjectAccessReview",
];

/// An `apiVersion` and one of the kinds that it serves, such as `("apps/v1", "Deployment")`.
pub type Api = (&'static str, &'static str);

/// Every kind in every version that serves it.
pub fn served() -> impl Iterator<Item = Api> {
    SERVED
        .iter()
        .flat_map(|(version, kinds)| kinds.iter().map(|kind| (*version, *kind)))
}

/// The oldest release that Plimsoll supports.
const OLDEST_RELEASE: &str = "1.30";

/// Each `apiVersion` in which some supported release serves a kind.
pub fn served_by_any_release(kind: &str) -> impl Iterator<Item = &'static str> {
    let is_recent =
        move |row: &&(&str, &str, &[&str])| row.1 > OLDEST_RELEASE && row.2.contains(&kind);
    let current = served().filter(move |it| it.1 == kind).map(|it| it.0);
    current.chain(REMOVED.iter().filter(is_recent).map(|row| row.0))
}

/// The release that stopped serving this kind in this version.
pub fn removed_in(api_version: &str, kind: &str) -> Option<&'static str> {
    let row = REMOVED
        .iter()
        .find(|(version, _, kinds)| *version == api_version && kinds.contains(&kind));
    row.map(|(_, release, _)| *release)
}

/// The preferred `apiVersion` for a kind. Versions in the same API group as the `apiVersion`
/// `written` come before those of other groups.
pub fn current_version(written: &str, kind: &str) -> Option<&'static str> {
    let versions = served().filter(|api| api.1 == kind).map(|api| api.0);
    versions.min_by_key(|version| group_of(version) != group_of(written))
}

/// Whether the group of an `apiVersion` is one of Kubernetes' own, to which no CRD adds kinds.
pub fn is_built_in(api_version: &str) -> bool {
    is_built_in_group(group_of(api_version))
}

/// Whether the group of an `apiVersion` has this kind, or once had it, in any version.
pub fn has_kind(api_version: &str, kind: &str) -> bool {
    let is_in_group = |version| group_of(version) == group_of(api_version);
    let former = REMOVED.iter().map(|(version, _, kinds)| (*version, *kinds));
    let mut rows = SERVED.iter().copied().chain(former);
    rows.any(|(version, kinds)| is_in_group(version) && kinds.contains(&kind))
}

/// Whether a kind is cluster-scoped. Only Kubernetes' own kinds are known here.
pub fn is_cluster_scoped(kind: &str) -> bool {
    CLUSTER_SCOPED.contains(&kind)
}

/// Whether a group is one of Kubernetes' own.
pub fn is_built_in_group(group: &str) -> bool {
    group == "extensions" || SERVED.iter().any(|row| group_of(row.0) == group)
}

/// The lower-case plural of a kind, formed as Kubernetes forms those of its own kinds.
pub fn plural_of(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        _ if singular == "endpoints" => singular,
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) || singular.ends_with("ch") => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}

/// The API group of an `apiVersion`. Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Describes a resource name that does not exist in some API groups. Only the resources of
/// Kubernetes' own groups are known, so a list with another group is not checked.
pub fn unknown_resource(groups: &[String], plural: &str) -> Option<String> {
    let are_known = |group: &String| is_built_in_group(group) || !group.contains(['.', '*']);
    if plural == "*" || !groups.iter().all(are_known) {
        return None;
    }
    let all: Vec<_> = served()
        .map(|(version, kind)| (group_of(version), plural_of(kind)))
        .collect();
    let mut homes = all
        .iter()
        .filter(|(_, own)| own == plural)
        .map(|(group, _)| *group);
    match homes.clone().next() {
        _ if homes.any(|group| groups.iter().any(|own| own == group)) => None,
        Some(group) => Some(format!("resource {plural} without its group, {group:?}")),
        None => Some(unknown(
            "resource",
            plural,
            all.iter().map(|(_, own)| &**own),
        )),
    }
}
