//! The one place that decides what becomes of a violation.

use std::sync::Arc;

use super::context::DecisionContext;
use super::exception::Exception;
use super::excuse;
use super::layer::Setting;
use super::settings::Settings;
use crate::model::findings::{
    Action, ActionSource, Circumstances, Effect, Purpose, RuleRef, Violation,
};
use crate::model::kind::Kind;

/// What becomes of a violation.
pub enum Decision<'a> {
    /// The rule's action is `Skip` here, so nothing is reported.
    Skipped,
    Excused(&'a Arc<Exception>),
    /// A default that is not wanted, because the check that it prepares for is excused.
    LeftOut,
    Applies(Effect),
}

impl Decision<'_> {
    /// Whether the violation denies or patches.
    pub fn is_enforced(&self) -> bool {
        matches!(self, Decision::Applies(Effect::Deny | Effect::Patch))
    }
}

impl<'a> DecisionContext<'a> {
    /// Weighs the rule's action, the mode, the violation's circumstances and the Exceptions.
    pub fn decide(&self, violation: &Violation, circumstances: Circumstances) -> Decision<'a> {
        let ceiling = self.ceiling(violation, circumstances);
        let effect = match self.asked_for(violation).min(ceiling) {
            Action::Skip => return Decision::Skipped,
            Action::Audit => Effect::Audit,
            Action::Warn => Effect::Warn,
            Action::Enforce if violation.edits.is_empty() => Effect::Deny,
            Action::Enforce => Effect::Patch,
        };
        if violation.is_binding() {
            return Decision::Applies(effect);
        }
        match (excuse::find(self, violation), &violation.purpose) {
            (None, _) => Decision::Applies(effect),
            (Some(_), Some(Purpose::Prepares(_))) => Decision::LeftOut,
            (Some(exception), _) => Decision::Excused(exception),
        }
    }

    /// Whether the violation would deny or patch, if no `Circumstances` limited its action.
    pub fn enforces(&self, violation: &Violation) -> bool {
        self.decide(violation, Circumstances::default())
            .is_enforced()
    }

    /// The Policy that causes the violation. `None` means the built-in policy, or a namespace's
    /// label.
    pub fn policy_behind(&self, violation: &Violation) -> Option<Arc<str>> {
        // A Policy's `rules` cannot change a binding violation, so they are never its cause.
        if violation.is_binding() {
            return violation.policy.clone();
        }
        let by_action = self.settings.action_origin(&violation.rule);
        by_action.or(violation.policy.as_ref()).cloned()
    }

    /// The action that the violation's `ActionSource` gives it.
    fn asked_for(&self, violation: &Violation) -> Action {
        match violation.action_source {
            ActionSource::Rule => self.settings.action(&violation.rule),
            ActionSource::Level(action) | ActionSource::Signer(action) => {
                self.settings.action(&violation.rule).min(action)
            }
            ActionSource::Binding => Action::Enforce,
            ActionSource::Kubernetes(action) => action,
            ActionSource::Unchecked if self.denies_if_unchecked() => Action::Enforce,
            ActionSource::Unchecked | ActionSource::Notice => Action::Warn,
        }
    }

    /// The strongest action that the violation's circumstances allow.
    fn ceiling(&self, violation: &Violation, circumstances: Circumstances) -> Action {
        let mut ceiling = Action::Enforce;
        if circumstances.is_from_template {
            ceiling = self
                .settings
                .spec
                .pod_security
                .workloads
                .value()
                .unwrap_or(ceiling);
        }
        // `mode: Warn` shows what would be denied. A warning on every pod would hide those
        // warnings.
        if violation.is_routine && self.settings.is_softened_by_mode(&violation.rule) {
            ceiling = Action::Audit;
        }
        // The Policy or Exception that would allow it may be among what could not be read.
        let may_be_allowed = self.policy_unread.is_some() && !self.denies_if_unchecked();
        let is_check = !violation.rule.rule_type().is_mutating;
        let only_warns = violation.warn_only.is_some() || circumstances.allow_only_a_warning();
        if only_warns || may_be_allowed && is_check {
            ceiling = ceiling.min(Action::Warn);
        }
        ceiling
    }

    /// Whether the object is denied if it cannot be checked. Security rules fail closed, and advice
    /// fails open.
    fn denies_if_unchecked(&self) -> bool {
        *self.subject.kind == Kind::Pod || self.subject.kind.is_own() || self.fails_closed
    }
}

impl Settings {
    /// The action that Policies give a rule here, whatever the object.
    pub fn action(&self, rule: impl Into<RuleRef>) -> Action {
        self.uncapped_action(&rule.into()).min(self.mode())
    }

    /// The Policy that gave a rule its action.
    pub fn action_origin(&self, rule: &RuleRef) -> Option<&Arc<str>> {
        if self.is_softened_by_mode(rule) {
            return self.spec.mode.origin();
        }
        self.entry(rule)?.origin()
    }

    fn is_softened_by_mode(&self, rule: &RuleRef) -> bool {
        self.mode() < self.uncapped_action(rule)
    }

    /// The Policies' `mode`, as the strongest action that any rule can have here.
    pub fn mode(&self) -> Action {
        self.spec.mode.value().map_or(Action::Enforce, Action::from)
    }

    /// The action that Policies give a rule, before `mode` limits it.
    pub(super) fn uncapped_action(&self, rule: &RuleRef) -> Action {
        self.entry(rule)
            .and_then(Setting::value)
            .unwrap_or(rule.built_in())
    }

    /// The item of `rules` that sets a rule's action: the one for its id, or else the one for its
    /// family. `None` if the rule keeps its built-in action.
    pub(super) fn entry(&self, rule: &RuleRef) -> Option<&Setting<Action>> {
        let rules = &self.spec.rules;
        if let Some(by_id) = rules.setting(rule.id()) {
            return Some(by_id);
        }
        let by_family = rules.setting(rule.family())?;
        // A rule that is off by default, or `is_raised_only_by_id`, can be turned on or made
        // stricter only by its id, and not by its family.
        let waits = rule.built_in() == Action::Skip || rule.rule_type().is_raised_only_by_id;
        if waits && by_family.value() >= Some(rule.built_in()) {
            return None;
        }
        Some(by_family)
    }
}
