//! Records what `test` and `--explain` need to know of an object.

use crate::engine::{self, Outcome, Snapshot};
use crate::manifest::Document;
use crate::model::findings::RuleRef;
use crate::model::json::patch;
use crate::model::views::Request;
use crate::report::Trial;

/// What a report is needed for, beyond its findings.
#[derive(Clone, Copy, Default)]
pub struct Purpose<'a> {
    /// Whether the objects are tests, whose annotations can describe another request.
    pub is_test: bool,
    pub explained: Option<&'a RuleRef>,
    /// The rules whose traces are needed for either purpose.
    pub traced: &'a [RuleRef],
}

impl Purpose<'_> {
    pub(super) fn trial(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        request: &Request,
        outcome: &Outcome,
    ) -> Trial {
        let mut trial = Trial::default();
        if let Some(rule) = self.explained {
            trial.explanation = engine::explain(snapshot, request, rule, outcome);
        }
        if self.is_test {
            let matching = outcome.remarks.traces.iter().filter(|it| it.is_matched);
            trial.matched = matching.map(|it| it.rule.clone()).collect();
            trial.not_idempotent = outcome.remarks.not_idempotent.clone();
            trial.out_of_order = outcome.remarks.out_of_order.clone();
            trial.annotations = document.to_value()["metadata"]["annotations"].clone();
            trial.admitted = request.object.to_value().unwrap_or_default();
            patch::apply(outcome.edits(), &mut trial.admitted);
        }
        trial
    }
}
