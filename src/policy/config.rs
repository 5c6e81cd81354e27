//! All configuration in force at one moment.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use super::exception::Exception;
use super::psp::SecurityPolicy;
use super::resource::{Policy, Resource};
use super::selector::ByLabel;
use super::settings::Settings;
use super::spec::PolicySpec;
use crate::model::labels::Labels;
use crate::model::words::unknown;

/// Tenants' labels decide which Policies match, so the number of combinations kept needs a bound.
const MOST_LAYERINGS: usize = 1024;

/// Policies, Exceptions and PodSecurityPolicies, filed so that a request meets only its own.
#[derive(Default)]
pub struct Config {
    /// In the order of layering.
    policies: Vec<Arc<Policy>>,
    /// By name.
    pub exceptions: Vec<Arc<Exception>>,
    /// In byte order of name, which is the order of preference. Without those that the plugin
    /// skipped.
    pub security_policies: Vec<Arc<SecurityPolicy>>,
    exceptions_by_namespace: HashMap<String, Vec<Arc<Exception>>>,
    other_exceptions: ByLabel<Arc<Exception>>,
    policy_positions: ByLabel<usize>,
    /// Remembers the layering of each set of Policies, by their positions.
    layerings: RwLock<HashMap<Vec<usize>, Arc<Settings>>>,
}

impl Config {
    pub fn new<'a>(resources: impl IntoIterator<Item = &'a Resource>) -> Self {
        let mut config = Self::default();
        for resource in resources {
            match resource {
                Resource::Policy(policy) => config.policies.push(policy.clone()),
                Resource::Exception(exception) => config.exceptions.push(exception.clone()),
                Resource::SecurityPolicy(policy) => config.security_policies.push(policy.clone()),
            }
        }
        config
            .policies
            .sort_by_key(|policy| (policy.priority, policy.name.clone()));
        config
            .exceptions
            .sort_by(|left, right| left.name.cmp(&right.name));
        config
            .security_policies
            .retain(|policy| policy.skipped.is_none());
        config
            .security_policies
            .sort_by(|left, right| left.name.cmp(&right.name));
        config.index();
        config
    }

    fn index(&mut self) {
        for (position, policy) in self.policies.iter().enumerate() {
            self.policy_positions.insert(&policy.selector, position);
        }
        for exception in &self.exceptions {
            if exception.namespaces.is_empty() {
                self.other_exceptions
                    .insert(&exception.namespace_selector, exception.clone());
            }
            for namespace in &exception.namespaces {
                let filed = self.exceptions_by_namespace.entry(namespace.clone());
                filed.or_default().push(exception.clone());
            }
        }
    }

    /// The effective policy of a namespace with these labels.
    pub fn settings(&self, namespace_labels: &Labels) -> Arc<Settings> {
        let mut matching: Vec<_> = self
            .policy_positions
            .near(namespace_labels)
            .copied()
            .collect();
        matching.retain(|&position| self.policies[position].selector.matches(namespace_labels));
        matching.sort_unstable();
        if let Some(settings) = self.remembered(&matching) {
            return settings;
        }
        let policies = matching.iter().map(|&position| &*self.policies[position]);
        let settings = Arc::new(Settings::layered(policies));
        self.remember(matching, settings.clone());
        settings
    }

    fn remembered(&self, matching: &[usize]) -> Option<Arc<Settings>> {
        let layerings = self
            .layerings
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        layerings.get(matching).cloned()
    }

    fn remember(&self, matching: Vec<usize>, settings: Arc<Settings>) {
        let mut layerings = self
            .layerings
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if layerings.len() >= MOST_LAYERINGS {
            layerings.clear();
        }
        layerings.insert(matching, settings);
    }

    /// The Exceptions that may apply in a namespace.
    pub(super) fn exceptions_near(
        &self,
        namespace: &str,
        labels: &Labels,
    ) -> impl Iterator<Item = &Arc<Exception>> {
        let by_name = self
            .exceptions_by_namespace
            .get(namespace)
            .into_iter()
            .flatten();
        by_name.chain(self.other_exceptions.near(labels))
    }

    /// What each valid Policy sets, wherever it applies.
    pub fn specs(&self) -> impl Iterator<Item = &PolicySpec> {
        self.policies
            .iter()
            .filter_map(|policy| policy.spec.as_ref().ok())
    }

    /// Every namespace in which some Policy, or the built-in one, may run the `coredns` rules.
    pub fn coredns_namespaces(&self) -> impl Iterator<Item = &str> {
        let named = self
            .specs()
            .flat_map(|spec| spec.core_dns.namespaces.items());
        named.map(String::as_str).chain(["kube-system"])
    }

    pub fn enables_security_policies(&self) -> bool {
        self.specs()
            .any(|spec| spec.pod_security_policy.enabled.is_on())
    }

    /// Something amiss in the whole that no single object shows.
    pub fn warning(&self) -> Option<String> {
        if self.security_policies.is_empty() {
            return None;
        }
        if !self.enables_security_policies() {
            let warning = "PodSecurityPolicies are loaded, but no Policy sets \
                           podSecurityPolicy.enabled: true, so they have no effect";
            return Some(warning.to_owned());
        }
        let loaded = || self.security_policies.iter().map(|policy| &*policy.name);
        let mut listed = self
            .specs()
            .flat_map(|spec| spec.pod_security_policy.usable.items());
        let missing = listed.find(|name| *name != "*" && loaded().all(|known| known != *name))?;
        Some(format!(
            "podSecurityPolicy.use lists the {}",
            unknown("policy", missing, loaded())
        ))
    }
}
