//! The controls of two public standards, and the rules that check each control. The CIS numbers
//! come from section 5 of the benchmark, and the titles are our own wording. The NSA guide has no
//! numbers, so its sections are given names.

use crate::model::findings::{RuleRef, UNSET};
use crate::policy::level::Level::{self, Baseline, Restricted};

/// The first word of a control's id, and the edition that it stands for.
pub const EDITIONS: [(&str, &str); 2] = [
    ("CIS", "CIS Kubernetes Benchmark 1.11"),
    ("NSA", "NSA/CISA Kubernetes Hardening Guide 1.2"),
];

/// One requirement of the CIS benchmark or the NSA guide, with the rules that check it.
pub struct Control {
    pub id: &'static str,
    pub title: &'static str,
    /// The ids of the rules that check the control. Empty if no built-in rule does.
    pub rules: &'static [&'static str],
    /// The Pod Security level at which the control's `pss` rules check it completely.
    pub level: Level,
    /// Whether a violation with this value is relevant to the control. A violation that has no
    /// value is passed as `""`.
    concerns: fn(&str) -> bool,
    /// Explains what the rules cannot show about the control. Empty if there is no such limit.
    pub limit: &'static str,
}

/// Every control of both standards, including the controls that no rule checks.
#[rustfmt::skip]
pub static CONTROLS: &[Control] = &[
    control("CIS 1 to 4", "Control plane, etcd and nodes")
        .but("They are flags and files, which no API object shows."),
    control("CIS 5.1.1", "Few bindings to cluster-admin")
        .by(&["rbac/cluster-admin"]),
    control("CIS 5.1.2", "Little access to Secrets")
        .but("A person must decide who needs that permission."),
    control("CIS 5.1.3", "No wildcards in roles")
        .by(&["rbac/wildcard"]),
    control("CIS 5.1.4", "Few may create pods")
        .but("A person must decide who needs that permission."),
    control("CIS 5.1.5", "Default service accounts unused")
        .by(&["workload/default-account"]),
    control("CIS 5.1.6", "Tokens mounted only where needed")
        .by(&["workload/default-account"])
        .but("Only the token of the default ServiceAccount is checked."),
    control("CIS 5.1.7", "No use of system:masters")
        .but("Membership is in credentials, outside the cluster."),
    control("CIS 5.1.8", "Few may bind, impersonate or escalate")
        .by(&["rbac/escalation"])
        .but("Its findings include those of 5.1.10."),
    control("CIS 5.1.9", "Few may create PersistentVolumes")
        .but("A person must decide who needs that permission."),
    control("CIS 5.1.10", "Little access to nodes/proxy")
        .by(&["rbac/escalation"])
        .but("Its findings include those of 5.1.8."),
    control("CIS 5.1.11", "Few may approve certificates")
        .but("A person must decide who needs that permission."),
    control("CIS 5.1.12", "Little access to webhook configurations")
        .but("A person must decide who needs that permission."),
    control("CIS 5.1.13", "Few may create tokens")
        .but("A person must decide who needs that permission."),
    control("CIS 5.2.1", "An active policy mechanism")
        .by(&["pss/privileged"])
        .only(|_| false)
        .but("It holds only while the webhook is registered."),
    control("CIS 5.2.2", "No privileged containers")
        .by(&["pss/privileged", "psp/privileged"]),
    control("CIS 5.2.3", "No sharing of the host's processes")
        .by(&["pss/host-namespaces", "psp/host-namespaces"])
        .only(|it| it == "hostPID"),
    control("CIS 5.2.4", "No sharing of the host's IPC")
        .by(&["pss/host-namespaces", "psp/host-namespaces"])
        .only(|it| it == "hostIPC"),
    control("CIS 5.2.5", "No sharing of the host's network")
        .by(&["pss/host-namespaces", "psp/host-namespaces"])
        .only(|it| it == "hostNetwork"),
    control("CIS 5.2.6", "No privilege escalation")
        .by(&["pss/privilege-escalation", "psp/privilege-escalation"])
        .at(Restricted),
    control("CIS 5.2.7", "No root containers")
        .by(&["pss/run-as-non-root", "pss/run-as-user", "psp/run-as-user"])
        .at(Restricted),
    control("CIS 5.2.8", "No NET_RAW")
        .by(&["pss/capabilities"])
        .at(Restricted)
        .only(|it| ["NET_RAW", "ALL", UNSET].contains(&it)),
    control("CIS 5.2.9", "No added capabilities")
        .by(&["pss/capabilities", "psp/capabilities"])
        .at(Restricted)
        .only(|it| it != UNSET)
        .but("The level restricted allows NET_BIND_SERVICE."),
    control("CIS 5.2.10", "All capabilities dropped")
        .by(&["pss/capabilities"])
        .at(Restricted)
        .only(|it| it == UNSET),
    control("CIS 5.2.11", "No Windows HostProcess containers")
        .by(&["pss/host-process"]),
    control("CIS 5.2.12", "No host paths")
        .by(&["pss/host-path", "psp/host-path"]),
    control("CIS 5.2.13", "No host ports")
        .by(&["pss/host-ports", "psp/host-ports"]),
    control("CIS 5.3.1", "A network plugin with NetworkPolicies")
        .but("Only traffic can show it."),
    control("CIS 5.3.2", "NetworkPolicies in every namespace")
        .but("Admission cannot demand that an object exist."),
    control("CIS 5.4.1", "Secrets as files")
        .but("No built-in rule checks it, though a Rule can."),
    control("CIS 5.4.2", "External storage of secrets")
        .but("It lies outside the cluster."),
    control("CIS 5.5.1", "Provenance of images")
        .by(&["image/signature", "image/attestation"])
        .but("Only the images that a signer lists are verified. Use image/allowed to deny others."),
    control("CIS 5.6.1", "Namespaces as boundaries")
        .but("A person must decide how to divide the cluster."),
    control("CIS 5.6.2", "A seccomp profile")
        .by(&["pss/seccomp", "psp/seccomp"])
        .at(Restricted),
    control("CIS 5.6.3", "A security context")
        .by(&[
            "pss/privilege-escalation", "pss/run-as-non-root", "pss/capabilities", "pss/seccomp",
        ])
        .at(Restricted),
    control("CIS 5.6.4", "The namespace default unused")
        .but("No built-in rule checks it, though a Rule can."),
    control("NSA non-root", "Non-root containers")
        .by(&["pss/run-as-non-root", "pss/run-as-user", "psp/run-as-user"])
        .at(Restricted)
        .but("A rootless container engine is set on the node."),
    control("NSA immutable", "Immutable container file systems")
        .by(&["workload/read-only-root", "psp/read-only-root"]),
    control("NSA images", "Building secure container images")
        .by(&["image/allowed", "image/signature", "image/attestation"])
        .but("Images are not scanned."),
    control("NSA pod-security", "Pod security enforcement")
        .by(&[
            "pss/privileged", "pss/host-namespaces", "pss/host-path", "pss/host-ports",
            "pss/host-process", "pss/capabilities", "pss/privilege-escalation", "pss/proc-mount",
            "pss/sysctls", "psp/no-policy",
        ]),
    control("NSA tokens", "Protecting Pod service account tokens")
        .by(&["workload/default-account"])
        .but("Only the token of the default ServiceAccount is checked."),
    control("NSA hardening", "Hardening container environments")
        .by(&["pss/seccomp", "pss/apparmor", "pss/selinux"])
        .at(Restricted)
        .but("Sandboxes and hypervisors are set on the node."),
    control("NSA namespaces", "Namespaces")
        .but("A person must decide how to divide the cluster."),
    control("NSA network", "Network policies")
        .but("Admission cannot demand that an object exist."),
    control("NSA resources", "Resource policies")
        .by(&["resources/required", "resources/max"])
        .but("Quotas and limits on processes are not checked."),
    control("NSA control-plane", "Control plane, nodes and encryption")
        .but("They are flags and files, which no API object shows."),
    control("NSA secrets", "Secrets")
        .but("Their encryption is set on the API server."),
    control("NSA cloud", "Protecting sensitive cloud infrastructure")
        .but("Only traffic can show it."),
    control("NSA rbac", "Role-based access control")
        .by(&["rbac/cluster-admin", "rbac/wildcard", "rbac/escalation", "rbac/anonymous"])
        .but("Authentication is set on the API server."),
    control("NSA operations", "Audit logging and upgrades")
        .but("They are practices, which no API object shows."),
];

const fn control(id: &'static str, title: &'static str) -> Control {
    Control {
        id,
        title,
        rules: &[],
        level: Baseline,
        concerns: |_| true,
        limit: "",
    }
}

impl Control {
    const fn by(self, rules: &'static [&'static str]) -> Self {
        Self { rules, ..self }
    }

    const fn at(self, level: Level) -> Self {
        Self { level, ..self }
    }

    const fn only(self, concerns: fn(&str) -> bool) -> Self {
        Self { concerns, ..self }
    }

    const fn but(self, limit: &'static str) -> Self {
        Self { limit, ..self }
    }

    /// Whether a violation of this rule, with this value, breaks the control.
    pub fn is_broken_by(&self, rule: &RuleRef, value: Option<&str>) -> bool {
        self.rules.contains(&rule.id()) && (self.concerns)(value.unwrap_or_default())
    }
}

/// The ids of the controls that a rule helps to check.
pub fn served_by(rule: &RuleRef) -> Vec<&'static str> {
    let served = CONTROLS.iter().filter(|it| it.rules.contains(&rule.id()));
    served.map(|control| control.id).collect()
}

/// The ids of the controls that a violation of this rule, with this value, breaks.
pub fn broken_by(rule: &RuleRef, value: Option<&str>) -> Vec<&'static str> {
    let broken = CONTROLS.iter().filter(|it| it.is_broken_by(rule, value));
    broken.map(|control| control.id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::table::CATALOG;

    #[test]
    fn each_control_names_real_rules_or_says_why_it_has_none() {
        for control in CONTROLS {
            assert!(!control.rules.is_empty() || !control.limit.is_empty());
            assert!(EDITIONS.iter().any(|(it, _)| control.id.starts_with(it)));
            for id in control.rules {
                assert!(CATALOG.iter().any(|rule| rule.id() == *id), "{id}");
            }
        }
    }
}
