//! Predicts the defaults that `--fix` would write although no finding shows them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::checker::Checker;
use super::fix::{Mutation, writable};
use super::overlays::Overlays;
use crate::manifest::{Inputs, Location};
use crate::model::findings::Effect;
use crate::model::kind::Kind;
use crate::report::{Forecast, Report};

impl Checker<'_> {
    /// Like `report`, and also sets the report's `would_fix`.
    pub fn report_with_forecast(&self, inputs: &Inputs) -> Report {
        let overlays = Overlays::of(inputs, self);
        let mut built_from = inputs.built_from.clone();
        overlays.place(&mut built_from);
        let documents: Vec<_> = inputs.documents.iter().chain(&built_from).collect();
        let mut mutations = Vec::new();
        let mut note = |defaults| mutations.extend(writable(defaults, &overlays));
        let mut report = if inputs.built_from.is_empty() {
            // `--fix` would see the same context, so one decoding serves both.
            self.report_and(inputs, &mut |snapshot, document, request| {
                note((document, self.defaults_of(snapshot, request)));
            })
        } else {
            self.defaults(&documents, &[]).into_iter().for_each(note);
            self.report(inputs)
        };
        // Only a changed Corefile leads to more fixes, and only running the fix shows which ones.
        if mutations.iter().any(|it| it.kind == Kind::ConfigMap) {
            let mut sources: Vec<_> = documents.iter().map(|it| it.source.clone()).collect();
            sources.dedup_by(|left, right| Arc::ptr_eq(left, right));
            mutations.extend(self.fix(&sources, &overlays).written_later);
        }
        report.would_fix = unannounced(mutations, &report);
        report
    }
}

/// The mutations that no finding in the report shows, grouped by file.
fn unannounced(mutations: Vec<Mutation>, report: &Report) -> Vec<Forecast> {
    let shown = shown_patches(report);
    let mut by_file: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for Mutation { rule, object, .. } in mutations {
        if !shown.contains(&(&*object.source.name, object.span.start, rule.id())) {
            let rules = by_file.entry(object.source.name.clone()).or_default();
            rules.insert(rule.id().to_owned());
        }
    }
    let forecast = |(file, rules)| Forecast { file, rules };
    by_file.into_iter().map(forecast).collect()
}

/// The file and offset of each object, with each rule that is reported to patch it.
fn shown_patches(report: &Report) -> HashSet<(&str, usize, &str)> {
    let mut shown = HashSet::new();
    for object in &report.objects {
        let Some(Location { source, span }) = &object.location else {
            continue;
        };
        let findings = object.findings.iter();
        for patch in findings.filter(|finding| finding.effect == Effect::Patch) {
            shown.insert((&*source.name, span.start, patch.rule.id()));
        }
    }
    shown
}
