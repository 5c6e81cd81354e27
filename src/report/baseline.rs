//! `--baseline`: the findings of an earlier report, which do not fail the current run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fingerprint::Fingerprint;
use super::results::{CheckedObject, Comparison, Gone, Report};
use crate::manifest::{InputError, Source};

/// The findings of an earlier JSON report.
pub struct Baseline {
    /// In the order of the file.
    findings: Vec<Known>,
}

/// One finding of a baseline.
struct Known {
    key: Key,
    /// How many builds had it.
    count: usize,
    /// Whether its object was rendered from a kustomization or a chart.
    is_of_build: bool,
    described: Gone,
}

/// A finding's fingerprint, and the digest of what a Rule read. A finding of the baseline that has
/// no digest matches by its fingerprint alone.
type Key = (Fingerprint, Option<Fingerprint>);

#[derive(Deserialize)]
#[serde(expecting = "a report")]
struct BaselineFile {
    results: Vec<BaselineResult>,
}

#[derive(Deserialize)]
struct BaselineResult {
    kind: String,
    namespace: String,
    name: String,
    build: Option<String>,
    findings: Vec<BaselineFinding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BaselineFinding {
    rule: String,
    message: String,
    fingerprint: Option<String>,
    input_digest: Option<String>,
    #[serde(default)]
    also_in: Vec<IgnoredAny>,
}

impl Baseline {
    /// Reads a report that `--output json` wrote. Fails if a finding has no fingerprint.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        const ADVICE: &str = "write one with --output json";
        let name = path.display().to_string();
        let refusal = |cause: String| InputError::in_file(&name, cause);
        let bytes = std::fs::read(path).map_err(|error| refusal(error.to_string()))?;
        let source = Source::new(name.clone(), None, false, &bytes)?;
        let written: BaselineFile = serde_json::from_str(&source.text)
            .map_err(|error| refusal(format!("this is not a baseline: {error}; {ADVICE}")))?;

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
                let input_digest = finding.input_digest.as_deref().and_then(Fingerprint::parse);
                findings.push(Known {
                    key: (fingerprint, input_digest),
                    count: 1 + finding.also_in.len(),
                    is_of_build: result.build.is_some(),
                    described,
                });
            }
        }
        Ok(Self { findings })
    }

    /// Marks the report's findings that the baseline has, and lists the baseline's findings that
    /// are gone. `was_sought` says whether this run could have reported a given finding.
    pub fn compare(self, report: &mut Report, was_sought: impl Fn(&Gone) -> bool) {
        // Findings are counted: if the baseline has two with one fingerprint, a third is still new.
        let mut unmatched: HashMap<Key, usize> = HashMap::new();
        for known in &self.findings {
            *unmatched.entry(known.key).or_default() += known.count;
        }
        let mut take = |key| match unmatched.get_mut(&key) {
            Some(count @ 1..) => {
                *count -= 1;
                true
            }
            _ => false,
        };

        let mut comparison = Comparison::default();
        for placed in report.objects.iter_mut().flat_map(|it| &mut it.findings) {
            placed.is_known =
                take((placed.fingerprint, placed.input_digest)) || take((placed.fingerprint, None));
            comparison.known += usize::from(placed.is_known);
            comparison.new += usize::from(!placed.is_known);
        }
        // After an error nothing counts as gone, since unread input may still have the finding.
        if report.errors.is_empty() {
            let left = self.findings.into_iter().filter(|known| take(known.key));
            let left = left.filter(|known| !(known.is_of_build && report.is_rendering_off));
            let unseen = report
                .objects
                .iter()
                .filter(|it| it.unchecked.is_some() || it.is_uncheckable());
            let unseen = HashSet::<_>::from_iter(unseen.map(CheckedObject::title));
            let is_gone = |it: &Gone| was_sought(it) && !unseen.contains(&it.title());
            comparison.gone = left.map(|known| known.described).filter(is_gone).collect();
        }
        report.baseline = Some(comparison);
    }
}
