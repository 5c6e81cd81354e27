//! When an opt-in rule is active.

use crate::model::findings::{Action, Rule};
use crate::model::kind::Kind;
use crate::policy::Settings;
use crate::policy::spec::{PolicySpec, RequiredKeys};

/// The setting that turns an opt-in rule on, and what the webhook must then receive and watch.
pub struct Activation {
    pub failure_mode: FailureMode,
    pub resources: ResourceMatch,
    /// Whether a Policy has the setting that the rule checks against. A rule that has no setting is
    /// built in as `Skip`.
    pub is_set: fn(&PolicySpec) -> bool,
    /// The strongest action that the setting allows.
    pub ceiling: fn(&PolicySpec) -> Action,
    /// The kinds whose cached records the rule reads.
    pub reads: &'static [Kind],
}

/// A built-in rule that runs only where a Policy turns it on.
pub struct OptInRule {
    pub rule: &'static Rule,
    pub activation: &'static Activation,
}

impl OptInRule {
    /// The rule's action for objects of a kind. It is `Skip` unless the rule is active for them.
    pub fn action(&self, kind: &Kind, settings: &Settings) -> Action {
        self.activation.action(self.rule, kind, settings)
    }
}

/// What happens to the requests for an enforced rule while Plimsoll is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureMode {
    /// The requests are admitted. Such a rule is advice, and never denies what a controller
    /// creates.
    Open,
    /// The requests are refused. Such a rule is a security boundary.
    Closed,
}

/// The objects that an opt-in rule checks.
pub enum ResourceMatch {
    /// Pods and their templates.
    Pods,
    /// Pods and their templates, and also this update of a running pod, which the chart's fixed
    /// webhooks do not receive.
    PodsAnd(MatchedOperation),
    Kinds(&'static [Kind]),
    /// The kinds on which a Policy requires one of these labels or annotations.
    KindsOf(fn(&PolicySpec) -> &RequiredKeys),
}

/// The requests for a resource that a webhook rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchedOperation {
    Any,
    Create,
    Update,
    Delete,
    /// An update that changes a pod's tolerations.
    Tolerations,
    /// An update that changes a pod's spec.
    PodSpec,
    /// An update of this subresource.
    Subresource(&'static str),
    /// A CONNECT to this subresource of a pod, such as `exec`.
    Connection(&'static str),
}

impl Activation {
    /// The activation of a rule that is a security boundary.
    pub const fn fail_closed(resources: ResourceMatch) -> Self {
        Self {
            failure_mode: FailureMode::Closed,
            resources,
            is_set: |_| true,
            ceiling: |_| Action::Enforce,
            reads: &[],
        }
    }

    /// The activation of a rule that is only advice.
    pub const fn fail_open(resources: ResourceMatch) -> Self {
        Self {
            failure_mode: FailureMode::Open,
            ..Self::fail_closed(resources)
        }
    }

    /// Makes the rule active only where a Policy's settings pass this test.
    pub const fn enabled_if(self, is_set: fn(&PolicySpec) -> bool) -> Self {
        Self { is_set, ..self }
    }

    /// Lets a Policy's settings limit the rule's action.
    pub const fn limited_by(self, ceiling: fn(&PolicySpec) -> Action) -> Self {
        Self { ceiling, ..self }
    }

    /// Makes Plimsoll watch these kinds while the rule is active.
    pub const fn reading(self, reads: &'static [Kind]) -> Self {
        Self { reads, ..self }
    }

    /// The rule's action for objects of a kind. It is `Skip` unless the rule is active for them.
    pub fn action(&self, rule: &'static Rule, kind: &Kind, settings: &Settings) -> Action {
        let spec = &settings.spec;
        // Most clusters turn on few of these rules, so the cheapest tests come first.
        let is_left_off = rule.built_in == Action::Skip && spec.rules.is_empty();
        if is_left_off || !(self.is_set)(spec) || !self.resources.covers(kind, spec) {
            return Action::Skip;
        }
        settings.action(rule).min((self.ceiling)(spec))
    }

    /// The failure mode for objects of a kind, given the action that the rule has.
    pub fn failure_mode_for(&self, kind: &Kind, action: Action) -> FailureMode {
        // Cluster-scoped kinds always fail open, because repairing Plimsoll itself may require
        // writing a ClusterRole.
        if action == Action::Enforce && kind.is_namespaced() {
            self.failure_mode
        } else {
            FailureMode::Open
        }
    }
}

impl ResourceMatch {
    fn covers(&self, kind: &Kind, spec: &PolicySpec) -> bool {
        match self {
            ResourceMatch::Pods | ResourceMatch::PodsAnd(_) => kind.pods().is_some(),
            ResourceMatch::Kinds(kinds) => kinds.contains(kind),
            ResourceMatch::KindsOf(keys_of) => keys_of(spec).iter().any(|(_, key)| {
                key.applies_to(kind) || kind.is_workload() && key.applies_to(&Kind::Pod)
            }),
        }
    }
}
