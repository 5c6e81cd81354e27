//! All configuration in force at one moment.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, PoisonError, RwLock};

use super::conflict::Conflict;
use super::custom::{AdmissionPolicies, CUSTOM_FAMILY, RuleIndex};
use super::exception::Exception;
use super::exception_index::ExceptionIndex;
use super::psp::SecurityPolicy;
use super::resource::{Policy, Resource};
use super::selector::ByLabel;
use super::settings::Settings;
use super::spec::PolicySpec;
use crate::model::apis;
use crate::model::findings::RuleRef;
use crate::model::kind::{Kind, Scope};
use crate::model::kind_name::KindName;
use crate::model::labels::Labels;
use crate::model::words::unknown;

/// The most combinations of Policies whose settings are cached. Tenants' labels decide which
/// Policies match, so the cache needs a bound.
const MOST_LAYERINGS: usize = 1024;

/// A warning or a condition names at most this many conflicts of one Policy.
const MOST_CONFLICTS: usize = 5;

/// The loaded Policies, Rules, Exceptions, PodSecurityPolicies and admission policies.
/// They are indexed, so that a request is matched only against those that may apply to it.
#[derive(Default)]
pub struct Config {
    /// Sorted in the order in which they are applied.
    pub(super) policies: Vec<Arc<Policy>>,
    /// Sorted by name.
    pub exceptions: Vec<Arc<Exception>>,
    /// Whether some Exception has `images`.
    pub has_exceptions_for_images: bool,
    /// In byte order of name, which is the order of preference. The policies that Kubernetes'
    /// admission plugin skipped are left out.
    pub security_policies: Vec<Arc<SecurityPolicy>>,
    pub custom_rules: RuleIndex,
    pub admission: AdmissionPolicies,
    /// The workload kinds that Policies add in `workloads.kinds`, other than built-in kinds.
    pub workload_kinds: BTreeSet<Kind>,
    /// The kinds on which some Policy requires a label or an annotation.
    labelled_kinds: BTreeSet<KindName>,
    pub(super) exception_index: ExceptionIndex,
    policy_positions: ByLabel<usize>,
    /// Caches the settings for each combination of Policies, by their positions in `policies`.
    layerings: RwLock<HashMap<Vec<usize>, Arc<Settings>>>,
}

impl Config {
    /// Sorts and indexes the resources. The result has no admission policies yet.
    pub fn new<'a>(resources: impl IntoIterator<Item = &'a Resource>) -> Self {
        let mut config = Self::default();
        let mut custom_rules = Vec::new();
        for resource in resources {
            match resource {
                Resource::Policy(policy) => config.policies.push(policy.clone()),
                Resource::Rule(custom) => custom_rules.push(custom.clone()),
                Resource::Exception(exception) => config.exceptions.push(exception.clone()),
                Resource::SecurityPolicy(policy) => config.security_policies.push(policy.clone()),
            }
        }
        config.policies.sort_by_key(|policy| policy.order());
        config
            .exceptions
            .sort_by(|left, right| left.name.cmp(&right.name));
        config
            .security_policies
            .retain(|policy| policy.skipped.is_none());
        config
            .security_policies
            .sort_by(|left, right| left.name.cmp(&right.name));
        config.custom_rules = RuleIndex::new(custom_rules);
        config.has_exceptions_for_images = config.exceptions.iter().any(|it| !it.images.is_empty());
        config.index();
        config.collect_kinds();
        config
    }

    fn index(&mut self) {
        for (position, policy) in self.policies.iter().enumerate() {
            self.policy_positions.insert(&policy.selector, position);
        }
        self.exception_index = ExceptionIndex::new(&self.exceptions);
    }

    fn collect_kinds(&mut self) {
        let specs = self.policies.iter().flat_map(|policy| &policy.spec);
        for spec in specs {
            let named = spec.workloads.kinds.items().iter();
            for kind in named.map(|named| named.to_kind()) {
                if !kind.is_built_in() {
                    self.workload_kinds.replace(kind);
                }
            }
            self.labelled_kinds.extend(spec.metadata.kinds().cloned());
        }
    }

    /// Completes a kind that is not built in with what the configuration needs to know of it: its
    /// pod template, or that it is namespaced. `None` if there is nothing to add.
    pub fn define(&self, kind: &Kind) -> Option<Kind> {
        if kind.is_built_in() {
            return None;
        }
        if let Some(named) = self.workload_kinds.get(kind) {
            return Some(kind.refined(|definition| {
                definition.scope = Scope::Namespaced;
                definition.pods = named.pods().cloned();
            }));
        }
        let is_labelled = self.labelled_kinds.iter().any(|name| name.matches(kind));
        let needs_scope = (is_labelled || self.has_expressions()) && kind.scope() == Scope::Unknown;
        let gains_scope = needs_scope && seems_namespaced(kind);
        gains_scope.then(|| kind.refined(|definition| definition.scope = Scope::Namespaced))
    }

    /// The registries that the signers of any Policy name.
    pub fn signed_registries(&self) -> BTreeSet<&str> {
        let signers = self
            .policies
            .iter()
            .flat_map(|it| &it.spec)
            .flat_map(|it| it.images.signers());
        let globs = signers.flat_map(|(_, signer)| &signer.images);
        globs.map(|it| it.registry.as_str()).collect()
    }

    /// Whether some Policy requires a label or an annotation of this kind.
    pub fn requires_metadata_of(&self, kind: &KindName) -> bool {
        self.labelled_kinds.contains(kind)
    }

    /// Whether this exact version of a Policy or Rule is part of the configuration. Always true for
    /// other resources, since the webhook's registration does not depend on them.
    pub fn holds(&self, resource: &Resource) -> bool {
        match resource {
            Resource::Policy(policy) => {
                let found = self
                    .policies
                    .binary_search_by_key(&policy.order(), |it| it.order());
                found.is_ok_and(|position| Arc::ptr_eq(&self.policies[position], policy))
            }
            Resource::Rule(custom) => {
                let found = self.custom_rules.named(custom.name());
                found.is_some_and(|it| std::ptr::eq(it, &**custom))
            }
            Resource::Exception(_) | Resource::SecurityPolicy(_) => true,
        }
    }

    /// The other Policies of the same priority that set some field differently from this one.
    pub fn conflicts_with<'a>(&'a self, policy: &'a Policy) -> Vec<Conflict<'a>> {
        let near = self.policy_positions.possibly_overlapping(&policy.selector);
        BTreeSet::from_iter(near)
            .into_iter()
            .map(|&position| &*self.policies[position])
            .filter(|other| other.name != policy.name)
            .filter_map(|other| Conflict::between(policy, other))
            .take(MOST_CONFLICTS)
            .collect()
    }

    /// One warning for each conflict between two Policies, with its fix.
    pub fn conflict_warnings(&self) -> BTreeSet<String> {
        let conflicts = self.policies.iter().flat_map(|it| self.conflicts_with(it));
        conflicts.map(|it| format!("{it}; {}", it.fix())).collect()
    }

    /// The Policies, in the order in which they are applied.
    pub fn policies(&self) -> &[Arc<Policy>] {
        &self.policies
    }

    /// How many objects of one of Plimsoll's own kinds are loaded.
    pub fn count(&self, kind: &Kind) -> usize {
        match kind {
            Kind::Policy => self.policies.len(),
            Kind::Rule => self.custom_rules.iter().count(),
            Kind::Exception => self.exceptions.len(),
            Kind::PodSecurityPolicy => self.security_policies.len(),
            _ => 0,
        }
    }

    /// Whether any Rule or admission policy is loaded.
    pub fn has_expressions(&self) -> bool {
        !self.custom_rules.is_empty() || !self.admission.bound.is_empty()
    }

    /// Whether any Rule or admission policy has mutations.
    pub fn has_mutations(&self) -> bool {
        let mut policies = self.admission.bound.iter();
        self.custom_rules.has_mutations || policies.any(|it| it.rule.rule_type().has_mutations)
    }

    /// The rule of each loaded Rule and admission policy.
    pub fn loaded_rules(&self) -> impl Iterator<Item = &RuleRef> {
        let custom = self.custom_rules.iter().map(|custom| &custom.rule);
        custom.chain(self.admission.bound.iter().map(|policy| &policy.rule))
    }

    /// The effective policy of objects that are in no namespace.
    pub fn cluster_settings(&self) -> Arc<Settings> {
        let mut matching = Vec::from_iter(self.policy_positions.near(std::iter::empty()).copied());
        matching.retain(|&position| self.policies[position].selects_all());
        self.layer(matching)
    }

    /// The effective policy of a namespace with these labels.
    pub fn settings(&self, namespace_labels: &Labels) -> Arc<Settings> {
        let mut matching: Vec<_> = self
            .policy_positions
            .near(namespace_labels.iter())
            .copied()
            .collect();
        matching.retain(|&position| self.policies[position].selector.matches(namespace_labels));
        self.layer(matching)
    }

    /// Applies the Policies at these positions on top of the built-in policy, and caches the
    /// result.
    fn layer(&self, mut matching: Vec<usize>) -> Arc<Settings> {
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

    /// The `spec` of each valid Policy, whichever namespaces it selects.
    pub fn specs(&self) -> impl Iterator<Item = &PolicySpec> {
        self.policies
            .iter()
            .filter_map(|policy| policy.spec.as_ref().ok())
    }

    /// Every namespace in which some Policy, or the built-in policy, may run the `coredns` rules.
    pub fn coredns_namespaces(&self) -> impl Iterator<Item = &str> {
        let named = self
            .specs()
            .flat_map(|spec| spec.core_dns.namespaces.items());
        named.map(String::as_str).chain(["kube-system"])
    }

    /// Whether some Policy sets `podSecurityPolicy.enabled: true`.
    pub fn enables_security_policies(&self) -> bool {
        self.specs()
            .any(|spec| spec.pod_security_policy.enabled.is_on())
    }

    /// A warning about the configuration as a whole, which no single object would get.
    pub fn warning(&self) -> Option<String> {
        let mut policies = self.policies.iter();
        let idle = policies.find_map(|policy| self.idle_family_warning(policy));
        self.security_policy_warning()
            .or(idle)
            .or_else(|| self.missing_rule_warning())
    }

    /// Warns if a Policy or Exception names a Rule that is not loaded. That is not an error,
    /// because the Rule may be applied later.
    fn missing_rule_warning(&self) -> Option<String> {
        let loaded: BTreeSet<_> = self.loaded_rules().map(RuleRef::id).collect();
        let excused = self
            .exceptions
            .iter()
            .flat_map(|it| it.rules.iter().map(String::as_str));
        let mut named = self
            .specs()
            .flat_map(|spec| spec.rules.keys())
            .chain(excused);
        let is_custom = |id: &str| id.split_once('/').is_some_and(|it| it.0 == CUSTOM_FAMILY);
        let missing = named.find(|id| is_custom(id) && !loaded.contains(id))?;
        Some(format!(
            "a Policy or Exception names the {}",
            unknown("rule", missing, loaded)
        ))
    }

    /// Warns if a Policy's `rules` name a family whose rules can only be turned on by id, and no
    /// Policy names any of those ids.
    pub fn idle_family_warning(&self, policy: &Policy) -> Option<String> {
        let is_asked_for = |family: &String| {
            let specs = self.specs().chain(&policy.spec);
            let mut names = specs.flat_map(|spec| spec.rules.keys());
            names.any(|name| name.split_once('/').is_some_and(|(own, _)| own == family))
        };
        let mut families = policy.waiting_families.iter();
        let family = families.find(|family| !is_asked_for(family))?;
        Some(format!(
            "rules.{family} in Policy {:?} switches on no rule, since each rule of that family \
             must be named by its id; plimsoll rules {family} lists them",
            policy.name
        ))
    }

    fn security_policy_warning(&self) -> Option<String> {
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

/// Guesses whether a kind is namespaced, since a file that names no namespace does not say.
fn seems_namespaced(kind: &Kind) -> bool {
    if apis::is_built_in_group(kind.group()) {
        return !apis::is_cluster_scoped(kind.name());
    }
    !kind.name().starts_with("Cluster")
}
