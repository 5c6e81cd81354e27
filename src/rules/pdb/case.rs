//! The budgets that a change touches, each with the workloads under it.

use super::world::{Change, Member, World};
use crate::model::budget::{Budget, Limit};
use crate::model::kind::Kind;
use crate::model::path::Path;
use crate::model::rule::Action;
use crate::model::violation::{Report, Violation};
use crate::model::workload::PodCount;

/// The kinds whose records the rules read.
const NEEDED: [Kind; 9] = [
    Kind::PodDisruptionBudget,
    Kind::HorizontalPodAutoscaler,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::Job,
    Kind::CronJob,
];

/// The kind of object being judged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Budget,
    Workload(Kind),
    Autoscaler,
}

pub(super) struct Case<'a> {
    pub world: &'a World<'a>,
    pub side: Side,
    pub subjects: Vec<Member<'a>>,
    pub budgets: Vec<Covered<'a>>,
    /// A kind that could not be read, so that the picture may be incomplete.
    pub unknown: Option<Kind>,
}

pub(super) struct Covered<'a> {
    pub name: &'a str,
    pub budget: &'a Budget,
    pub members: Vec<Member<'a>>,
}

impl<'a> Case<'a> {
    /// Takes in the budgets over the object in both `states`: a workload that leaves a budget can strand the rest.
    pub fn new(world: &'a World<'a>, states: [&'a World<'a>; 2]) -> Self {
        let over_subjects = states
            .iter()
            .flat_map(|state| state.subjects())
            .flat_map(|member| world.budgets_over(member.labels));
        let (side, mut budgets): (_, Vec<_>) = match world.change {
            Some(Change::Budget(name, budget)) => (
                Side::Budget,
                budget.map(|budget| (name, budget)).into_iter().collect(),
            ),
            Some(Change::Workload(kind, ..)) => (Side::Workload(kind), over_subjects.collect()),
            _ => (Side::Autoscaler, over_subjects.collect()),
        };
        budgets.sort_by_key(|(name, _)| *name);
        budgets.dedup_by_key(|(name, _)| *name);
        let cover = |(name, budget): (&'a str, &'a Budget)| {
            let members = budget
                .selector
                .as_ref()
                .map(|selector| world.selected_by(selector))
                .unwrap_or_default();
            Covered {
                name,
                budget,
                members,
            }
        };
        let unknown = NEEDED.into_iter().find(|kind| !world.facts.knows(*kind));
        Self {
            world,
            side,
            subjects: world.subjects(),
            budgets: budgets.into_iter().map(cover).collect(),
            unknown,
        }
    }

    /// The budget being judged, if it is one.
    pub fn own_budget(&self) -> Option<&Covered<'a>> {
        self.budgets.first().filter(|_| self.side == Side::Budget)
    }

    /// Whether a fault of this one workload is the judged object's to answer for.
    pub fn concerns(&self, member: &Member) -> bool {
        match self.side {
            Side::Budget => true,
            Side::Workload(_) => self
                .subjects
                .iter()
                .any(|subject| (subject.kind, subject.name) == (member.kind, member.name)),
            Side::Autoscaler => false,
        }
    }

    /// The judged object's field that sets a number of pods.
    pub fn count_path(&self, limit: Limit) -> Path {
        match self.side {
            Side::Budget => limit.path(),
            Side::Workload(kind) if !kind.has_scale() => self.selection_path(),
            Side::Workload(_) => "spec.replicas".into(),
            Side::Autoscaler => "spec.minReplicas".into(),
        }
    }

    /// The judged object's field that brings pods and budget together.
    pub fn selection_path(&self) -> Path {
        match self.side {
            Side::Budget => "spec.selector".into(),
            Side::Workload(kind) => {
                Path::from(kind.pod_path().unwrap_or_default()).join("metadata.labels")
            }
            Side::Autoscaler => "spec.scaleTargetRef".into(),
        }
    }

    /// Reports a fault that rests on other objects. It cannot deny while any are unknown, nor deny scaling to zero.
    pub fn add<'r>(
        &self,
        report: &'r mut Report,
        covered: &Covered,
        path: Path,
        mut message: String,
        fix: impl Into<String>,
    ) -> &'r mut Violation {
        if let Some(kind) = self.unknown {
            message += &format!(
                " (judged without {}, which could not be read)",
                kind.plural()
            );
        }
        let stops = !self.subjects.is_empty()
            && self
                .subjects
                .iter()
                .all(|subject| subject.pods == PodCount::Exactly(0));
        report
            .add(path, message, fix)
            .at_most(if self.unknown.is_some() || stops {
                Action::Warn
            } else {
                covered.cap()
            })
    }
}

impl<'a> Covered<'a> {
    pub fn cap(&self) -> Action {
        super::cap_for(self.budget)
    }

    pub fn running(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members
            .iter()
            .filter(|member| member.pods != PodCount::Exactly(0))
    }

    pub fn pods(&self, of: impl Fn(&Member) -> bool) -> u64 {
        self.members
            .iter()
            .filter(|member| of(member))
            .map(Member::count)
            .sum()
    }

    /// A workload that keeps the disruption controller from counting. Bare pods do that only when they are alone.
    pub fn unscalable(&self) -> Option<&Member<'a>> {
        let only_bare = self.running().all(|member| member.kind == Kind::Pod);
        let mut candidates = self.running().filter(|member| !member.kind.has_scale());
        candidates
            .find(|member| member.kind != Kind::Pod || only_bare)
            .filter(|_| self.budget.limit.needs_scale())
    }
}
