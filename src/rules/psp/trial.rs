//! Runs every rule for one pod and one policy, and says how well the two fit.

use super::case::{Case, Check};
use super::{defaults, seccomp};
use crate::model::findings::{Effect, Grounds, Purpose, RuleRef, Violation};
use crate::model::words::printable;
use crate::policy::psp::SecurityPolicy;
use crate::policy::{Scope, Verdict};

/// What one policy makes of a pod.
pub(super) struct Trial<'a> {
    pub policy: &'a SecurityPolicy,
    pub failures: Vec<Violation>,
    pub defaults: Vec<Violation>,
    /// Profiles to copy from annotations, which the kubelet ignores, to fields. They play no part
    /// in the choice.
    pub copies: Vec<Violation>,
    /// In place of the defaults that are left out, and that the pod is safe without.
    pub notices: Vec<Violation>,
    /// Whether the plugin would have changed the pod even without defaults.
    pub counts_as_changed: bool,
}

/// How well a policy fits. The lowest wins, and among equals the first by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Passes {
        changed: bool,
    },
    Excused {
        changed: bool,
    },
    /// Fails only on rules that do not deny.
    Tolerated {
        failures: usize,
    },
}

impl<'a> Trial<'a> {
    pub fn run(checks: &[&'static Check], case: &Case<'a>) -> Self {
        let mut found = Vec::new();
        for check in checks {
            check.run(case, &mut found);
        }
        if !case.pod.is_whole() {
            found.retain(Violation::is_of_container);
        }
        let mut copies = seccomp::copies(case);
        for violation in found.iter_mut().chain(&mut copies) {
            attribute(violation, case.policy);
        }
        let is_notice = |found: &mut Violation| found.grounds == Grounds::Notice;
        let notices = found.extract_if(.., is_notice).collect();
        let (failures, defaults) = found.into_iter().partition(|found| found.edits.is_empty());
        Self {
            policy: case.policy,
            failures,
            defaults,
            copies,
            notices,
            counts_as_changed: seccomp::counts_as_changed(case.pod),
        }
    }

    /// `None` if the policy denies the pod.
    pub fn fit(&self, scope: &Scope) -> Option<Fit> {
        let changed = self.counts_as_changed || !self.defaults.is_empty();
        if self.failures.is_empty() {
            return Some(Fit::Passes { changed });
        }
        let mut failures = 0;
        for failure in &self.failures {
            match scope.decide(failure) {
                Verdict::Stands(Effect::Deny) => return None,
                Verdict::Stands(_) => failures += 1,
                Verdict::Skipped | Verdict::Excused(_) | Verdict::LeftOut => {}
            }
        }
        Some(match failures {
            0 => Fit::Excused { changed },
            _ => Fit::Tolerated { failures },
        })
    }

    /// Whether no later policy could fit better. A pod that counts as changed does so under all.
    pub fn is_perfect(&self) -> bool {
        self.failures.is_empty() && (self.defaults.is_empty() || self.counts_as_changed)
    }
}

/// Names the policy, and files a default under its own rule.
fn attribute(violation: &mut Violation, policy: &SecurityPolicy) {
    let message = format!("PodSecurityPolicy {:?}: {}", policy.name, violation.message);
    violation.message = printable(message);
    if !violation.edits.is_empty() {
        let check = std::mem::replace(&mut violation.rule, RuleRef::from(&defaults::RULE));
        violation.purpose = Some(Purpose::PartOf(check));
    }
}
