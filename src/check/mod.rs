//! `plimsoll check`: judges each object as if it were created in a cluster that holds all the other inputs.

pub mod fix;
mod splice;

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::Value;

use crate::engine::{self, Outcome, Phase, Snapshot};
use crate::load;
use crate::manifest::{Document, InputError, Inputs};
use crate::model::facts::Facts;
use crate::model::request::{Object, Origin, Request, Target, User};
use crate::model::view::decode;
use crate::policy::Config;
use crate::report::{Judged, Placed, Report};

pub struct Checker<'a> {
    pub config: &'a Config,
    /// The facts of the `--policy` files.
    pub context: &'a Facts,
    pub excluded: &'a [String],
    pub user: &'a User<'a>,
    /// For objects that name none.
    pub namespace: &'a str,
    /// Rule ids and families to report. Empty means all.
    pub select: &'a [String],
}

impl Checker<'_> {
    pub fn report(&self, inputs: &Inputs) -> Report {
        let mut report = Report {
            errors: inputs.errors.clone(),
            skipped: inputs.skipped,
            ..Report::default()
        };
        self.judge_each(inputs, Phase::Mutate, |document, outcome| match outcome {
            Ok(outcome) => report.objects.push(self.describe(document, outcome)),
            Err(error) => report.errors.push(error),
        });
        report
    }

    fn judge_each<'d>(
        &self,
        inputs: &'d Inputs,
        first: Phase,
        mut visit: impl FnMut(&'d Document, Result<Outcome, InputError>),
    ) {
        let mut facts = self.context.clone();
        let recorded: Vec<_> = inputs
            .documents
            .iter()
            .map(|document| load::add_fact(&mut facts, document, self.namespace))
            .collect();
        let snapshot = Snapshot::new(self.config, &facts, self.excluded, Timestamp::now());
        for (document, recorded) in inputs.documents.iter().zip(recorded) {
            visit(
                document,
                recorded.and_then(|()| self.judge(&snapshot, document, first)),
            );
        }
    }

    fn judge(
        &self,
        snapshot: &Snapshot,
        document: &Document,
        first: Phase,
    ) -> Result<Outcome, InputError> {
        // No cluster serves the removed API any more, so such a policy in the input is nothing to judge.
        let removed =
            document.kind_name == "PodSecurityPolicy" && document.api_version.ends_with("/v1beta1");
        let Some(kind) = document.kind.filter(|_| !removed) else {
            return Ok(Outcome::default());
        };
        let (namespace, object) = (
            document.namespace(self.namespace),
            Object::Json(&document.json),
        );
        let request = Request {
            kind,
            target: Target::Object,
            namespace,
            user: self.user,
            object,
            old: None,
            origin: Origin::File,
        };
        let mut outcome = engine::admit(snapshot, &request, first);
        if let Some(error) = outcome.unreadable {
            return Err(document.error(error));
        }
        outcome.select(self.select);
        Ok(outcome)
    }

    fn describe(&self, document: &Document, outcome: Outcome) -> Judged {
        let patch = outcome
            .edits()
            .next()
            .map(|_| outcome.patch(&decode::<Value>(&document.json).unwrap_or_default()));
        let place = |finding: engine::Finding| Placed {
            location: Some(document.locate_violation(&finding.violation)),
            finding,
        };
        let mut findings: Vec<_> = outcome.findings.into_iter().map(place).collect();
        findings.sort_by_key(|placed| {
            (
                placed.finding.effect,
                placed.location.as_ref().map(|location| location.span.start),
            )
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
            generated: document.name().is_empty(),
            team: None,
            images: outcome.images,
            patch: patch.unwrap_or_default(),
            findings,
            excused,
        }
    }
}
