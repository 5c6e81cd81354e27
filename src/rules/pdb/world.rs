//! One namespace's budgets, workloads and autoscalers, with one object taken as changed.

use std::fmt;

use crate::model::budget::Budget;
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::labels::{Labels, Selector};
use crate::model::table::tag;
use crate::model::words::counted;
use crate::model::workload::{Autoscaler, PodCount, Workload};

/// An object by name, and its state. `None` takes it as absent, whatever the facts say.
#[derive(Clone, Copy, PartialEq)]
pub enum Change<'a> {
    Budget(&'a str, Option<&'a Budget>),
    Workload(Kind, &'a str, Option<&'a Workload>),
    Autoscaler(&'a str, Option<&'a Autoscaler>),
}

pub struct World<'a> {
    pub facts: &'a Facts,
    pub namespace: &'a str,
    pub change: Option<Change<'a>>,
}

/// A workload at its lowest pod count.
pub struct Member<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub labels: &'a Labels,
    pub pods: PodCount,
    pub autoscaled: bool,
}

impl Member<'_> {
    pub fn count(&self) -> u64 {
        if let PodCount::Exactly(count) = self.pods {
            count.into()
        } else {
            0
        }
    }
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.kind, self.name)?;
        match self.kind.has_scale() {
            true if self.autoscaled => write!(formatter, " (autoscaled down to {})", self.count()),
            true => write!(formatter, " ({})", counted(self.count(), "replica")),
            false => Ok(()),
        }
    }
}

impl<'a> World<'a> {
    /// The budgets that select pods with these labels, by name.
    pub fn budgets_over(&self, labels: &Labels) -> Vec<(&'a str, &'a Budget)> {
        let tags = labels
            .iter()
            .map(|(key, value)| tag(self.namespace, key, value))
            .chain([Budget::broad_tag(self.namespace)]);
        let mut budgets: Vec<_> = tags
            .flat_map(|tag| self.facts.budgets.tagged(self.namespace, tag))
            .collect();
        if let Some(Change::Budget(name, budget)) = self.change {
            budgets.retain(|(other, _)| *other != name);
            budgets.extend(budget.map(|budget| (name, budget)));
        }
        budgets.retain(|(_, budget)| {
            budget
                .selector
                .as_ref()
                .is_some_and(|selector| selector.matches(labels))
        });
        budgets.sort_by_key(|(name, _)| *name);
        budgets
    }

    pub fn selected_by(&self, selector: &Selector) -> Vec<Member<'a>> {
        let tags: Vec<_> = selector
            .required_labels()
            .map(|(key, value)| tag(self.namespace, key, value))
            .collect();
        let mut workloads = Vec::new();
        for (&kind, table) in &self.facts.workloads {
            let with_kind = |(name, workload)| (kind, name, workload);
            match table.rarest(tags.clone()) {
                Some(tag) => workloads.extend(table.tagged(self.namespace, tag).map(with_kind)),
                None => workloads.extend(table.within(self.namespace).map(with_kind)),
            }
        }
        if let Some(Change::Workload(kind, name, workload)) = self.change {
            workloads.retain(|other| (other.0, other.1) != (kind, name));
            workloads.extend(workload.map(|workload| (kind, name, workload)));
        }
        workloads.retain(|(_, _, workload)| selector.matches(&workload.pod_labels));
        workloads.sort_by_key(|(kind, name, _)| (*kind, *name));
        workloads
            .into_iter()
            .map(|(kind, name, workload)| self.member(kind, name, workload))
            .collect()
    }

    /// The workload that changed, or those that the changed autoscaler scales.
    pub(super) fn subjects(&self) -> Vec<Member<'a>> {
        match self.change {
            Some(Change::Workload(kind, name, Some(workload))) => {
                vec![self.member(kind, name, workload)]
            }
            Some(Change::Autoscaler(_, Some(autoscaler))) => {
                let name = &*autoscaler.target_name;
                if let Some(kind) = Kind::named(&autoscaler.target_kind) {
                    let target = self.facts.workload(kind, self.namespace, name);
                    return target
                        .map(|workload| self.member(kind, name, workload))
                        .into_iter()
                        .collect();
                }
                let sets = self
                    .facts
                    .workloads
                    .get(&Kind::ReplicaSet)
                    .into_iter()
                    .flat_map(|table| table.within(self.namespace));
                let owned = sets.filter(|(name, set)| {
                    scale_target(Kind::ReplicaSet, name, set)
                        == (&autoscaler.target_kind, &autoscaler.target_name)
                });
                owned
                    .map(|(name, set)| self.member(Kind::ReplicaSet, name, set))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn member(&self, kind: Kind, name: &'a str, workload: &'a Workload) -> Member<'a> {
        let target = scale_target(kind, name, workload);
        let mut autoscalers: Vec<_> = self
            .facts
            .autoscalers
            .tagged(self.namespace, tag(self.namespace, target.0, target.1))
            .collect();
        if let Some(Change::Autoscaler(name, autoscaler)) = self.change {
            autoscalers.retain(|(other, _)| *other != name);
            autoscalers.extend(autoscaler.map(|autoscaler| (name, autoscaler)));
        }
        let floors = autoscalers
            .iter()
            .filter(|(_, found)| (&*found.target_kind, &*found.target_name) == target);
        // An autoscaler leaves a workload at zero alone.
        let floor = floors
            .map(|(_, found)| found.floor)
            .min()
            .filter(|_| workload.pods != PodCount::Exactly(0));
        let pods = floor.map_or(workload.pods, PodCount::Exactly);
        Member {
            kind,
            name,
            labels: &workload.pod_labels,
            pods,
            autoscaled: floor.is_some(),
        }
    }
}

/// What an autoscaler would name: the workload, or for a ReplicaSet its owner, such as an Argo Rollout.
fn scale_target<'a>(kind: Kind, name: &'a str, workload: &'a Workload) -> (&'a str, &'a str) {
    let owner = workload.owner.as_ref().filter(|_| kind == Kind::ReplicaSet);
    owner.map_or((kind.name(), name), |owner| (&owner.kind, &owner.name))
}
