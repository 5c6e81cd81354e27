//! What the `pdb` rules read: the budgets that a change touches, each with the workloads under it.

use std::collections::BTreeMap;

use super::world::{Change, Member, World};
use crate::model::facts::{Budget, Limit};
use crate::model::findings::{Leniency, Report, Violation};
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::views::BudgetObject;
use crate::policy::Scope;
use crate::rules::check;

pub type Check = check::Check<fn(&Case, &mut Report)>;
pub type Fill = check::Check<fn(&NewBudget, &mut Report)>;

/// What the rules that fill in a budget read.
pub struct NewBudget<'a> {
    pub object: BudgetObject<'a>,
    pub scope: &'a Scope<'a>,
}

/// The kind of object being judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Side<'a> {
    Budget,
    Workload(&'a Kind),
    Autoscaler,
}

/// One namespace, seen from the object being judged.
pub struct Case<'a> {
    pub world: &'a World<'a>,
    pub side: Side<'a>,
    /// The workload being judged, or those that the judged autoscaler scales.
    pub subjects: Vec<Member<'a>>,
    pub budgets: Vec<Covered<'a>>,
    /// A kind that could not be read, so that the picture may be incomplete.
    pub unknown: Option<&'a Kind>,
}

/// A budget, with the workloads that it selects.
pub struct Covered<'a> {
    pub name: &'a str,
    pub budget: &'a Budget,
    pub members: Vec<Member<'a>>,
}

impl<'a> Case<'a> {
    /// Takes in the budgets over the object in both `states`: a workload that leaves a budget can
    /// strand the rest.
    pub fn new(world: &'a World<'a>, states: [&'a World<'a>; 2]) -> Self {
        let side = match world.change {
            Some(Change::Budget(..)) => Side::Budget,
            Some(Change::Workload(kind, ..)) => Side::Workload(kind),
            Some(Change::Autoscaler(..)) | None => Side::Autoscaler,
        };
        let mut budgets = BTreeMap::new();
        if let Some(Change::Budget(name, Some(budget))) = world.change {
            budgets.insert(name, budget);
        }
        for subject in states.into_iter().flat_map(World::subjects) {
            budgets.extend(world.budgets_over(subject.labels));
        }
        let cover = |(name, budget)| Covered::new(name, budget, world);
        Self {
            world,
            side,
            subjects: world.subjects(),
            budgets: budgets.into_iter().map(cover).collect(),
            unknown: world.unknown_kind(),
        }
    }

    /// The budget being judged, if it is one.
    pub fn own_budget(&self) -> Option<&Covered<'a>> {
        match self.side {
            Side::Budget => self.budgets.first(),
            Side::Workload(_) | Side::Autoscaler => None,
        }
    }

    /// Whether a fault of this one workload is the judged object's to answer for.
    pub fn concerns(&self, member: &Member) -> bool {
        let is_same = |subject: &Member| subject.kind == member.kind && subject.name == member.name;
        match self.side {
            Side::Budget => true,
            Side::Workload(_) => self.subjects.iter().any(is_same),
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
            Side::Workload(kind) => kind.pod_path().join("metadata.labels"),
            Side::Autoscaler => "spec.scaleTargetRef".into(),
        }
    }

    /// Reports a fault of a budget that rests on other objects.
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
        covered
            .add(report, path, message, fix)
            .lenient_if(self.unknown.is_some(), Leniency::Uncertain)
            .lenient_if(self.scales_to_zero(), Leniency::Scaling)
    }

    fn scales_to_zero(&self) -> bool {
        !self.subjects.is_empty() && !self.subjects.iter().any(Member::is_running)
    }
}

impl<'a> Covered<'a> {
    fn new(name: &'a str, budget: &'a Budget, world: &World<'a>) -> Self {
        let members = match &budget.selector {
            Some(selector) => world.selected_by(selector),
            None => Vec::new(),
        };
        Self {
            name,
            budget,
            members,
        }
    }

    /// Reports a fault of this budget.
    pub fn add<'r>(
        &self,
        report: &'r mut Report,
        path: Path,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> &'r mut Violation {
        let violation = report.add(path, message, fix);
        violation.lenient_if(self.budget.operator_owned, Leniency::OperatorOwned)
    }

    pub fn running(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().filter(|member| member.is_running())
    }

    pub fn running_pods(&self) -> u64 {
        self.members.iter().map(Member::count).sum()
    }

    pub fn pods_with_a_scale(&self) -> u64 {
        let scalable = self.members.iter().filter(|member| member.kind.has_scale());
        scalable.map(Member::count).sum()
    }

    /// A workload that keeps the disruption controller from counting.
    pub fn unscalable(&self) -> Option<&Member<'a>> {
        if !self.budget.limit.needs_scale() {
            return None;
        }
        // The controller passes over bare pods, so they matter only when they are alone.
        let is_bare = |member: &Member| *member.kind == Kind::Pod;
        if self.running().all(is_bare) {
            return self.running().next();
        }
        self.running()
            .find(|member| !member.kind.has_scale() && !is_bare(member))
    }
}
