//! One evaluation: finds the effective policy, and turns violations into findings.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use super::{Effect, Excused, Finding, Outcome, Phase, Snapshot};
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::metadata::{Metadata, PATCHED_ANNOTATION};
use crate::model::path::Path;
use crate::model::pod::Pod;
use crate::model::request::{Origin, Request, Target};
use crate::model::rule::Action;
use crate::model::view::{FieldError, Map};
use crate::model::violation::Violation;
use crate::policy::exception::Exception;
use crate::policy::{Inheritance, Scope, Settings, Subject};
use crate::rules::own;

pub(super) struct Run<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub request: &'a Request<'a>,
    pub phase: Phase,
    labels: Cow<'a, Labels>,
    pub settings: Arc<Settings>,
}

impl<'a> Run<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, request: &'a Request<'a>, phase: Phase) -> Self {
        let known = snapshot
            .facts
            .namespaces
            .get("", request.namespace)
            .or(snapshot.fetched_namespace);
        let labels = known.map_or_else(
            || Cow::Owned(Labels::of_namespace(request.namespace, &Map::default())),
            Cow::Borrowed,
        );
        Self {
            snapshot,
            request,
            phase,
            settings: snapshot.config.settings(&labels),
            labels,
        }
    }

    pub fn is_create(&self) -> bool {
        self.request.old.is_none()
    }

    pub fn scope<'s>(&'s self, metadata: &'s Metadata<'s>, pod: Option<Pod<'s>>) -> Scope<'s> {
        let Request {
            kind,
            target,
            namespace,
            user,
            origin,
            ..
        } = *self.request;
        let kind = if let Target::Scale(workload) = target {
            workload
        } else {
            kind
        };
        let trusted = origin == Origin::Stored || user.is_workload_controller();
        let inheritance = if trusted {
            Inheritance::Full
        } else {
            Inheritance::Nothing
        };
        Scope {
            config: self.snapshot.config,
            settings: &self.settings,
            facts: self.snapshot.facts,
            namespace,
            namespace_labels: &self.labels,
            subject: Subject {
                kind,
                metadata,
                pod,
                user,
                inheritance,
            },
            now: self.snapshot.now,
            owners: OnceCell::new(),
        }
    }

    /// Why this request's policy is unknown, if it is.
    pub fn blindness(&self) -> Option<Violation> {
        let blind = self.snapshot.blind.map(|cause| {
            (
                cause.to_owned(),
                "try again; if it persists, read Plimsoll's log".to_owned(),
            )
        });
        let invalid = self.settings.invalid.as_ref().map(|(policy, error)| {
            (
                format!("Policy {policy:?} selects this namespace and is invalid: {error}"),
                format!("correct or delete Policy {policy:?}"),
            )
        });
        blind
            .or(invalid)
            .map(|(cause, fix)| self.cannot_judge(Path::default(), cause, fix))
    }

    pub fn cannot_read(&self, error: FieldError) -> Outcome {
        let cause = format!("the object cannot be read: {}", error.cause);
        let mut violation = self.cannot_judge(error.path.clone(), cause, "correct the field");
        // The API server sends neither a malformed template nor an object that is no map.
        if self.request.kind.pod_path().is_some() || error.path.is_root() {
            violation.cap = Action::Enforce;
        }
        Outcome {
            unreadable: Some(error),
            ..self.finish(&self.scope(&Metadata::default(), None), vec![violation])
        }
    }

    /// Security fails closed, and advice fails open.
    fn cannot_judge(&self, path: Path, cause: String, fix: impl Into<String>) -> Violation {
        let mut violation = Violation::new(&own::CANNOT_JUDGE, path, cause, fix);
        let closed = self.request.kind == Kind::Pod || Kind::OWN.contains(&self.request.kind);
        violation.binding = true;
        violation.at_most(if closed {
            Action::Enforce
        } else {
            Action::Warn
        });
        violation
    }

    pub fn finish(&self, scope: &Scope, violations: Vec<Violation>) -> Outcome {
        let mut outcome = Outcome::default();
        let unsure = self.snapshot.blind.is_some()
            && self.request.kind != Kind::Pod
            && !Kind::OWN.contains(&self.request.kind);
        for violation in violations {
            let effect = match scope.action(&violation) {
                Action::Skip => continue,
                Action::Audit => Effect::Audit,
                Action::Warn => Effect::Warn,
                Action::Enforce if !violation.edits.is_empty() => Effect::Patch,
                // The Policy or Exception that would allow it may be among what is missing.
                Action::Enforce if unsure => Effect::Warn,
                Action::Enforce => Effect::Deny,
            };
            match scope.exception_for(&violation) {
                None => {
                    let policy = (effect != Effect::Patch)
                        .then(|| self.policy_behind(&violation))
                        .flatten();
                    outcome.findings.push(Finding {
                        violation,
                        effect,
                        policy,
                    });
                }
                // A default that is left out for the sake of an excused check is no use of the Exception.
                Some(_) if violation.serves.is_some() && violation.rule.family() != "psp" => {}
                Some(exception) => {
                    if outcome
                        .excused
                        .iter()
                        .all(|earlier| earlier.exception.name != exception.name)
                    {
                        outcome
                            .findings
                            .extend(self.expiry_warning(exception, &violation));
                    }
                    outcome.excused.push(Excused {
                        rule: violation.rule,
                        path: violation.path,
                        exception: exception.clone(),
                    });
                }
            }
        }
        let metadata = scope.subject.metadata;
        if outcome.has(Effect::Patch) {
            outcome.already_patched = metadata
                .annotation(PATCHED_ANNOTATION)
                .unwrap_or_default()
                .to_owned();
        }
        if !outcome.excused.is_empty()
            || outcome
                .findings
                .iter()
                .any(|finding| finding.effect != Effect::Patch)
        {
            outcome.name = metadata.display_name().to_owned();
            outcome.images = scope
                .subject
                .pod
                .iter()
                .flat_map(|pod| pod.spec.images())
                .map(str::to_owned)
                .collect();
            outcome.owner = scope.top_owners().first().cloned();
        }
        outcome
    }

    fn policy_behind(&self, violation: &Violation) -> Option<Arc<str>> {
        let by_setting = || self.settings.origin(violation.setting?);
        self.settings
            .action_origin(violation.rule)
            .filter(|_| !violation.binding)
            .or_else(by_setting)
            .cloned()
    }

    fn expiry_warning(&self, exception: &Exception, excused: &Violation) -> Option<Finding> {
        let expires = exception
            .expires
            .filter(|_| exception.expires_soon(self.snapshot.now))?;
        let message = format!(
            "Exception {:?}, which excuses {} here, expires at {expires}",
            exception.name, excused.rule.id
        );
        let violation = Violation::new(
            &own::EXCEPTION_EXPIRING,
            excused.path.clone(),
            message,
            "remove the need for it, or extend it",
        );
        Some(Finding {
            violation,
            effect: Effect::Warn,
            policy: None,
        })
    }
}
