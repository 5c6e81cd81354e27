//! Judges the documents of some files, and describes each for a report.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::engine::{self, Finding, Outcome, Phase, Snapshot};
use crate::load;
use crate::manifest::{Document, InputError, Inputs};
use crate::model::facts::Facts;
use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::views::{Object, Origin, Request, User};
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
        self.judge_each(
            inputs,
            Phase::Mutate,
            |document, object, outcome| match outcome
                .and_then(|outcome| self.describe(document, object, outcome))
            {
                Ok(judged) => report.objects.push(judged),
                Err(error) => report.errors.push(error),
            },
        );
        report
    }

    pub(super) fn judge_each<'d>(
        &self,
        inputs: &'d Inputs,
        first: Phase,
        mut visit: impl FnMut(&'d Document, &Object, Result<Outcome, InputError>),
    ) {
        // Files have no order, so all are facts before any is judged.
        let mut facts = self.context.clone();
        let record = |document| load::add_fact(&mut facts, document, self.namespace);
        let recorded: Vec<_> = inputs.documents.iter().map(record).collect();

        let snapshot = Snapshot::new(self.config, &facts, self.excluded, Timestamp::now());
        for (document, recorded) in inputs.documents.iter().zip(recorded) {
            let object = Object::new(document.kind.clone(), &document.json);
            let outcome = recorded.and_then(|()| self.judge(&snapshot, document, &object, first));
            visit(document, &object, outcome);
        }
    }

    fn judge(
        &self,
        snapshot: &Snapshot,
        document: &Document,
        object: &Object,
        first: Phase,
    ) -> Result<Outcome, InputError> {
        // No cluster serves the removed API any more, so such a policy is nothing to judge.
        if document.kind == Kind::PodSecurityPolicy && document.api_version.ends_with("/v1beta1") {
            return Ok(Outcome::default());
        }
        let namespace = document.namespace(self.namespace);
        let request = Request::create(object, namespace, self.user, Origin::File);
        let mut outcome = engine::admit(snapshot, &request, first);
        if let Some(error) = outcome.unreadable {
            return Err(document.error(error));
        }
        outcome.select(self.select);
        Ok(outcome)
    }

    fn describe(
        &self,
        document: &Document,
        object: &Object,
        outcome: Outcome,
    ) -> Result<Judged, InputError> {
        let patch = outcome
            .patch(object)
            .map_err(|error| document.error(error))?;
        // Both phases may have used the same Exception for the same field.
        let mut excused = outcome.excused;
        let mut seen = HashSet::new();
        excused.retain(|excused| seen.insert((excused.rule.clone(), excused.path.clone())));
        Ok(Judged {
            location: Some(document.locate(&Path::default())),
            api_version: document.api_version.clone(),
            kind: document.kind.to_string(),
            namespace: document.namespace(self.namespace).to_owned(),
            name: document.display_name().to_owned(),
            generated: document.name().is_empty(),
            team: None,
            images: outcome.images,
            patch,
            findings: place(outcome.findings, document),
            excused,
        })
    }
}

/// The strongest first, and among equals in the order of the file.
fn place(findings: Vec<Finding>, document: &Document) -> Vec<Placed> {
    let locate = |finding: Finding| Placed {
        location: Some(document.locate_violation(&finding.violation)),
        finding,
    };
    let mut placed: Vec<_> = findings.into_iter().map(locate).collect();
    placed.sort_by_key(|placed| {
        let offset = placed.location.as_ref().map(|location| location.span.start);
        (placed.finding.effect, offset)
    });
    placed
}
