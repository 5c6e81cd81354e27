//! `plimsoll check`: judges each object as if it were created in a cluster that holds all the other inputs.

use std::collections::HashSet;

use serde_json::Value;

use crate::engine::{self, Outcome, Phase, Snapshot};
use crate::load;
use crate::manifest::{Document, InputError, Inputs};
use crate::model::facts::Facts;
use crate::model::request::{Object, Origin, Request, Target, User};
use crate::model::view::decode;
use crate::report::{Judged, Placed, Report};

pub struct Checker<'a> {
    pub snapshot: Snapshot<'a>,
    pub user: &'a User<'a>,
    /// For objects that name none.
    pub namespace: &'a str,
    /// Rule ids and families to report. Empty means all.
    pub select: &'a [String],
}

/// Adds the inputs to the facts, and sets aside those that cannot be read.
pub fn gather(inputs: &mut Inputs, facts: &mut Facts, namespace: &str) {
    let Inputs { documents, errors, .. } = inputs;
    documents.retain(|document| load::add_fact(facts, document, namespace).map_err(|error| errors.push(error)).is_ok());
}

impl Checker<'_> {
    pub fn report(&self, inputs: &Inputs) -> Report {
        let mut report = Report { errors: inputs.errors.clone(), skipped: inputs.skipped, ..Report::default() };
        for document in &inputs.documents {
            match self.judge(document, Phase::Mutate) {
                Ok(outcome) => report.objects.push(self.describe(document, outcome, true)),
                Err(error) => report.errors.push(error),
            }
        }
        report
    }

    pub fn judge(&self, document: &Document, first: Phase) -> Result<Outcome, InputError> {
        // No cluster serves the removed API any more, so such a policy in the input is nothing to judge.
        let removed = document.kind_name == "PodSecurityPolicy" && document.api_version.ends_with("/v1beta1");
        let Some(kind) = document.kind.filter(|_| !removed) else { return Ok(Outcome::default()) };
        let (namespace, object) = (document.namespace(self.namespace), Object::Json(&document.json));
        let request = Request {
            kind,
            target: Target::Object,
            namespace,
            user: self.user,
            object,
            old: None,
            origin: Origin::File,
        };
        let mut outcome = engine::admit(&self.snapshot, &request, first);
        if let Some(error) = outcome.unreadable {
            return Err(document.error(error));
        }
        outcome.select(self.select);
        Ok(outcome)
    }

    pub fn describe(&self, document: &Document, outcome: Outcome, signed: bool) -> Judged {
        let patch =
            outcome.edits().next().map(|_| outcome.patch(&decode::<Value>(&document.json).unwrap_or_default(), signed));
        let place = |finding: engine::Finding| Placed {
            location: Some(document.locate_violation(&finding.violation)),
            finding,
        };
        let mut findings: Vec<_> = outcome.findings.into_iter().map(place).collect();
        findings.sort_by_key(|placed| {
            (placed.finding.effect, placed.location.as_ref().map(|location| location.span.start))
        });
        // Both phases may have used the same Exception for the same field.
        let (mut excused, mut seen) = (outcome.excused, HashSet::new());
        excused.retain(|excused| seen.insert((excused.rule.id, excused.path.clone())));
        Judged {
            location: Some(document.locate(&Default::default())),
            api_version: document.api_version.clone(),
            kind: document.kind_name.clone(),
            namespace: document.namespace(self.namespace).to_owned(),
            name: document.display_name().to_owned(),
            patch: patch.unwrap_or_default(),
            findings,
            excused,
        }
    }
}
