//! Chooses the policy that admits a pod.

use std::mem::take;
use std::sync::Arc;

use super::case::{Case, Check};
use super::grants::Grants;
use super::trial::{Fit, Trial};
use super::{annotation, conflicts, defaults, no_policy};
use crate::model::facts::Question;
use crate::model::findings::{Rule, Violation};
use crate::model::views::{Container, Origin, Pod};
use crate::policy::psp::SecurityPolicy;
use crate::rules::family::Context;

const MOST_FAILURES_EXPLAINED: usize = 100;
const TOKEN_MOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// One pod, before all the policies.
pub(super) struct Choice<'a> {
    pod: Pod<'a>,
    context: &'a Context<'a>,
    checks: &'static [&'static Check],
    grants: Grants<'a>,
    gains_token_volume: bool,
}

pub(super) struct Decision {
    pub violations: Vec<Violation>,
    pub chosen: Option<String>,
    pub question: Option<Question>,
}

impl<'a> Choice<'a> {
    pub fn new(pod: Pod<'a>, context: &'a Context<'a>, checks: &'static [&'static Check]) -> Self {
        Self {
            pod,
            context,
            checks,
            grants: Grants::of(pod, context),
            gains_token_volume: gains_token_volume(pod, context),
        }
    }

    /// The defaults of the chosen policy. A pod that none admits gets none, and is denied when it
    /// is judged.
    pub fn fill(&self) -> Decision {
        let Some(trial) = self.earlier_choice().or_else(|| self.best(Self::trial)) else {
            return self.refuse(Vec::new(), self.wanted());
        };
        let mut patches = trial.defaults;
        patches.extend(trial.copies);
        patches.extend(trial.notices);
        annotation::record(&trial.policy.name, self.pod, self.context, &mut patches);
        self.admit(trial.policy, patches)
    }

    /// After all patches, the pod must pass some usable policy as it stands.
    pub fn judge(&self) -> Decision {
        // The policy that gave the defaults nearly always passes, and spares trying the others.
        if let Some(policy) = self.recorded()
            && self.trial_as_it_stands(policy).failures.is_empty()
        {
            return self.admit(policy, Vec::new());
        }
        if let Some(trial) = self.best(Self::trial_as_it_stands) {
            return self.admit(trial.policy, trial.failures);
        }
        let wanted = self.wanted();
        self.refuse(self.explain(&wanted), wanted)
    }

    fn policies(&self) -> impl Iterator<Item = &'a SecurityPolicy> + use<'a> {
        self.context
            .scope
            .config
            .security_policies
            .iter()
            .map(Arc::as_ref)
    }

    fn usable(&self) -> impl Iterator<Item = &'a SecurityPolicy> {
        self.policies()
            .filter(|policy| self.grants.may_use(&policy.name))
    }

    /// The policy in the pod's annotation, if it is usable.
    fn recorded(&self) -> Option<&'a SecurityPolicy> {
        let name = annotation::recorded(self.pod)?;
        let policy = self.policies().find(|policy| policy.name == name)?;
        self.grants.may_use(name).then_some(policy)
    }

    fn trial(&self, policy: &'a SecurityPolicy) -> Trial<'a> {
        let case = Case {
            pod: self.pod,
            policy,
            spec: &policy.spec,
            author: self.context.author,
            gains_token_volume: self.gains_token_volume,
        };
        let mut trial = Trial::run(self.checks, &case);
        for default in take(&mut trial.defaults) {
            match conflicts::notice(&default, self.context) {
                Some(notice) => trial.notices.push(notice),
                None => trial.defaults.push(default),
            }
        }
        trial
    }

    /// A trial in which it is too late for defaults, so that lacking one is a failure.
    fn trial_as_it_stands(&self, policy: &'a SecurityPolicy) -> Trial<'a> {
        let Context { request, scope, .. } = self.context;
        let mut trial = self.trial(policy);
        trial.counts_as_changed = false;
        let mut lacking = take(&mut trial.defaults);
        // The fields of a running pod cannot change, so an annotation must do.
        let is_running = !request.is_create() && self.pod.is_whole() && !self.pod.is_template();
        if !is_running {
            lacking.append(&mut trial.copies);
        }
        // Defaults are only worth naming for a policy that would otherwise admit the pod.
        let is_denied = trial.failures.iter().any(|failure| scope.enforces(failure));
        let could_get_them = request.origin != Origin::Stored && !request.is_mirror_pod();
        if is_denied || !could_get_them {
            return trial;
        }
        for mut default in lacking {
            if scope.enforces(&default) {
                default.edits.clear();
                trial.failures.push(default);
            }
        }
        trial
    }

    /// When we are called again, after a sidecar was injected, the defaults of a second policy must
    /// not be mixed in.
    fn earlier_choice(&self) -> Option<Trial<'a>> {
        let has_patched = |rule: &Rule| rule.has_patched(self.pod.metadata);
        if !has_patched(&annotation::RULE) && !has_patched(&defaults::RULE) {
            return None;
        }
        let trial = self.trial(self.recorded()?);
        // Anyone can write the annotations, so the pod must also show the policy's work, in all but
        // its new containers.
        let has_defaults = |container: Container| {
            let place = container.path("");
            let is_of_another = |default: &Violation| {
                default.is_of_container() && !default.path.starts_with(&place)
            };
            trial.defaults.iter().all(is_of_another)
        };
        let is_genuine = self.pod.containers().any(has_defaults);
        (is_genuine && trial.fit(self.context.scope).is_some()).then_some(trial)
    }

    fn best(&self, try_policy: fn(&Self, &'a SecurityPolicy) -> Trial<'a>) -> Option<Trial<'a>> {
        let mut best: Option<(Fit, Trial)> = None;
        for policy in self.usable() {
            let trial = try_policy(self, policy);
            if trial.is_perfect() {
                return Some(trial);
            }
            let Some(fit) = trial.fit(self.context.scope) else {
                continue;
            };
            if best.as_ref().is_none_or(|(best_fit, _)| fit < *best_fit) {
                best = Some((fit, trial));
            }
        }
        best.map(|(_, trial)| trial)
    }

    /// The policies that would admit the pod if they were granted, in order of preference.
    fn wanted(&self) -> Vec<String> {
        let others = self
            .policies()
            .filter(|policy| !self.grants.may_use(&policy.name));
        let with_fit = |policy| Some((self.trial(policy).fit(self.context.scope)?, &policy.name));
        let mut fitting: Vec<_> = others.filter_map(with_fit).collect();
        fitting.sort();
        fitting.into_iter().map(|(_, name)| name.clone()).collect()
    }

    /// Why no policy admits the pod.
    fn explain(&self, wanted: &[String]) -> Vec<Violation> {
        let mut violations = Vec::new();
        if self.usable().next().is_none() || self.context.answers.failure.is_some() {
            violations.push(no_policy::refusal(
                self.pod,
                self.context,
                &self.grants,
                wanted,
            ));
        }
        for policy in self.usable() {
            // Every policy can repeat every fault, so each gives only its first, those that deny
            // ahead of the others.
            let mut failures = self.trial_as_it_stands(policy).failures;
            failures.sort_by_cached_key(|failure| !self.context.scope.enforces(failure));
            failures.truncate(MOST_FAILURES_EXPLAINED);
            violations.append(&mut failures);
        }
        violations
    }

    fn admit(&self, policy: &SecurityPolicy, violations: Vec<Violation>) -> Decision {
        let name = &policy.name;
        let needs_grant = !self.grants.is_listed(name);
        Decision {
            violations,
            chosen: Some(name.clone()),
            question: needs_grant.then(|| self.grants.question(Some(name.clone()), Vec::new())),
        }
    }

    fn refuse(&self, violations: Vec<Violation>, wanted: Vec<String>) -> Decision {
        Decision {
            violations,
            chosen: None,
            question: Some(self.grants.question(None, wanted)),
        }
    }
}

/// A live pod has its token already. One in a file or a template will get it, unless it declines.
fn gains_token_volume(pod: Pod, context: &Context) -> bool {
    if !pod.is_template() && context.request.origin != Origin::File {
        return false;
    }
    let scope = context.scope;
    let account = pod.spec.service_account().unwrap_or("default");
    let by_account = || {
        scope
            .facts
            .accounts()
            .get(scope.namespace, account)?
            .automount_token
    };
    let is_wanted = pod.spec.automount_token.or_else(by_account).unwrap_or(true);
    let has_own = |container: Container| {
        container
            .mounts()
            .iter()
            .any(|mount| mount.mount_path == TOKEN_MOUNT)
    };
    is_wanted && !pod.containers().all(has_own)
}
