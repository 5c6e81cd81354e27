//! All configuration in force at one moment.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use super::exception::Exception;
use super::psp::SecurityPolicy;
use super::resource::{Policy, Resource};
use super::selector::ByLabel;
use super::settings::Settings;
use crate::model::labels::Labels;

/// Tenants' labels decide which Policies match, so the number of combinations kept needs a bound.
const MOST_LAYERINGS: usize = 1024;

#[derive(Default)]
pub struct Config {
    /// In the order of layering.
    policies: Vec<Arc<Policy>>,
    /// By name.
    pub exceptions: Vec<Arc<Exception>>,
    /// In byte order of name, which is the order of preference. Without those that the plugin skipped.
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
                Resource::SecurityPolicy(policy) if policy.skipped.is_none() => {
                    config.security_policies.push(policy.clone())
                }
                Resource::SecurityPolicy(_) => {}
            }
        }
        config
            .policies
            .sort_by(|left, right| (left.priority, &left.name).cmp(&(right.priority, &right.name)));
        config
            .exceptions
            .sort_by(|left, right| left.name.cmp(&right.name));
        config
            .security_policies
            .sort_by(|left, right| left.name.cmp(&right.name));
        for (position, policy) in config.policies.iter().enumerate() {
            config.policy_positions.insert(&policy.selector, position);
        }
        for exception in &config.exceptions {
            if exception.namespaces.is_empty() {
                config
                    .other_exceptions
                    .insert(&exception.namespace_selector, exception.clone());
            }
            for namespace in &exception.namespaces {
                config
                    .exceptions_by_namespace
                    .entry(namespace.clone())
                    .or_default()
                    .push(exception.clone());
            }
        }
        config
    }

    pub fn settings(&self, namespace_labels: &Labels) -> Arc<Settings> {
        let selects = |index: &usize| self.policies[*index].selector.matches(namespace_labels);
        let mut matching: Vec<_> = self
            .policy_positions
            .near(namespace_labels)
            .copied()
            .filter(selects)
            .collect();
        matching.sort_unstable();
        if let Some(settings) = self
            .layerings
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&matching)
        {
            return settings.clone();
        }
        let settings = Arc::new(Settings::layered(
            matching.iter().map(|&index| &*self.policies[index]),
        ));
        let mut layerings = self
            .layerings
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if layerings.len() >= MOST_LAYERINGS {
            layerings.clear();
        }
        layerings.insert(matching, settings.clone());
        settings
    }

    /// The Exceptions that may apply in a namespace.
    pub(super) fn exceptions_near(
        &self,
        namespace: &str,
        labels: &Labels,
    ) -> impl Iterator<Item = &Arc<Exception>> {
        self.exceptions_by_namespace
            .get(namespace)
            .into_iter()
            .flatten()
            .chain(self.other_exceptions.near(labels))
    }

    /// Each Policy's value for one setting, by its JSON pointer within `spec`.
    fn values_of(&self, pointer: &str) -> impl Iterator<Item = &serde_json::Value> {
        self.policies
            .iter()
            .filter_map(move |policy| policy.layer.as_ref().ok()?.pointer(pointer))
    }

    /// Every namespace in which some Policy, or the built-in one, may run the `coredns` rules.
    pub fn coredns_namespaces(&self) -> impl Iterator<Item = &str> {
        let named = self
            .values_of("/coreDNS/namespaces")
            .filter_map(serde_json::Value::as_array)
            .flatten();
        named
            .filter_map(serde_json::Value::as_str)
            .chain(["kube-system"])
    }

    pub fn counts_nodes(&self) -> bool {
        self.values_of("/coreDNS/autoscaler").next().is_some()
    }

    pub fn enables_security_policies(&self) -> bool {
        self.values_of("/podSecurityPolicy/enabled")
            .any(|enabled| enabled == true)
    }

    /// Something amiss in the whole that no single object shows.
    pub fn warning(&self) -> Option<String> {
        if self.security_policies.is_empty() {
            return None;
        }
        if !self.enables_security_policies() {
            return Some("PodSecurityPolicies are loaded, but no Policy sets podSecurityPolicy.enabled: true, so they have no effect".to_owned());
        }
        let names = || self.security_policies.iter().map(|policy| &*policy.name);
        let mut listed = self
            .values_of("/podSecurityPolicy/use")
            .filter_map(serde_json::Value::as_array)
            .flatten()
            .filter_map(serde_json::Value::as_str);
        let missing = listed.find(|name| *name != "*" && names().all(|known| known != *name))?;
        Some(format!(
            "podSecurityPolicy.use lists the {}",
            crate::model::words::unknown("policy", missing, names())
        ))
    }
}
