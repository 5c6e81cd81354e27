//! `--baseline`: the findings of an earlier report, which fail no run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::fingerprint::Fingerprint;
use super::results::{Comparison, Gone, Judged, Report};
use crate::manifest::{InputError, Source};

pub struct Baseline {
    /// In the order of the file.
    findings: Vec<(Fingerprint, Gone)>,
}

#[derive(Deserialize)]
#[serde(expecting = "a report")]
struct Written {
    results: Vec<WrittenResult>,
}

#[derive(Deserialize)]
struct WrittenResult {
    kind: String,
    namespace: String,
    name: String,
    findings: Vec<WrittenFinding>,
}

#[derive(Deserialize)]
struct WrittenFinding {
    rule: String,
    message: String,
    fingerprint: Option<String>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, InputError> {
        const ADVICE: &str = "write one with --output json";
        let name = path.display().to_string();
        let refusal = |cause: String| InputError::in_file(&name, cause);
        let bytes = std::fs::read(path).map_err(|error| refusal(error.to_string()))?;
        let source = Source::new(name.clone(), None, false, &bytes)?;
        let written: Written = serde_json::from_str(&source.text)
            .map_err(|error| refusal(format!("this is no baseline: {error}; {ADVICE}")))?;

        let mut findings = Vec::new();
        for result in written.results {
            for finding in result.findings {
                let Some(fingerprint) = finding.fingerprint.as_deref().and_then(Fingerprint::parse)
                else {
                    return Err(refusal(format!("a finding has no fingerprint; {ADVICE}")));
                };
                let described = Gone {
                    rule: finding.rule,
                    kind: result.kind.clone(),
                    namespace: result.namespace.clone(),
                    name: result.name.clone(),
                    message: finding.message,
                };
                findings.push((fingerprint, described));
            }
        }
        Ok(Self { findings })
    }

    /// Marks the findings that it holds. `was_sought` says whether this run could have found one.
    pub fn compare(self, report: &mut Report, was_sought: impl Fn(&Gone) -> bool) {
        // Two findings may share a fingerprint, and then a third is still new.
        let mut unmatched: HashMap<Fingerprint, usize> = HashMap::new();
        for (fingerprint, _) in &self.findings {
            *unmatched.entry(*fingerprint).or_default() += 1;
        }
        let mut take = |fingerprint| match unmatched.get_mut(&fingerprint) {
            Some(count @ 1..) => {
                *count -= 1;
                true
            }
            _ => false,
        };

        let mut comparison = Comparison::default();
        for placed in report.objects.iter_mut().flat_map(|it| &mut it.findings) {
            placed.is_known = take(placed.fingerprint);
            comparison.known += usize::from(placed.is_known);
            comparison.new += usize::from(!placed.is_known);
        }
        // What could not be read may well still hold them.
        if report.errors.is_empty() {
            let left = self.findings.into_iter().filter(|(it, _)| take(*it));
            let unseen = report
                .objects
                .iter()
                .filter(|it| it.unjudged.is_some() || it.is_unjudgeable());
            let unseen = HashSet::<_>::from_iter(unseen.map(Judged::title));
            let is_gone = |it: &Gone| was_sought(it) && !unseen.contains(&it.title());
            comparison.gone = left.map(|(_, gone)| gone).filter(is_gone).collect();
        }
        report.baseline = Some(comparison);
    }
}
