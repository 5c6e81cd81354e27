//! What the Policies and Rules in force need beyond the chart's fixed webhooks and watches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::activation::{FailureMode, MatchedOperation, OptInRule, ResourceMatch};
use super::check::{Logic, NamespaceFilter};
use super::custom::resources::{self, Named};
use super::table;
use crate::model::facts::{LookupSource, Registration, Registrations, SentResource};
use crate::model::findings::{Action, RuleRef};
use crate::model::kind::{Kind, Scope};
use crate::model::kind_name::KindName;
use crate::policy::{Config, PossibleSettings};

/// The kinds that are never sent to Plimsoll. Either the control plane must write them in order to
/// start, or the API server sends them to no webhook at all.
#[rustfmt::skip]
pub const NEVER_SENT: [&str; 24] = [
    "APIService", "Binding", "CSINode", "CertificateSigningRequest", "Event", "FlowSchema",
    "IPAddress", "Lease", "LeaseCandidate", "LocalSubjectAccessReview", "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Node",
    "PriorityLevelConfiguration", "SelfSubjectAccessReview", "SelfSubjectReview",
    "SelfSubjectRulesReview", "ServiceCIDR", "SubjectAccessReview", "TokenReview",
    "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

/// The requests that the webhook must receive and the kinds that it must watch, in addition to the
/// chart's fixed ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WebhookRequirements {
    /// Each of these operations goes to the webhook that has its failure mode.
    pub writes: BTreeSet<RequiredOperation>,
    /// The kinds whose records some rule reads.
    pub reads: BTreeSet<KindName>,
    /// The objects that some Rule looks up.
    pub lookups: BTreeSet<LookupSource>,
}

/// One operation on one kind that the webhook must receive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequiredOperation {
    pub kind: KindName,
    /// The API versions that a Rule lists, or only `*`. Empty for a built-in rule.
    pub versions: Vec<String>,
    pub write: MatchedOperation,
    pub failure_mode: FailureMode,
    /// Whether it is the mutating webhook that must receive it.
    pub is_mutation: bool,
}

impl WebhookRequirements {
    /// Collects what a configuration's opt-in rules, Rules, ValidatingAdmissionPolicies and
    /// workload kinds require.
    pub fn of(config: &Config) -> Self {
        let possible_settings = PossibleSettings::of(config);
        let mut requirements = Self::default();
        for check in table::checks(config) {
            match check.logic {
                Logic::Pod(..) | Logic::Object(..) => {
                    for opt_in in check.opt_in_rules {
                        requirements.add_rule(opt_in, &possible_settings);
                    }
                }
                Logic::Rule(custom) => {
                    let action = possible_settings.strongest_action(&custom.rule, |_| true);
                    if action != Action::Skip {
                        if custom.validates() {
                            requirements.add_named(resources::needed_by(custom), action);
                        }
                        requirements.add_mutated(resources::mutated_by(custom), action);
                        (requirements.lookups)
                            .extend(custom.lookups.iter().map(|it| it.source.clone()));
                    }
                }
                Logic::AdmissionPolicy(policy) => {
                    requirements.add_named(resources::named_by(&policy.constraints), Action::Audit);
                }
            }
        }
        for kind in &config.workload_kinds {
            requirements.want(kind.into(), MatchedOperation::Any, FailureMode::Open);
            if kind.has_scale() {
                requirements.reads.insert(kind.into());
            }
        }
        requirements.drop_repeats();
        requirements
    }

    /// The kinds that must be looked up in the cluster's API discovery: kinds that are not built
    /// into Plimsoll, add-on kinds for which a Rule lists API versions, and those of lookups.
    pub fn kinds_to_discover(&self) -> Vec<KindName> {
        let is_unknown = |name: &KindName| name.built_in().is_none();
        let checked = self.writes.iter().filter(|wanted| {
            let is_add_on = wanted.kind.built_in().is_some_and(Kind::is_add_on);
            is_unknown(&wanted.kind) || is_add_on && !wanted.versions.is_empty()
        });
        let read = self.reads.iter().filter(|name| is_unknown(name));
        let named = checked.map(|it| &it.kind).chain(read).cloned();
        let looked_up = self.lookups.iter().map(LookupSource::kind_name);
        Vec::from_iter(BTreeSet::from_iter(named.chain(looked_up)))
    }

    /// The API versions in which a kind is to be sent. `served` lists the versions that the cluster
    /// serves. Empty if no Rule names the kind.
    ///
    /// The API server sends an object once to each webhook, and converts it only if its version is
    /// not listed. So the result holds the versions that all Rules accept, or else the versions of
    /// the first enforced Rule.
    pub fn versions_of(&self, kind: &Kind, served: &[String]) -> Vec<String> {
        let naming = self.writes.iter().filter(|it| it.kind.matches(kind));
        let mut naming = Vec::from_iter(naming.filter(|it| !it.versions.is_empty()));
        naming.sort_by_key(|wanted| Reverse(wanted.failure_mode));
        let has_served = |versions: &[String]| versions.iter().any(|it| served.contains(it));
        let lists = naming.iter().map(|wanted| &wanted.versions);
        let mut specific = lists.clone().filter(|versions| has_served(versions));

        let Some(first) = specific.next() else {
            let wildcard = lists.clone().find(|versions| **versions == ["*"]);
            return wildcard
                .or(lists.clone().next())
                .cloned()
                .unwrap_or_default();
        };
        specific.fold(first.clone(), |chosen, versions| {
            let mut common = chosen.clone();
            common.retain(|version| versions.contains(version));
            if has_served(&common) { common } else { chosen }
        })
    }

    /// Whether objects of this kind go to the webhook that fails closed.
    pub fn fails_closed_for(&self, kind: &Kind) -> bool {
        let mut guarded = self
            .writes
            .iter()
            .filter(|it| it.failure_mode == FailureMode::Closed && !it.is_mutation);
        guarded.any(|wanted| wanted.kind.matches(kind))
    }

    /// Explains which required requests will not reach the webhook, with one sentence for each
    /// cause. `registrations` is `None` if it is not known how the webhook is registered.
    pub fn shortfalls(&self, registrations: Option<&Registrations>) -> Vec<String> {
        let mut by_cause: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for wanted in &self.writes {
            if let Some(cause) = wanted.obstacle(registrations) {
                by_cause.entry(cause).or_default().insert(wanted.describe());
            }
        }
        let sentence = |(cause, writes): (String, BTreeSet<String>)| {
            let writes = Vec::from_iter(writes).join(", ");
            format!("the webhook does not receive {writes}: {cause}")
        };
        by_cause.into_iter().map(sentence).collect()
    }

    fn add_rule(&mut self, opt_in: &OptInRule, possible_settings: &PossibleSettings) {
        let OptInRule { rule, activation } = *opt_in;
        let rule = RuleRef::from(rule);
        let action = possible_settings.strongest_action(&rule, activation.is_set);
        if action == Action::Skip {
            return;
        }
        self.reads
            .extend(activation.reads.iter().map(KindName::from));
        match activation.resources {
            ResourceMatch::Pods => {}
            ResourceMatch::PodsAnd(write) if rule.rule_type().is_mutating => {
                let (kind, versions) = ((&Kind::Pod).into(), Vec::new());
                self.add_mutated(
                    vec![Named {
                        kind,
                        versions,
                        write,
                    }],
                    action,
                );
            }
            ResourceMatch::PodsAnd(write) => {
                let failure_mode = activation.failure_mode_for(&Kind::Pod, action);
                self.want((&Kind::Pod).into(), write, failure_mode);
            }
            ResourceMatch::Kinds(kinds) => {
                let is_off_in_cluster =
                    possible_settings.action_in_cluster(&rule, activation.is_set) == Action::Skip;
                let is_seen = |kind: &&Kind| kind.scope() != Scope::Cluster || !is_off_in_cluster;
                for kind in kinds.iter().filter(is_seen) {
                    self.want(
                        kind.into(),
                        MatchedOperation::Any,
                        activation.failure_mode_for(kind, action),
                    );
                }
            }
            ResourceMatch::KindsOf(keys_of) => {
                let keys = possible_settings
                    .specs()
                    .flat_map(|spec| keys_of(spec).iter());
                for name in keys.flat_map(|(_, key)| key.kinds.items()) {
                    self.want(
                        (**name).clone(),
                        write_beyond_fixed(name),
                        FailureMode::Open,
                    );
                }
            }
        }
    }

    fn add_named(&mut self, all: Vec<Named>, action: Action) {
        self.writes
            .extend(all.into_iter().map(|it| RequiredOperation::of(it, action)));
    }

    fn add_mutated(&mut self, all: Vec<Named>, action: Action) {
        // Only a mutation that is made has anything to restore in a running pod.
        let needed = all
            .into_iter()
            .filter(|it| it.write != MatchedOperation::PodSpec || action == Action::Enforce);
        let required = |named| RequiredOperation {
            is_mutation: true,
            ..RequiredOperation::of(named, action)
        };
        self.writes.extend(needed.map(required));
    }

    fn want(&mut self, kind: KindName, write: MatchedOperation, failure_mode: FailureMode) {
        self.writes.insert(RequiredOperation {
            kind,
            versions: Vec::new(),
            write,
            failure_mode,
            is_mutation: false,
        });
    }

    /// Each call of a webhook runs every rule. So if all writes of a kind go to the fail-closed
    /// webhook, this removes the same requirement from the fail-open webhook.
    fn drop_repeats(&mut self) {
        let all = self.writes.clone();
        self.writes.retain(|wanted| {
            let stricter = RequiredOperation {
                failure_mode: FailureMode::Closed,
                ..wanted.clone()
            };
            let is_whole = wanted.is_mutation || wanted.write == MatchedOperation::Any;
            *wanted == stricter || !is_whole || !all.contains(&stricter)
        });
    }
}

/// The operation to add so that the webhook sees a kind's labels and annotations. The fixed
/// webhooks receive every new object of their kinds, but not updates of its labels.
fn write_beyond_fixed(name: &KindName) -> MatchedOperation {
    match name.built_in().and_then(table::namespace_filter_of) {
        Some(NamespaceFilter::AllButExcluded | NamespaceFilter::All) => MatchedOperation::Update,
        Some(NamespaceFilter::CoreDnsNamespaces) | None => MatchedOperation::Any,
    }
}

impl RequiredOperation {
    /// The requirement for a write that a Rule matches. The Rule's action decides the failure mode.
    pub fn of(named: Named, action: Action) -> Self {
        let Named {
            kind,
            versions,
            write,
        } = named;
        let failure_mode = match action {
            Action::Enforce if resources::may_fail_closed(&kind) => FailureMode::Closed,
            _ => FailureMode::Open,
        };
        Self {
            kind,
            versions,
            write,
            failure_mode,
            is_mutation: false,
        }
    }

    /// Why these writes do not reach the webhook, if they do not.
    pub fn obstacle(&self, registrations: Option<&Registrations>) -> Option<String> {
        let is_own = |name: &str| self.kind.is_of_kubernetes() && self.kind.kind == name;
        if NEVER_SENT.into_iter().any(is_own) {
            return Some("the control plane depends on that kind, so only audit checks it".into());
        }
        if self.kind.is_wildcard() && (self.kind.group.is_none() || self.kind.is_of_kubernetes()) {
            return Some(
                "* works only for an API group of custom resources, so list the resources by name"
                    .into(),
            );
        }
        let Registrations {
            validating,
            mutating,
            are_pods_patched,
        } = registrations?;
        if self.is_mutation && is_own("Pod") && !are_pods_patched {
            return Some("to mutate pods, set the chart's webhook.mutatePods".to_owned());
        }
        match if self.is_mutation {
            mutating
        } else {
            validating
        } {
            _ if self.has_fixed_webhook() => None,
            // A Rule for new pods does its job without the updates of running pods.
            _ if self.write == MatchedOperation::PodSpec && !self.versions.is_empty() => None,
            Registration::Managed { allows_secrets } => (is_own("Secret") && !allows_secrets)
                .then(|| "set the chart's webhook.allowSecrets".to_owned()),
            Registration::Static(sent) => self.gap_in(sent).map(str::to_owned),
            Registration::Unwritable(cause) => Some(cause.clone()),
        }
    }

    /// Whether one of the chart's fixed webhooks receives all of these writes for mutation.
    pub fn has_fixed_webhook(&self) -> bool {
        use MatchedOperation::{Create, Subresource};
        let write = (self.kind.built_in(), self.write);
        self.is_mutation
            && matches!(
                write,
                (Some(Kind::Pod), Create | Subresource(_))
                    | (Some(Kind::PersistentVolumeClaim), Create)
            )
    }

    /// What the chart's `webhook.extraRules` lack for these writes, if anything.
    fn gap_in(&self, sent: &[SentResource]) -> Option<&'static str> {
        // Plimsoll converts between the versions of Kubernetes' own kinds.
        let is_converted = self.kind.built_in().is_some_and(Kind::is_of_kubernetes);
        let delivering = sent.iter().filter(|it| {
            it.is_of(&self.kind, self.subresource())
                && (is_converted || it.has_version_among(&self.versions))
                && (!it.is_for_tolerations || self.write == MatchedOperation::Tolerations)
        });
        let covers = |must_fail_closed: bool| {
            self.operations().iter().all(|operation| {
                let mut rules = delivering.clone().filter(|it| it.has_operation(operation));
                rules.any(|it| it.fails_closed || !must_fail_closed)
            })
        };
        if !covers(false) {
            return Some(match self.is_mutation {
                true => "add that to the chart's webhook.extraRules, with mutate: true",
                false => "add that to the chart's webhook.extraRules",
            });
        }
        (!covers(self.failure_mode == FailureMode::Closed)).then_some(
            "it would be admitted while Plimsoll is down, so set failClosed: true for it in the \
             chart's webhook.extraRules",
        )
    }

    /// The operations of a webhook rule for these writes.
    pub fn operations(&self) -> &'static [&'static str] {
        match self.write {
            MatchedOperation::Any => &["CREATE", "UPDATE"],
            MatchedOperation::Create => &["CREATE"],
            MatchedOperation::Delete => &["DELETE"],
            MatchedOperation::Update
            | MatchedOperation::Tolerations
            | MatchedOperation::PodSpec
            | MatchedOperation::Subresource(_) => &["UPDATE"],
            MatchedOperation::Connection(_) => &["CONNECT"],
        }
    }

    /// The subresource that these writes go to. Empty for the object itself.
    pub fn subresource(&self) -> &'static str {
        match self.write {
            MatchedOperation::Subresource(subresource)
            | MatchedOperation::Connection(subresource) => subresource,
            MatchedOperation::Any
            | MatchedOperation::Create
            | MatchedOperation::Update
            | MatchedOperation::Delete
            | MatchedOperation::Tolerations
            | MatchedOperation::PodSpec => "",
        }
    }

    fn describe(&self) -> String {
        match (self.write, self.kind.built_in()) {
            (MatchedOperation::PodSpec, _) if self.versions.is_empty() => {
                "the writes of pods that image/pin must patch".to_owned()
            }
            (MatchedOperation::Any | MatchedOperation::Create | MatchedOperation::PodSpec, _) => {
                format!("{} objects", self.kind)
            }
            (MatchedOperation::Update | MatchedOperation::Tolerations, _) => {
                format!("all updates of {} objects", self.kind)
            }
            (MatchedOperation::Delete, _) => format!("deletions of {} objects", self.kind),
            (_, Some(kind)) => format!("{}/{}", kind.plural(), self.subresource()),
            (_, None) => format!("the {} of {} objects", self.subresource(), self.kind),
        }
    }
}
