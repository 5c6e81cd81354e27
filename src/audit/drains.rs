//! Which workloads would block a node drain today: by the rules' arithmetic, and by budgets'
//! present status.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::Outcome;
use crate::model::facts::{Budget, Facts};
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{BudgetObject, Owner, Request};
use crate::report::Blocker;
use crate::rules::pdb::{self, World};

#[derive(Default)]
pub(super) struct Drains {
    /// The budgets that allow no disruption now, by namespace and name.
    exhausted: BTreeMap<(String, String), Exhausted>,
    /// By namespace and workload.
    reasons: BTreeMap<(String, Owner), BTreeSet<String>>,
}

struct Exhausted {
    /// Whether it has the healthy pods that it asks for.
    is_met: bool,
}

impl Drains {
    /// Budgets must be observed before pods. `subject` is what the object is reported under.
    pub fn observe(
        &mut self,
        request: &Request,
        subject: &Owner,
        outcome: &Outcome,
        facts: &Facts,
    ) {
        let kind = request.kind();
        if *kind == Kind::PodDisruptionBudget {
            self.observe_budget(request);
        }
        // A drain leaves a DaemonSet's pods where they are.
        if kind.pods().is_none() || subject.kind == Kind::DaemonSet {
            return;
        }
        let key = (request.namespace.to_owned(), subject.clone());
        let violations = outcome.findings.iter().map(|finding| &finding.violation);
        let blocking = violations.filter(|violation| pdb::blocks_drains(&violation.rule));
        let mut reasons: Vec<_> = blocking
            .map(|violation| violation.message.clone())
            .collect();
        // The present state is worth naming only where the arithmetic gives no cause.
        if *kind == Kind::Pod && reasons.is_empty() && !self.reasons.contains_key(&key) {
            reasons.extend(self.refusal(request, facts));
        }
        if !reasons.is_empty() {
            self.reasons.entry(key).or_default().extend(reasons);
        }
    }

    fn observe_budget(&mut self, request: &Request) {
        let status = request
            .object
            .decode::<BudgetObject>()
            .unwrap_or_default()
            .status;
        if status.allowed == Some(0) {
            let name = request.object.metadata().name.to_string();
            let is_met = status.desired > 0 && status.healthy >= status.desired;
            self.exhausted
                .insert((request.namespace.to_owned(), name), Exhausted { is_met });
        }
    }

    /// Why evicting this pod would fail now.
    fn refusal(&self, pod: &Request, facts: &Facts) -> Option<String> {
        let status = pod.object.status().ok()?;
        // Pods that are not running are evicted whatever a budget says.
        if status.phase != "Running" {
            return None;
        }
        let metadata = pod.object.metadata();
        let labels = Labels::from(&metadata.labels);
        match World::new(facts, pod.namespace).budgets_over(&labels)[..] {
            [(first, _), (second, _), ..] => {
                Some(format!("budgets {first:?} and {second:?} both select it"))
            }
            [(name, budget)]
                if self.holds_back(pod.namespace, name, budget, status.holds("Ready")) =>
            {
                Some(format!("budget {name:?} allows no disruption at present"))
            }
            _ if metadata.has_controller() => None,
            _ => Some("no controller owns it, so kubectl drain needs --force".to_owned()),
        }
    }

    fn holds_back(&self, namespace: &str, name: &str, budget: &Budget, is_ready: bool) -> bool {
        let Some(exhausted) = self.exhausted.get(&(namespace.to_owned(), name.to_owned())) else {
            return false;
        };
        let lets_unready_go = budget.evicts_unhealthy || exhausted.is_met;
        is_ready || !lets_unready_go
    }

    pub fn into_blockers(self) -> Vec<Blocker> {
        let mut blockers = Vec::new();
        for ((namespace, workload), reasons) in self.reasons {
            blockers.push(Blocker {
                namespace,
                kind: workload.kind.to_string(),
                name: workload.name.into(),
                reason: Vec::from_iter(reasons).join("; "),
            });
        }
        blockers
    }
}
