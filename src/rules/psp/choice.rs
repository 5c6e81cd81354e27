//! Chooses the policy that admits a pod.

use super::grants::Grants;
use super::trial::Trial;
use crate::model::metadata::PATCHED_ANNOTATION;
use crate::model::pod::{Container, Mount, Pod};
use crate::model::rbac::{Answers, Question};
use crate::model::request::Origin;
use crate::model::rule::{Action, Example, Nature, Rule};
use crate::model::view::{List, peek};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;
use crate::policy::psp::SecurityPolicy;

pub(super) const CHOSEN: &str = "kubernetes.io/psp";

const MOST_FAILURES_EXPLAINED: usize = 100;

pub(super) static ANNOTATION: Rule = Rule {
    id: "psp/annotation",
    built_in: Action::Enforce,
    nature: Nature::Patch,
    summary: "Records the chosen policy in the annotation kubernetes.io/psp.",
    why: "Of the usable policies in byte order of name, the first that admits the pod unchanged is chosen, or else \
          the first that admits it with defaults.",
    example: Example::new(
        "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: app, image: example.com/app:1}]}\nmetadata:\n  name: web\n  ",
        "annotations: {}",
        "annotations: {kubernetes.io/psp: example}",
    )
    .policy(super::ENABLED)
    .given(super::open_policy!()),
};

pub struct Admission<'a> {
    pub pod: Pod<'a>,
    pub scope: &'a Scope<'a>,
    pub origin: Origin,
    pub answers: &'a Answers,
    /// Whether the pod runs already, so that its fields cannot change.
    pub running: bool,
}

#[derive(Default)]
pub struct Decision {
    pub violations: Vec<Violation>,
    pub chosen: Option<String>,
    pub question: Option<Question>,
}

/// How well a policy fits. The lowest wins, and among equals the first by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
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

impl<'a> Admission<'a> {
    /// The defaults of the chosen policy. A pod that none admits gets none, and is denied when it is judged.
    pub fn fill(&self) -> Decision {
        let grants = Grants::of(self);
        let trial = |policy| self.trial(policy);
        let Some(trial) = self
            .earlier_choice(&grants)
            .or_else(|| self.best(&grants, trial))
        else {
            return self.refuse(&grants, trial, false);
        };
        let mut decision = self.admit(&grants, trial.policy);
        decision.violations = trial.defaults.into_iter().chain(trial.copies).collect();
        let (pod, name) = (&self.pod, &*trial.policy.name);
        let recorded =
            pod.is_template() || !pod.is_whole() || pod.metadata.annotation(CHOSEN) == Some(name);
        if !recorded && self.scope.settings.action(&ANNOTATION) == Action::Enforce {
            let message = format!("PodSecurityPolicy {name:?} admits the pod");
            Report::new(&ANNOTATION, &mut decision.violations).fill(
                pod.annotation_path(CHOSEN),
                message,
                name,
            );
        }
        decision
    }

    /// After all patches, the pod must pass some usable policy as it stands.
    pub fn judge(&self) -> Decision {
        let grants = Grants::of(self);
        let as_it_stands = |policy| {
            let mut trial = self.trial(policy);
            let copies = std::mem::take(&mut trial.copies)
                .into_iter()
                .filter(|_| !self.running);
            let lacking = std::mem::take(&mut trial.defaults)
                .into_iter()
                .chain(copies);
            // Defaults are only worth naming for a policy that would otherwise admit the pod.
            if self.origin != Origin::Stored
                && !trial
                    .failures
                    .iter()
                    .any(|failure| self.scope.enforces(failure))
            {
                trial
                    .failures
                    .extend(lacking.filter(|default| self.scope.enforces(default)));
                trial
                    .failures
                    .iter_mut()
                    .for_each(|failure| failure.edits.clear());
            }
            trial.counts_as_changed = false;
            trial
        };
        // The policy that gave the defaults nearly always passes, and spares trying the others.
        let recorded = self
            .recorded(&grants)
            .map(as_it_stands)
            .filter(|trial| trial.failures.is_empty());
        match recorded.or_else(|| self.best(&grants, as_it_stands)) {
            Some(trial) => Decision {
                violations: trial.failures,
                ..self.admit(&grants, trial.policy)
            },
            None => self.refuse(&grants, as_it_stands, true),
        }
    }

    fn policies(&self) -> impl Iterator<Item = &'a SecurityPolicy> + use<'a> {
        self.scope
            .config
            .security_policies
            .iter()
            .map(|policy| &**policy)
    }

    fn trial(&self, policy: &'a SecurityPolicy) -> Trial<'a> {
        Trial::run(self.pod, policy, self.gains_token_volume())
    }

    fn recorded(&self, grants: &Grants) -> Option<&'a SecurityPolicy> {
        let name = self.pod.metadata.annotation(CHOSEN)?;
        self.policies()
            .find(|policy| policy.name == name)
            .filter(|_| grants.may_use(name))
    }

    /// When we are called again, after a sidecar was injected, the defaults of a second policy must not be mixed in.
    fn earlier_choice(&self, grants: &Grants) -> Option<Trial<'a>> {
        self.pod
            .metadata
            .annotation(PATCHED_ANNOTATION)
            .filter(|rules| rules.contains("psp/"))?;
        let trial = self.trial(self.recorded(grants)?);
        // Anyone can write the annotations, so the pod must also show the policy's work, in all but its new containers.
        let depth = self.pod.path("spec.containers").segments().len() + 1;
        let has_defaults = |container: &Container| {
            trial.defaults.iter().all(|default| {
                default.image.is_some()
                    && default.path.segments().get(..depth) != Some(container.path("").segments())
            })
        };
        (self
            .pod
            .containers()
            .any(|container| has_defaults(&container))
            && self.fit(&trial).is_some())
        .then_some(trial)
    }

    fn fit(&self, trial: &Trial) -> Option<Fit> {
        let changed = trial.counts_as_changed || !trial.defaults.is_empty();
        let standing = trial
            .failures
            .iter()
            .filter(|failure| self.scope.exception_for(failure).is_none());
        let actions: Vec<_> = standing
            .map(|failure| self.scope.action(failure))
            .filter(|action| *action != Action::Skip)
            .collect();
        match actions.len() {
            0 if trial.failures.is_empty() => Some(Fit::Passes { changed }),
            0 => Some(Fit::Excused { changed }),
            failures => {
                (!actions.contains(&Action::Enforce)).then_some(Fit::Tolerated { failures })
            }
        }
    }

    fn best(
        &self,
        grants: &Grants,
        run: impl Fn(&'a SecurityPolicy) -> Trial<'a>,
    ) -> Option<Trial<'a>> {
        let mut best: Option<(Fit, Trial)> = None;
        for trial in self
            .policies()
            .filter(|policy| grants.may_use(&policy.name))
            .map(run)
        {
            let Some(fit) = self.fit(&trial) else {
                continue;
            };
            if fit
                == (Fit::Passes {
                    changed: trial.counts_as_changed,
                })
            {
                return Some(trial);
            }
            if best.as_ref().is_none_or(|(best_fit, _)| fit < *best_fit) {
                best = Some((fit, trial));
            }
        }
        best.map(|(_, trial)| trial)
    }

    fn admit(&self, grants: &Grants, policy: &SecurityPolicy) -> Decision {
        let name = &policy.name;
        let question = (!grants.is_listed(name))
            .then(|| self.question(grants, Some(name.clone()), Vec::new()));
        Decision {
            violations: Vec::new(),
            chosen: Some(name.clone()),
            question,
        }
    }

    fn refuse(
        &self,
        grants: &Grants,
        run: impl Fn(&'a SecurityPolicy) -> Trial<'a>,
        explain: bool,
    ) -> Decision {
        let (usable, others): (Vec<_>, Vec<_>) = self
            .policies()
            .partition(|policy| grants.may_use(&policy.name));
        let mut fits: Vec<_> = others
            .into_iter()
            .filter_map(|policy| Some((self.fit(&self.trial(policy))?, &policy.name)))
            .collect();
        fits.sort();
        let wanted: Vec<_> = fits.into_iter().map(|(_, name)| name.clone()).collect();
        let mut violations = Vec::new();
        if explain {
            violations.extend(
                (usable.is_empty() || self.answers.failure.is_some())
                    .then(|| grants.refusal(&wanted)),
            );
            for policy in usable {
                // Every policy can repeat every fault, so each gives only its first, those that deny ahead of the others.
                let mut failures = run(policy).failures;
                failures.sort_by_cached_key(|failure| !self.scope.enforces(failure));
                violations.extend(failures.into_iter().take(MOST_FAILURES_EXPLAINED));
            }
        }
        Decision {
            violations,
            chosen: None,
            question: Some(self.question(grants, None, wanted)),
        }
    }

    fn question(&self, grants: &Grants, granted: Option<String>, wanted: Vec<String>) -> Question {
        Question {
            service_account: grants.service_account.map(str::to_owned),
            granted,
            wanted,
        }
    }

    fn gains_token_volume(&self) -> bool {
        let (pod, scope) = (&self.pod, self.scope);
        let of_account = || {
            scope
                .facts
                .accounts
                .get(
                    scope.namespace,
                    pod.spec.service_account().unwrap_or("default"),
                )?
                .automount_token
        };
        let is_token =
            |mount: &Mount| mount.mount_path == "/var/run/secrets/kubernetes.io/serviceaccount";
        (pod.is_template() || self.origin == Origin::File)
            && pod.spec.automount_token.or_else(of_account).unwrap_or(true)
            && pod.containers().any(|container| {
                !peek::<List<Mount>>(container.volume_mounts)
                    .iter()
                    .any(is_token)
            })
    }
}
