//! The one judge behind `serve`, `check` and `audit`: a pure function of a request and a snapshot.

mod budgets;
mod claims;
mod coredns;
mod outcome;
mod own_kinds;
mod pods;
mod run;
mod workloads;

use jiff::Timestamp;
use serde_json::Value;

pub use outcome::{Effect, Excused, Finding, Outcome};
use run::Run;

use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::patch;
use crate::model::rbac::Answers;
use crate::model::request::{Object, Request, Target};
use crate::model::view::{FieldError, decode, refuse_too_wide};
use crate::policy::Config;

/// Everything that a verdict depends on, apart from the request.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub config: &'a Config,
    pub facts: &'a Facts,
    /// Namespaces, beside `kube-system`, in which only the `coredns` family runs.
    pub excluded: &'a [String],
    pub now: Timestamp,
    /// The labels of the request's namespace, where the facts lack it.
    pub fetched_namespace: Option<&'a Labels>,
    /// Why the policy for the request's namespace cannot be known.
    pub blind: Option<&'a str>,
    pub answers: &'a Answers,
}

impl<'a> Snapshot<'a> {
    pub fn new(
        config: &'a Config,
        facts: &'a Facts,
        excluded: &'a [String],
        now: Timestamp,
    ) -> Self {
        static NONE: Answers = Answers {
            all_allowed: false,
            by_policy: std::collections::BTreeMap::new(),
            failure: None,
        };
        Self {
            config,
            facts,
            excluded,
            now,
            fetched_namespace: None,
            blind: None,
            answers: &NONE,
        }
    }

    pub fn is_excluded(excluded: &[String], namespace: &str) -> bool {
        namespace == "kube-system" || excluded.iter().any(|excluded| excluded == namespace)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// Fills in defaults, and never judges: sidecars may still be injected.
    Mutate,
    /// Like `Mutate`, for a file's author, who owns the templates too.
    Fix,
    Validate,
}

pub fn evaluate(snapshot: &Snapshot, request: &Request, phase: Phase) -> Outcome {
    let run = Run::new(snapshot, request, phase);
    let mut texts = [Some(request.object), request.old]
        .into_iter()
        .flatten()
        .map(Object::json);
    texts
        .try_for_each(refuse_too_wide)
        .and_then(|()| judge(&run))
        .and_then(|outcome| Ok(outcome.and(coredns::judge(&run)?)))
        .unwrap_or_else(|error| run.cannot_read(error))
}

fn judge(run: &Run) -> Result<Outcome, FieldError> {
    let request = run.request;
    match request.kind {
        kind if Kind::OWN.contains(&kind) => own_kinds::judge(run),
        _ if Snapshot::is_excluded(run.snapshot.excluded, request.namespace) => {
            Ok(Outcome::default())
        }
        _ if matches!(request.target, Target::Scale(_)) => budgets::scale(run),
        Kind::Pod => pods::judge(run),
        Kind::PodDisruptionBudget => budgets::budget(run),
        Kind::HorizontalPodAutoscaler => budgets::autoscaler(run),
        Kind::PersistentVolumeClaim => claims::judge(run),
        kind if kind.pod_path().is_some() => workloads::judge(run),
        _ => Ok(Outcome::default()),
    }
}

/// Both phases, as the API server would run them: the defaults, then the verdict on the patched object.
pub fn admit(snapshot: &Snapshot, request: &Request, first: Phase) -> Outcome {
    let filled = evaluate(snapshot, request, first);
    if filled.unreadable.is_some() {
        return filled;
    }
    let patched = filled.edits().next().map(|_| {
        let mut object: Value = decode(request.object.json()).unwrap_or_default();
        patch::apply(filled.edits(), &mut object);
        object.to_string()
    });
    let object = patched.as_deref().map_or(request.object, Object::Json);
    evaluate(snapshot, &Request { object, ..*request }, Phase::Validate).and(filled)
}
