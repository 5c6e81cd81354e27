//! The built-in rules that do the jobs of common policies in Kyverno's library.

use crate::migrate::conversion::counterpart;

/// The built-in rule, the Policy setting that configures it, and the names of the policies.
#[rustfmt::skip]
const COUNTERPARTS: &[(&str, &str, &[&str])] = &[
    ("dns/ndots", "dns.ndots", &["add-ndots"]),
    ("harden", "podSecurity.harden", &["add-default-securitycontext"]),
    ("image/allowed", "images.allowed", &["restrict-image-registries"]),
    ("image/digest", "rules", &["require-image-checksum"]),
    ("image/tag", "images.deniedTags", &["disallow-latest-tag"]),
    ("metadata/annotations", "metadata.annotations", &["require-annotations"]),
    ("metadata/labels", "metadata.labels", &["require-labels"]),
    ("network/external-ips", "network.externalIPs", &["restrict-external-ips",
        "restrict-service-external-ips"]),
    ("network/host-taken", "rules", &["restrict-ingress-host", "unique-ingress-host"]),
    ("network/hosts", "network.hosts", &["disallow-empty-ingress-host",
        "restrict-ingress-wildcard"]),
    ("network/ingress-tls", "rules", &["require-ingress-https"]),
    ("network/service-type", "network.serviceTypes", &[
        "no-loadbalancer-service", "restrict-loadbalancer", "restrict-node-port",
            "restrict-nodeport",
    ]),
    ("pdb/zero-budget", "rules", &["pdb-maxunavailable", "pdb-minavailable"]),
    ("pss", "podSecurity.enforce", &[
        "disallow-capabilities", "disallow-capabilities-strict", "disallow-host-namespaces",
        "disallow-host-path", "disallow-host-ports", "disallow-host-process",
        "disallow-privilege-escalation", "disallow-privileged-containers", "disallow-proc-mount",
        "disallow-selinux", "require-run-as-non-root-user", "require-run-as-nonroot",
        "restrict-apparmor-profiles", "restrict-seccomp", "restrict-seccomp-strict",
        "restrict-sysctls", "restrict-volume-types",
    ]),
    ("pvc/allowed-classes", "storage.allowedClasses", &["restrict-storageclass"]),
    ("rbac/anonymous", "rules", &["restrict-binding-system-groups"]),
    ("rbac/cluster-admin", "rules", &["restrict-binding-clusteradmin"]),
    ("rbac/escalation", "rules", &["restrict-escalation-verbs-roles"]),
    ("rbac/wildcard", "rules", &["restrict-wildcard-resources", "restrict-wildcard-verbs"]),
    ("resources/defaults", "resources.defaults", &["add-default-resources"]),
    ("resources/required", "resources.required", &["require-pod-requests-limits",
        "require-requests-limits"]),
    ("workload/default-account", "rules", &["restrict-automount-sa-token"]),
    ("workload/probes", "workloads.probes", &["require-pod-probes", "require-probes"]),
    ("workload/read-only-root", "rules", &["require-ro-rootfs"]),
    ("workload/tolerations", "workloads.deniedTaints", &["restrict-controlplane-scheduling"]),
];

/// The comment for a policy that has the name of one in the library.
pub fn advice(policy: &str) -> Option<String> {
    let (rule, setting, _) = COUNTERPARTS.iter().find(|it| it.2.contains(&policy))?;
    Some(counterpart(rule, setting))
}
