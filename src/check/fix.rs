//! `check --fix`: writes the defaults into the files' own text. Nothing is kept unless it parses back to exactly the
//! patched object.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::Value;

use super::Checker;
use super::splice::{self, Splice};
use crate::engine::{Effect, Phase};
use crate::manifest::{self, Document, Inputs, Role, Source};
use crate::model::kind::Kind;
use crate::model::patch;
use crate::model::path::Path;
use crate::model::view::decode;
use crate::model::violation::Violation;

/// One fix can call for another: a probe waits for its plugin in the Corefile.
const MOST_ROUNDS: usize = 3;

pub struct Fixed {
    /// The new state of each source, in order.
    pub sources: Vec<Arc<Source>>,
    /// Each default that was not written, and why.
    pub left: BTreeSet<String>,
}

/// What one document should become, and the changes of text that should make it so.
struct Plan<'a> {
    document: &'a Document,
    violations: Vec<Violation>,
    splices: Vec<Splice>,
    expected: Value,
}

impl Checker<'_> {
    pub fn fix(&self, originals: &[Arc<Source>]) -> Fixed {
        let mut fixed = Fixed {
            sources: originals.to_vec(),
            left: BTreeSet::new(),
        };
        for _ in 0..MOST_ROUNDS {
            let (inputs, mut plans) = (parse_all(&fixed.sources), Vec::new());
            fixed.left.clear();
            self.judge_each(&inputs, Phase::Fix, |document, outcome| {
                let violations = outcome
                    .iter()
                    .flat_map(|outcome| outcome.with(Effect::Patch))
                    .map(|finding| finding.violation.clone());
                plans.push(plan(document, violations.collect(), &mut fixed.left));
            });
            let (mut changed, mut files) = (
                false,
                plans
                    .chunk_by_mut(|left, right| {
                        Arc::ptr_eq(&left.document.source, &right.document.source)
                    })
                    .peekable(),
            );
            for source in &mut fixed.sources {
                let plans = files.next_if(|plans| Arc::ptr_eq(&plans[0].document.source, source));
                if let Some(new) = plans.and_then(|plans| carry_out(source, plans, &mut fixed.left))
                {
                    (*source, changed) = (new, true);
                }
            }
            if !changed {
                break;
            }
        }
        fixed
    }
}

pub fn parse_all(sources: &[Arc<Source>]) -> Inputs {
    let mut inputs = Inputs::default();
    sources
        .iter()
        .for_each(|source| manifest::parse(source, Role::Manifests, &mut inputs));
    inputs
}

fn note(document: &Document, violation: &Violation, why: &str) -> String {
    let place = document.locate(&violation.path);
    format!(
        "{}:{}: {} at {}: {why}",
        place.source.name,
        place.line(),
        violation.rule.id,
        violation.path
    )
}

fn plan<'a>(
    document: &'a Document,
    violations: Vec<Violation>,
    left: &mut BTreeSet<String>,
) -> Plan<'a> {
    let is_shared = |violation: &Violation| {
        violation
            .edits
            .iter()
            .any(|edit| splice::crosses_shared(&document.root, &edit.path))
    };
    let (shared, mut violations): (Vec<_>, Vec<_>) = violations.into_iter().partition(is_shared);
    left.extend(shared.iter().map(|violation| {
        note(
            document,
            violation,
            "an anchor, alias or merge shares that text with other places",
        )
    }));
    let mut expected: Value = decode(&document.json).unwrap_or_default();
    if !violations.is_empty() && is_partial(document, &expected) {
        left.extend(violations.drain(..).map(|violation| {
            note(
                document,
                &violation,
                "it lacks a selector or containers, as a patch for kustomize does",
            )
        }));
    }
    let anchored = patch::anchor(
        violations.iter().flat_map(|violation| &violation.edits),
        &expected,
    );
    patch::apply(&anchored, &mut expected);
    Plan {
        splices: splice::for_edits(&document.source.text, &document.root, &anchored),
        document,
        violations,
        expected,
    }
}

/// Defaults written into a patch would override what its base sets.
fn is_partial(document: &Document, object: &Value) -> bool {
    let Some(pod) = document.kind.and_then(Kind::pod_path) else {
        return false;
    };
    let lacks = |path: Path| patch::value_at(object, path.segments()).is_none();
    lacks(Path::from(pod).join("spec.containers"))
        || document.api_version == "apps/v1" && lacks("spec.selector".into())
}

/// The file with every plan that holds up. One that does not is dropped, and the rest are tried again.
fn carry_out(
    source: &Source,
    plans: &mut [Plan],
    left: &mut BTreeSet<String>,
) -> Option<Arc<Source>> {
    while plans.iter().any(|plan| !plan.violations.is_empty()) {
        let new = Arc::new(source.with_text(splice::apply(
            &source.text,
            plans.iter().flat_map(|plan| &plan.splices),
        )));
        let reread = parse_all(std::slice::from_ref(&new)).documents;
        let differs = |(index, plan): &(usize, &Plan)| {
            reread
                .get(*index)
                .and_then(|document| decode::<Value>(&document.json).ok())
                .as_ref()
                != Some(&plan.expected)
        };
        let mut wrong: Vec<_> = plans
            .iter()
            .enumerate()
            .filter(differs)
            .map(|(index, _)| index)
            .collect();
        if wrong.is_empty() && reread.len() == plans.len() {
            return Some(new);
        }
        // Where a document no longer parses, those after it only seem wrong.
        wrong.truncate(if reread.len() == plans.len() {
            usize::MAX
        } else {
            1
        });
        wrong.retain(|&index| !plans[index].violations.is_empty());
        for index in if wrong.is_empty() {
            (0..plans.len()).collect()
        } else {
            wrong
        } {
            let Plan {
                document,
                violations,
                splices,
                expected,
            } = &mut plans[index];
            left.extend(
                violations
                    .drain(..)
                    .map(|violation| note(document, &violation, "its layout allows no safe edit")),
            );
            splices.clear();
            *expected = decode(&document.json).unwrap_or_default();
        }
    }
    None
}

/// Replaces a file in one step, through any link to it, keeping its permissions and encoding.
pub fn write_atomically(path: &std::path::Path, old: &Source, new: &Source) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = path.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    if std::fs::read(&path)? != old.to_bytes() {
        return Err(io::Error::other("the file changed after it was read"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(&new.to_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
