//! The built-in rules that replace the common templates of Gatekeeper's library.

use crate::migrate::conversion::counterpart;

/// A constraint's kind, the equivalent built-in rule, and the Policy setting that configures it.
#[rustfmt::skip]
const COUNTERPARTS: &[(&str, &str, &str)] = &[
    ("K8sAllowedRepos", "image/allowed", "images.allowed"),
    ("K8sAllowedReposv2", "image/allowed", "images.allowed"),
    ("K8sBlockLoadBalancer", "network/service-type", "network.serviceTypes"),
    ("K8sBlockNodePort", "network/service-type", "network.serviceTypes"),
    ("K8sBlockWildcardIngress", "network/hosts", "network.hosts"),
    ("K8sContainerEphemeralStorageLimit", "resources/max", "resources.max and resources.required"),
    ("K8sContainerLimits", "resources/max", "resources.max and resources.required"),
    ("K8sContainerRequests", "resources/max", "resources.max and resources.required"),
    ("K8sDisallowAnonymous", "rbac/anonymous", "rules"),
    ("K8sDisallowedRepos", "image/denied", "images.denied"),
    ("K8sDisallowedTags", "image/tag", "images.deniedTags"),
    ("K8sExternalIPs", "network/external-ips", "network.externalIPs"),
    ("K8sHttpsOnly", "network/ingress-tls", "rules"),
    ("K8sImageDigests", "image/digest", "rules"),
    ("K8sPodDisruptionBudget", "pdb/zero-budget", "rules"),
    ("K8sPSPAllowedUsers", "psp/run-as-user", "podSecurityPolicy"),
    ("K8sPSPAutomountServiceAccountTokenPod", "workload/default-account", "rules"),
    ("K8sPSPFlexVolumes", "psp/volume-drivers", "podSecurityPolicy"),
    ("K8sPSPFSGroup", "psp/fs-group", "podSecurityPolicy"),
    ("K8sPSPReadOnlyRootFilesystem", "workload/read-only-root", "rules"),
    ("K8sPSPSELinuxV2", "pss/selinux", "podSecurity.enforce"),
    ("K8sPSPVolumeTypes", "psp/volume-types", "podSecurityPolicy"),
    ("K8sRequiredAnnotations", "metadata/annotations", "metadata.annotations"),
    ("K8sRequiredLabels", "metadata/labels", "metadata.labels"),
    ("K8sRequiredProbes", "workload/probes", "workloads.probes"),
    ("K8sRequiredResources", "resources/required", "resources.required"),
    ("K8sStorageClass", "pvc/allowed-classes", "storage.allowedClasses"),
    ("K8sUniqueIngressHost", "network/host-taken", "rules"),
];

/// The comment for a constraint that has the kind of one in the library.
pub fn advice(kind: &str) -> Option<String> {
    let (rule, setting) = match COUNTERPARTS.iter().find(|(own, ..)| *own == kind) {
        Some((_, rule, setting)) => (*rule, *setting),
        None if kind.starts_with("K8sPSP") => ("pss", "podSecurity.enforce"),
        None => return None,
    };
    Some(counterpart(rule, setting))
}

#[cfg(test)]
mod tests {
    use crate::rules::table::CATALOG;

    #[test]
    fn every_counterpart_is_a_rule() {
        let ids = super::COUNTERPARTS.iter().map(|(_, id, _)| *id);
        let missing: Vec<_> = ids
            .filter(|id| CATALOG.iter().all(|it| it.id() != *id))
            .collect();
        assert_eq!(missing, [""; 0]);
    }
}
