//! Which workloads would block a node drain today: by the rules' arithmetic, and by budgets' present status.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::cluster::RawObject;
use crate::engine::Outcome;
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::metadata::Owner;
use crate::model::view::decode;
use crate::model::workload::WorkloadObject;
use crate::report::Blocker;
use crate::rules::pdb::World;

const BLOCKING_RULES: [&str; 3] = ["pdb/no-disruptions", "pdb/overlap", "pdb/unscalable-owner"];

#[derive(Default)]
pub(super) struct Drains {
    /// Budgets that allow no disruption now, by namespace and name, and whether they have the healthy pods they ask for.
    exhausted: BTreeMap<(String, String), bool>,
    reasons: BTreeMap<(String, Owner), BTreeSet<String>>,
}

impl Drains {
    pub fn observe(
        &mut self,
        kind: Kind,
        object: &RawObject,
        subject: &Owner,
        outcome: &Outcome,
        facts: &Facts,
    ) {
        let namespace = object.namespace();
        if kind == Kind::PodDisruptionBudget {
            let status = &decode::<Value>(object.json()).unwrap_or_default()["status"];
            if status["disruptionsAllowed"] == 0 {
                let is_met = status["desiredHealthy"].as_u64().is_some_and(|desired| {
                    desired > 0 && status["currentHealthy"].as_u64() >= Some(desired)
                });
                self.exhausted
                    .insert((namespace.to_owned(), object.name().to_owned()), is_met);
            }
        }
        // A drain leaves a DaemonSet's pods where they are.
        if kind.pod_path().is_none() || subject.known == Some(Kind::DaemonSet) {
            return;
        }
        let key = (namespace.to_owned(), subject.clone());
        let by_rules = outcome
            .findings
            .iter()
            .filter(|finding| BLOCKING_RULES.contains(&finding.violation.rule.id));
        let mut reasons: Vec<_> = by_rules
            .map(|finding| finding.violation.message.clone())
            .collect();
        if kind == Kind::Pod && reasons.is_empty() && !self.reasons.contains_key(&key) {
            reasons.extend(self.refusal(
                &decode(object.json()).unwrap_or_default(),
                namespace,
                facts,
            ));
        }
        if !reasons.is_empty() {
            self.reasons.entry(key).or_default().extend(reasons);
        }
    }

    /// Why evicting this pod would fail now. Pods that are not running are evicted whatever a budget says.
    fn refusal(&self, pod: &WorkloadObject, namespace: &str, facts: &Facts) -> Option<String> {
        let is_ready = pod
            .status
            .conditions
            .iter()
            .any(|condition| condition.kind == "Ready" && condition.status == "True");
        let budgets = World {
            facts,
            namespace,
            change: None,
        }
        .budgets_over(&Labels::from(&pod.metadata.labels));
        let by_budget = match budgets[..] {
            [] => None,
            [(name, budget)] => {
                let is_met = self.exhausted.get(&(namespace.to_owned(), name.to_owned()));
                is_met
                    .filter(|is_met| is_ready || !(budget.evicts_unhealthy || **is_met))
                    .map(|_| format!("budget {name:?} allows no disruption at present"))
            }
            [(first, _), (second, _), ..] => {
                Some(format!("budgets {first:?} and {second:?} both select it"))
            }
        };
        let unmanaged = || {
            pod.metadata
                .controller()
                .is_none()
                .then(|| "no controller owns it, so kubectl drain needs --force".to_owned())
        };
        by_budget
            .or_else(unmanaged)
            .filter(|_| pod.status.phase == "Running")
    }

    pub fn into_blockers(self) -> Vec<Blocker> {
        let blocker =
            |((namespace, owner), reasons): ((String, Owner), BTreeSet<String>)| Blocker {
                namespace,
                kind: owner.kind.into(),
                name: owner.name.into(),
                reason: Vec::from_iter(reasons).join("; "),
            };
        self.reasons.into_iter().map(blocker).collect()
    }
}
