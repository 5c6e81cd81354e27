//! The top of a Policy's `spec`, and its small sections.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coredns::CoreDns;
use super::dns::Dns;
use super::images::Images;
use super::metadata::Metadata;
use super::network::Network;
use super::resources::Resources;
use super::storage::Storage;
use super::workloads::Workloads;
use crate::model::findings::Action;
use crate::model::json::Path;
use crate::model::words::is_dns_subdomain;
use crate::policy::catalog::{Catalog, check_rule_name};
use crate::policy::fields::{Checked, each, require};
use crate::policy::layer::{Entries, Setting, section};
use crate::policy::level::{Level, Version};
use crate::policy::selector::LabelSelector;

const LONGEST_CONTACT: usize = 500;

section! {
    /// Settings for the namespaces that this Policy selects. If several Policies select a
    /// namespace, the one with the higher priority overrides the other, field by field. At equal
    /// priority, the name that sorts later wins.
    pub struct PolicySpec {
        /// The namespaces that this Policy applies to. If this is left out, it applies to all.
        namespace_selector: Setting<LabelSelector> = "namespaceSelector",
        /// A Policy with a higher priority overrides one with a lower. Default 0.
        priority: Setting<i32> = "priority",
        /// Whom to ask about a denial. This text or link is added to the end of each denial.
        contact: Setting<String> = "contact",
        /// The strongest action that any rule may take. For example, Warn turns every denial into a
        /// warning.
        mode: Setting<Mode> = "mode",
        /// The action for each rule id or rule family. An action for an id overrides the one for
        /// its family.
        rules: Entries<Action> = "rules",
        /// The Pod Security Standards.
        #[serde(default)]
        pod_security: PodSecurity = "podSecurity",
        /// PodSecurityPolicies.
        #[serde(default)]
        pod_security_policy: PodSecurityPolicy = "podSecurityPolicy",
        /// The images of pods.
        #[serde(default)]
        images: Images = "images",
        /// Containers' requests and limits.
        #[serde(default)]
        resources: Resources = "resources",
        /// Required labels and annotations.
        #[serde(default)]
        metadata: Metadata = "metadata",
        /// Probes, tolerations and PriorityClasses of pods, and custom workload kinds.
        #[serde(default)]
        workloads: Workloads = "workloads",
        /// Services, Ingresses and the routes of Gateway API.
        #[serde(default)]
        network: Network = "network",
        /// PodDisruptionBudgets.
        #[serde(default)]
        disruption_budgets: DisruptionBudgets = "disruptionBudgets",
        /// PersistentVolumeClaims.
        #[serde(default)]
        storage: Storage = "storage",
        /// Pods' resolver settings.
        #[serde(default)]
        dns: Dns = "dns",
        /// The DNS server.
        #[serde(default)]
        core_dns: CoreDns = "coreDNS",
    }

    pub struct PodSecurity {
        /// The level that pods must meet. Built in: baseline.
        enforce: Setting<Level> = "enforce",
        /// Pods that violate this level get a warning.
        warn: Setting<Level> = "warn",
        /// Violations of this level are recorded, but not shown to the user.
        audit: Setting<Level> = "audit",
        /// The version of those levels: latest, or a release such as v1.34.
        version: Setting<Version> = "version",
        /// If true, new pods get defaults for the unset fields that the restricted level requires.
        harden: Setting<bool> = "harden",
        /// The strongest action for a workload whose pods would be denied. Use Warn if another
        /// mutating webhook corrects the pods.
        workloads: Setting<Action> = "workloads",
    }

    pub struct PodSecurityPolicy {
        /// If true, pods are checked against PodSecurityPolicies. Built in: false.
        enabled: Setting<bool> = "enabled",
        /// The PodSecurityPolicies that every pod may use without an RBAC grant. "*" stands for
        /// all.
        usable: Setting<Vec<String>> = "use",
    }

    pub struct DisruptionBudgets {
        /// The default for this field on new PodDisruptionBudgets. Built in: none.
        unhealthy_pod_eviction_policy: Setting<UnhealthyPolicy> = "unhealthyPodEvictionPolicy",
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum Mode {
    Enforce,
    Warn,
    Audit,
}

impl From<Mode> for Action {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Enforce => Action::Enforce,
            Mode::Warn => Action::Warn,
            Mode::Audit => Action::Audit,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum UnhealthyPolicy {
    AlwaysAllow,
    IfHealthyBudget,
}

impl PolicySpec {
    /// The built-in policy, on top of which every Policy is applied.
    pub(in crate::policy) fn built_in() -> Self {
        Self {
            mode: Setting::new(Mode::Enforce),
            pod_security: PodSecurity {
                enforce: Setting::new(Level::Baseline),
                version: Setting::new(Version::LATEST),
                harden: Setting::new(false),
                workloads: Setting::new(Action::Enforce),
                ..PodSecurity::default()
            },
            pod_security_policy: PodSecurityPolicy {
                enabled: Setting::new(false),
                ..PodSecurityPolicy::default()
            },
            storage: Storage::built_in(),
            dns: Dns::built_in(),
            core_dns: CoreDns::built_in(),
            ..Self::default()
        }
    }

    /// Validates every section of one Policy.
    pub(in crate::policy) fn validate(&self, catalog: Catalog) -> Checked {
        for name in self.rules.keys() {
            check_rule_name(name, catalog, Path::from("spec.rules").key(name.to_owned()))?;
        }
        let contact = self.contact.get().map_or(0, |it| it.chars().count());
        let cause = format!("is longer than {LONGEST_CONTACT} characters");
        require(contact <= LONGEST_CONTACT, "spec.contact", cause)?;
        let usable = self.pod_security_policy.usable.items();
        each(usable, "spec.podSecurityPolicy.use", |name| {
            let is_valid = name == "*" || is_dns_subdomain(name);
            (!is_valid).then(|| format!("{name:?} is neither a policy's name nor \"*\""))
        })?;
        self.images.validate()?;
        self.resources.validate()?;
        self.metadata.validate()?;
        self.workloads.validate()?;
        self.storage.validate()?;
        self.core_dns.validate()?;
        self.dns.validate()
    }
}
