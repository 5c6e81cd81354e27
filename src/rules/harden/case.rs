//! What the `harden` rules read.

use crate::model::findings::{Report, Rule, Violation};
use crate::model::views::{Container, Holder, Pod, Security};
use crate::policy::{Scope, Verdict};
use crate::rules::check;

pub type Check = check::Check<fn(&Case, &mut Report)>;

/// A Linux pod, in a namespace that asks for hardening.
pub struct Case<'a> {
    pub pod: Pod<'a>,
    pub scope: &'a Scope<'a>,
}

/// A default for a field that containers inherit from the pod.
pub struct Inherited<'a> {
    pub rule: &'static Rule,
    /// The check that it helps to pass.
    pub prepares: &'static Rule,
    pub suits_pod: bool,
    pub is_unset_in: fn(&Security) -> bool,
    pub suits: &'a dyn Fn(&Container) -> bool,
}

impl<'a> Case<'a> {
    /// Where to set it: once on the pod if it suits all containers that lack it, else on each that
    /// it suits.
    pub fn fewest_holders(&self, default: &Inherited) -> Vec<Holder<'a>> {
        let mut lacking: Vec<_> = self.pod.containers().collect();
        lacking.retain(|container| (default.is_unset_in)(&container.security));
        if lacking.is_empty() {
            return Vec::new();
        }
        let is_wanted = |container: &Container| {
            (default.suits)(container) && !self.is_excused(default, *container)
        };
        if default.suits_pod && self.pod.is_whole() && lacking.iter().all(is_wanted) {
            return vec![self.pod.holder()];
        }
        lacking.retain(default.suits);
        lacking.into_iter().map(Holder::from).collect()
    }

    fn is_excused(&self, default: &Inherited, container: Container) -> bool {
        let mut supposed = Violation::supposed(default.rule);
        supposed.of(container).prepares(default.prepares);
        matches!(self.scope.decide(&supposed), Verdict::LeftOut)
    }
}
