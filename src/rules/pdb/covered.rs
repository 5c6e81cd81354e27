//! One budget with the pods that it selects, and the disruption controller's arithmetic for them.

use super::member::Member;
use super::world::World;
use crate::model::facts::{Budget, Limit};
use crate::model::findings::{Leniency, Report, Violation};
use crate::model::json::Path;
use crate::model::kind::Kind;

/// A budget, with the pods that it selects.
#[derive(Clone)]
pub struct Covered<'a> {
    pub name: &'a str,
    pub budget: &'a Budget,
    pub members: Vec<Member<'a>>,
}

impl<'a> Covered<'a> {
    pub fn new(name: &'a str, budget: &'a Budget, world: &World<'a>) -> Self {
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

    /// What it selects once every Job has ended.
    pub fn without_jobs(&self) -> Self {
        let mut lasting = self.clone();
        lasting.members.retain(|member| !member.is_job());
        lasting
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

    /// The controller expects all replicas of each owner with a scale, selected or not.
    pub fn expected_pods(&self) -> u64 {
        let scalable = self.running().filter(|member| member.kind.has_scale());
        scalable.map(Member::replicas).sum()
    }

    /// How many pods must stay.
    pub fn desired_healthy(&self) -> u64 {
        let expected = self.expected_pods();
        match self.budget.limit {
            Limit::MinAvailable(amount) => amount.of(expected),
            Limit::MaxUnavailable(amount) => expected.saturating_sub(amount.of(expected)),
            Limit::Neither => self.running_pods(),
        }
    }

    /// Whether it has pods, and needs them all. False where their number is not known.
    pub fn needs_every_pod(&self) -> bool {
        let healthy = self.running_pods();
        let is_counted = !self.running().any(Member::is_on_each_node);
        is_counted && healthy > 0 && healthy <= self.desired_healthy()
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

    /// Whether `maxUnavailable: 1` would let exactly one pod go.
    pub fn suits_max_unavailable(&self) -> bool {
        self.running()
            .all(|member| member.kind.has_scale() && member.is_whole())
    }
}
