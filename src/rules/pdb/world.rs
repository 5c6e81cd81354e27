//! One namespace's budgets, workloads and autoscalers, with one object taken as changed.

use std::fmt;

use crate::model::facts::{Autoscaler, Budget, Facts, PodCount, Record, Workload, tag};
use crate::model::kind::Kind;
use crate::model::labels::{Labels, Selector};
use crate::model::words::counted;

/// An object by name, and its state. `None` takes it as absent, whatever the facts say.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Budget(&'a str, Option<&'a Budget>),
    Workload(&'a Kind, &'a str, Option<&'a Workload>),
    Autoscaler(&'a str, Option<&'a Autoscaler>),
}

/// Answers which budgets and workloads select each other.
pub struct World<'a> {
    facts: &'a Facts,
    namespace: &'a str,
    pub(super) change: Option<Change<'a>>,
}

/// A workload at its lowest pod count.
pub struct Member<'a> {
    pub kind: &'a Kind,
    pub name: &'a str,
    pub labels: &'a Labels,
    pub pods: PodCount,
    is_autoscaled: bool,
}

impl Member<'_> {
    /// Zero where the number is not known.
    pub fn count(&self) -> u64 {
        match self.pods {
            PodCount::Exactly(count) => count.into(),
            PodCount::OnEachNode | PodCount::AtTimes => 0,
        }
    }

    pub fn is_running(&self) -> bool {
        self.pods != PodCount::NONE
    }
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.kind, self.name)?;
        match self.kind.has_scale() {
            true if self.is_autoscaled => {
                write!(formatter, " (autoscaled down to {})", self.count())
            }
            true => write!(formatter, " ({})", counted(self.count(), "replica")),
            false => Ok(()),
        }
    }
}

impl<'a> World<'a> {
    pub fn new(facts: &'a Facts, namespace: &'a str) -> Self {
        Self {
            facts,
            namespace,
            change: None,
        }
    }

    pub(super) fn with(self, change: Change<'a>) -> Self {
        Self {
            change: Some(change),
            ..self
        }
    }

    /// The budgets that select pods with these labels, by name.
    pub fn budgets_over(&self, labels: &Labels) -> Vec<(&'a str, &'a Budget)> {
        let label_tags = labels
            .iter()
            .map(|(key, value)| tag(self.namespace, key, value));
        let tags = label_tags.chain([Budget::broad_tag(self.namespace)]);
        let table = self.facts.budgets();
        let mut budgets: Vec<_> = tags
            .flat_map(|tag| table.tagged(self.namespace, tag))
            .collect();
        if let Some(Change::Budget(name, state)) = self.change {
            replace(&mut budgets, name, state);
        }
        let selects = |selector: &Selector| selector.matches(labels);
        budgets.retain(|(_, budget)| budget.selector.as_ref().is_some_and(selects));
        budgets.sort_by_key(|(name, _)| *name);
        budgets
    }

    /// The workloads whose pods match, by kind and name.
    pub fn selected_by(&self, selector: &Selector) -> Vec<Member<'a>> {
        let mut workloads = self.workloads_near(selector);
        if let Some(Change::Workload(kind, name, state)) = self.change {
            replace(&mut workloads, (kind, name), state);
        }
        workloads.retain(|(_, workload)| selector.matches(&workload.pod_labels));
        workloads.sort_by_key(|(key, _)| *key);
        let member = |((kind, name), workload)| self.member(kind, name, workload);
        workloads.into_iter().map(member).collect()
    }

    /// Those that the selector may match, found by its rarest label.
    fn workloads_near(&self, selector: &Selector) -> Vec<((&'a Kind, &'a str), &'a Workload)> {
        let labels = selector.required_labels();
        let tags: Vec<_> = labels
            .map(|(key, value)| tag(self.namespace, key, value))
            .collect();
        let mut workloads = Vec::new();
        for (kind, table) in self.facts.tables::<Workload>() {
            let with_kind = |(name, workload)| ((kind, name), workload);
            match table.rarest(&tags) {
                Some(tag) => workloads.extend(table.tagged(self.namespace, tag).map(with_kind)),
                None => workloads.extend(table.within(self.namespace).map(with_kind)),
            }
        }
        workloads
    }

    /// The workload that changed, or those that the changed autoscaler scales.
    pub(super) fn subjects(&self) -> Vec<Member<'a>> {
        match self.change {
            Some(Change::Workload(kind, name, Some(workload))) => {
                vec![self.member(kind, name, workload)]
            }
            Some(Change::Autoscaler(_, Some(autoscaler))) => self.scaled_by(autoscaler),
            _ => Vec::new(),
        }
    }

    /// A kind that all of this depends on, and that could not be read.
    pub(super) fn unknown_kind(&self) -> Option<&'a Kind> {
        // `serve` never knows the pods, so a verdict does not count on them.
        let is_workload = |kind: &&Kind| kind.is_workload() && Workload::is_kept_of(kind);
        // Where several are unknown, the one that matters to most people is named.
        let first = [
            &Kind::PodDisruptionBudget,
            &Kind::HorizontalPodAutoscaler,
            &Kind::Deployment,
            &Kind::StatefulSet,
        ];
        let first_unknown = first.into_iter().find(|kind| !self.facts.knows(kind));
        first_unknown.or_else(|| self.facts.unknown.iter().find(is_workload))
    }

    fn scaled_by(&self, autoscaler: &'a Autoscaler) -> Vec<Member<'a>> {
        if let Some(kind) = Kind::named(&autoscaler.target_kind) {
            let name = &*autoscaler.target_name;
            let target = self.facts.workloads(kind).get(self.namespace, name);
            return Vec::from_iter(target.map(|workload| self.member(kind, name, workload)));
        }
        // An operator's resource is known only through the ReplicaSets that it owns.
        let kind = &Kind::ReplicaSet;
        let mut members = Vec::new();
        for (name, set) in self.facts.workloads(kind).within(self.namespace) {
            let (target_kind, target_name) = scale_target(kind, name, set);
            if autoscaler.scales(target_kind, target_name) {
                members.push(self.member(kind, name, set));
            }
        }
        members
    }

    fn member(&self, kind: &'a Kind, name: &'a str, workload: &'a Workload) -> Member<'a> {
        let floor = self.autoscaled_floor(kind, name, workload);
        Member {
            kind,
            name,
            labels: &workload.pod_labels,
            pods: floor.map_or(workload.pods, PodCount::Exactly),
            is_autoscaled: floor.is_some(),
        }
    }

    fn autoscaled_floor(&self, kind: &Kind, name: &str, workload: &Workload) -> Option<u32> {
        // An autoscaler leaves a workload at zero alone.
        if workload.pods == PodCount::NONE {
            return None;
        }
        let (target_kind, target_name) = scale_target(kind, name, workload);
        let tag = tag(self.namespace, target_kind, target_name);
        let mut autoscalers: Vec<_> = self
            .facts
            .autoscalers()
            .tagged(self.namespace, tag)
            .collect();
        if let Some(Change::Autoscaler(name, state)) = self.change {
            replace(&mut autoscalers, name, state);
        }
        autoscalers.retain(|(_, autoscaler)| autoscaler.scales(target_kind, target_name));
        autoscalers
            .iter()
            .map(|(_, autoscaler)| autoscaler.floor)
            .min()
    }
}

/// Puts the changed object's state in place of what the facts say of it.
fn replace<Key: PartialEq, T>(records: &mut Vec<(Key, T)>, key: Key, state: Option<T>) {
    records.retain(|(other, _)| *other != key);
    records.extend(state.map(|record| (key, record)));
}

/// The kind and name that an autoscaler would give: the workload's, or for a ReplicaSet those of
/// its owner, such as an Argo Rollout.
fn scale_target<'a>(kind: &'a Kind, name: &'a str, workload: &'a Workload) -> (&'a str, &'a str) {
    match (kind, &workload.owner) {
        (Kind::ReplicaSet, Some(owner)) => (owner.kind.name(), &owner.name),
        _ => (kind.name(), name),
    }
}
