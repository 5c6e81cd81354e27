//! One pod against one policy. Each control judges the pod as it would be with the policy's defaults.

use serde_json::Value;

use crate::model::path::Path;
use crate::model::pod::{Holder, Pod, Security};
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::psp::{IdStrategy, SecurityPolicy, SecurityPolicySpec};
use crate::rules::frames;

pub(super) static DEFAULTS: Rule = Rule {
    id: "psp/defaults",
    built_in: Action::Enforce,
    nature: Nature::Patch,
    summary: "Fills in the chosen policy's defaults.",
    why: "Workloads rely on them for their user, groups, capabilities and profiles. A pod that still lacks one after \
          all patches is denied. An Exception for a psp rule also leaves out that rule's defaults.",
    example: Example::new(
        frames::CONTAINER,
        "securityContext: {}",
        "securityContext: {readOnlyRootFilesystem: true}",
    )
    .policy(super::ENABLED)
    .given(super::open_policy!("readOnlyRootFilesystem: true")),
};

pub(super) struct Trial<'a> {
    pub pod: Pod<'a>,
    pub policy: &'a SecurityPolicy,
    pub spec: &'a SecurityPolicySpec,
    /// Whether the API server has yet to add the service account's token.
    pub gains_token_volume: bool,
    pub failures: Vec<Violation>,
    pub defaults: Vec<Violation>,
    /// Profiles to copy from annotations, which the kubelet ignores, to fields. They play no part in the choice.
    pub copies: Vec<Violation>,
    pub counts_as_changed: bool,
    rule: &'static Rule,
}

impl<'a> Trial<'a> {
    pub fn run(pod: Pod<'a>, policy: &'a SecurityPolicy, gains_token_volume: bool) -> Self {
        let mut trial = Self {
            pod,
            policy,
            spec: &policy.spec,
            gains_token_volume,
            failures: Vec::new(),
            defaults: Vec::new(),
            copies: Vec::new(),
            counts_as_changed: false,
            rule: &DEFAULTS,
        };
        for control in super::CONTROLS {
            trial.rule = &control.rule;
            (control.check)(&mut trial);
        }
        if !pod.is_whole() {
            trial.failures.retain(|violation| violation.image.is_some());
            trial.defaults.retain(|violation| violation.image.is_some());
        }
        trial
    }

    pub fn fail(
        &mut self,
        path: Path,
        fault: impl Into<String>,
        fix: impl Into<String>,
    ) -> &mut Violation {
        let message = format!("PodSecurityPolicy {:?}: {}", self.policy.name, fault.into());
        self.failures
            .push_mut(Violation::new(self.rule, path, message, fix))
    }

    /// A default for a field of a security context.
    pub fn default(&mut self, holder: Holder, field: &'static str, value: impl Into<Value>) {
        self.default_at(holder, holder.path(field), value);
    }

    pub fn default_at(&mut self, holder: Holder, path: Path, value: impl Into<Value>) {
        let message = format!(
            "PodSecurityPolicy {:?}: {holder} lacks a default",
            self.policy.name
        );
        Report::new(&DEFAULTS, &mut self.defaults)
            .fill(path, message, value)
            .of(holder)
            .serving(self.rule);
    }

    pub fn copy_to_field(&mut self, holder: Holder, field: &'static str, value: Value) {
        let message = format!(
            "PodSecurityPolicy {:?}: {holder} names its profile only in an annotation, which has no effect",
            self.policy.name
        );
        Report::new(&DEFAULTS, &mut self.copies)
            .fill(holder.path(field), message, value)
            .of(holder)
            .serving(self.rule);
    }

    /// Checks and defaults a user or group that containers inherit from the pod.
    pub fn inherited_id(
        &mut self,
        strategy: &IdStrategy,
        field: &'static str,
        read: fn(&Security) -> Option<i64>,
    ) {
        for container in self.pod.containers() {
            match (self.pod.effective(container, read), strategy.default_id()) {
                (None, Some(default)) => self.default(container.into(), field, default),
                (Some((holder, id)), _) if !strategy.allows(id) => {
                    self.fail(
                        holder.path(field),
                        format!("{container} has {field} {id}"),
                        super::use_an_id(strategy),
                    )
                    .of(container);
                }
                _ => {}
            }
        }
    }
}
