//! Says beforehand what `--fix` would write, where no finding shows it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::checker::Checker;
use super::fix::Filling;
use super::overlays::Overlays;
use crate::manifest::{Inputs, Location};
use crate::model::findings::Effect;
use crate::model::kind::Kind;
use crate::report::{Forecast, Report};

impl Checker<'_> {
    /// By file. `report` is the one made of `inputs`.
    pub fn forecast(&self, inputs: &Inputs, report: &Report) -> Vec<Forecast> {
        let shown = shown_patches(report);
        let mut by_file: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for Filling { rule, object, .. } in self.rehearse(inputs) {
            if !shown.contains(&(&*object.source.name, object.span.start, rule.id())) {
                let rules = by_file.entry(object.source.name.clone()).or_default();
                rules.insert(rule.id().to_owned());
            }
        }
        let forecast = |(file, rules)| Forecast { file, rules };
        by_file.into_iter().map(forecast).collect()
    }

    fn rehearse(&self, inputs: &Inputs) -> Vec<Filling> {
        let documents: Vec<_> = inputs.documents.iter().chain(&inputs.built_from).collect();
        let overlays = Overlays::of(inputs, self);
        let mut defaults = self.writable(&documents, &overlays);
        // Only a changed Corefile calls for further fixes, and only the real thing can tell which.
        if defaults.iter().any(|it| it.kind == Kind::ConfigMap) {
            let mut sources: Vec<_> = documents.iter().map(|it| it.source.clone()).collect();
            sources.dedup_by(|left, right| Arc::ptr_eq(left, right));
            defaults.extend(self.fix(&sources, &overlays).written_later);
        }
        defaults
    }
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
