//! What the Policies and Rules in force need beyond the fixed entries and watches.

use std::collections::{BTreeMap, BTreeSet};

use super::custom::resources::{self, Named};
use super::family::Reach;
use super::table::{self, OPTIONAL, OptionalRule};
use super::terms::{Sees, Stake, Write};
use crate::model::facts::Registration;
use crate::model::findings::{Action, RuleRef};
use crate::model::kind::{Kind, Scope};
use crate::model::kind_name::KindName;
use crate::policy::custom::Constraints;
use crate::policy::{Config, Prospects};

/// The control plane writes these in order to start, or sends them to no webhook at all.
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    /// The writes to be sent, each to the entry of its stake.
    pub writes: BTreeSet<Wanted>,
    /// The kinds whose records some rule reads.
    pub reads: BTreeSet<KindName>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wanted {
    pub kind: KindName,
    /// `None` takes the version that the cluster prefers.
    pub version: Option<String>,
    pub write: Write,
    pub stake: Stake,
}

impl Demand {
    pub fn of(config: &Config) -> Self {
        let prospects = Prospects::of(config);
        let mut demand = Self::default();
        for optional in OPTIONAL.iter() {
            demand.add_rule(optional, &prospects);
        }
        for kind in &config.workload_kinds {
            demand.want(kind.into(), Write::Any, Stake::Advice);
            if kind.has_scale() {
                demand.reads.insert(kind.into());
            }
        }
        for custom in config.custom_rules.iter() {
            match prospects.strongest_action(&custom.rule, |_| true) {
                Action::Skip => {}
                action => demand.add_constraints(&custom.constraints, action),
            }
        }
        for policy in &config.admission.bound {
            demand.add_constraints(&policy.constraints, Action::Audit);
        }
        demand.drop_repeats();
        demand
    }

    /// Every kind that is judged or read.
    pub fn kinds(&self) -> Vec<&KindName> {
        let judged = self.writes.iter().map(|wanted| &wanted.kind);
        Vec::from_iter(judged.chain(&self.reads).collect::<BTreeSet<_>>())
    }

    /// Whether objects of this kind go to the entry that fails closed.
    pub fn guards(&self, kind: &Kind) -> bool {
        let mut guarded = self.writes.iter().filter(|it| it.stake == Stake::Security);
        guarded.any(|wanted| wanted.kind.matches(kind))
    }

    /// Why some of these writes go unjudged at admission. `None` is a registration not known.
    pub fn shortfalls(&self, registration: Option<&Registration>) -> Vec<String> {
        let mut by_cause: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for wanted in &self.writes {
            if let Some(cause) = wanted.obstacle(registration) {
                by_cause.entry(cause).or_default().insert(wanted.describe());
            }
        }
        let sentence = |(cause, writes): (String, BTreeSet<String>)| {
            let writes = Vec::from_iter(writes).join(", ");
            format!("the webhook is not sent {writes}: {cause}")
        };
        by_cause.into_iter().map(sentence).collect()
    }

    fn add_rule(&mut self, optional: &OptionalRule, prospects: &Prospects) {
        let OptionalRule { rule, terms, .. } = *optional;
        let rule = RuleRef::from(rule);
        let action = prospects.strongest_action(&rule, terms.is_set);
        if action == Action::Skip {
            return;
        }
        self.reads.extend(terms.reads.iter().map(KindName::from));
        match terms.sees {
            Sees::Pods => {}
            Sees::PodsAnd(write) => {
                let stake = terms.stake_for(&Kind::Pod, action);
                self.want((&Kind::Pod).into(), write, stake);
            }
            Sees::Kinds(kinds) => {
                let is_off_in_cluster =
                    prospects.action_in_cluster(&rule, terms.is_set) == Action::Skip;
                let is_seen = |kind: &&Kind| kind.scope() != Scope::Cluster || !is_off_in_cluster;
                for kind in kinds.iter().filter(is_seen) {
                    self.want(kind.into(), Write::Any, terms.stake_for(kind, action));
                }
            }
            Sees::KindsOf(keys_of) => {
                let keys = prospects.specs().flat_map(|spec| keys_of(spec).iter());
                for name in keys.flat_map(|(_, key)| key.kinds.items()) {
                    self.want((**name).clone(), write_beyond_fixed(name), Stake::Advice);
                }
            }
        }
    }

    fn add_constraints(&mut self, constraints: &Constraints, action: Action) {
        for Named {
            kind,
            version,
            write,
        } in resources::named_by(constraints)
        {
            let stake = match action {
                Action::Enforce if resources::may_fail_closed(&kind, write) => Stake::Security,
                _ => Stake::Advice,
            };
            self.writes.insert(Wanted {
                kind,
                version,
                write,
                stake,
            });
        }
    }

    fn want(&mut self, kind: KindName, write: Write, stake: Stake) {
        self.writes.insert(Wanted {
            kind,
            version: None,
            write,
            stake,
        });
    }

    /// Each call runs every rule, so a kind that is sent whole needs only its stricter entry.
    fn drop_repeats(&mut self) {
        let all = self.writes.clone();
        self.writes.retain(|wanted| {
            let stricter = Wanted {
                stake: Stake::Security,
                ..wanted.clone()
            };
            *wanted == stricter || wanted.write != Write::Any || !all.contains(&stricter)
        });
    }
}

/// The fixed entries send every new object of their kinds, but no change of its labels.
fn write_beyond_fixed(name: &KindName) -> Write {
    match name.built_in().and_then(table::reach_of) {
        Some(Reach::AllButExcluded) => Write::Update,
        Some(Reach::CoreDnsNamespaces) | None => Write::Any,
    }
}

impl Wanted {
    /// Why these writes do not reach the webhook, if they do not.
    pub fn obstacle(&self, registration: Option<&Registration>) -> Option<String> {
        let is_own = |name: &str| self.kind.is_of_kubernetes() && self.kind.kind == name;
        if NEVER_SENT.into_iter().any(is_own) {
            return Some("the control plane depends on that kind, so only audit judges it".into());
        }
        if self.kind.is_wildcard() && (self.kind.group.is_none() || self.kind.is_of_kubernetes()) {
            return Some("* is never sent, but for a group of custom resources; name them".into());
        }
        match registration? {
            Registration::Filled { allows_secrets } => (is_own("Secret") && !allows_secrets)
                .then(|| "set the chart's webhook.allowSecrets".to_owned()),
            Registration::Listed(sent) => {
                let is_sent = sent
                    .iter()
                    .any(|it| it.is_of(&self.kind, self.subresource()));
                (!is_sent).then(|| "add that to the chart's webhook.extraRules".to_owned())
            }
            Registration::Stuck(cause) => Some(cause.clone()),
        }
    }

    /// Empty for the object itself.
    pub fn subresource(&self) -> &'static str {
        match self.write {
            Write::Resize => "resize",
            Write::Connection(subresource) => subresource,
            Write::Any | Write::Create | Write::Update => "",
        }
    }

    fn describe(&self) -> String {
        match self.write {
            Write::Any | Write::Create => format!("{} objects", self.kind),
            Write::Update => format!("all updates of {} objects", self.kind),
            Write::Resize | Write::Connection(_) => format!("pods/{}", self.subresource()),
        }
    }
}
