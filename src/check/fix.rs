//! `check --fix`: writes the defaults into the files' own text. Nothing is kept unless it parses
//! back to exactly the patched object.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::Value;

use super::checker::Checker;
use super::splice::{self, Splice};
use crate::engine::Phase;
use crate::manifest::{self, Document, Inputs, Role, Source};
use crate::model::findings::{Effect, Violation};
use crate::model::json::patch::{Edit, value_at};
use crate::model::json::{Path, decode, patch};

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
    defaults: Vec<Violation>,
    splices: Vec<Splice>,
    expected: Value,
    /// The defaults that were given up, each with its place and cause.
    left: Vec<String>,
}

impl Checker<'_> {
    pub fn fix(&self, originals: &[Arc<Source>]) -> Fixed {
        let mut fixed = Fixed {
            sources: originals.to_vec(),
            left: BTreeSet::new(),
        };
        for _ in 0..MOST_ROUNDS {
            if !self.fix_once(&mut fixed) {
                break;
            }
        }
        fixed
    }

    /// Says whether any text changed.
    fn fix_once(&self, fixed: &mut Fixed) -> bool {
        let inputs = parse_all(&fixed.sources);
        let mut plans = self.plans(&inputs);
        let mut is_changed = false;
        let mut rest = &mut plans[..];
        for source in &mut fixed.sources {
            // Plans are in the order of their sources.
            let count = rest
                .iter()
                .take_while(|plan| Arc::ptr_eq(&plan.document.source, source))
                .count();
            let (own, later) = rest.split_at_mut(count);
            rest = later;
            if let Some(new) = carry_out(source, own) {
                *source = new;
                is_changed = true;
            }
        }
        fixed.left = plans.into_iter().flat_map(|plan| plan.left).collect();
        is_changed
    }

    fn plans<'a>(&self, inputs: &'a Inputs) -> Vec<Plan<'a>> {
        let mut plans = Vec::new();
        self.judge_each(inputs, Phase::Fix, |document, _, outcome| {
            // A document that cannot be judged stays as it is, and the report then says why.
            let outcome = outcome.unwrap_or_default();
            let defaults = outcome
                .with(Effect::Patch)
                .map(|finding| finding.violation.clone());
            plans.push(Plan::new(document, defaults.collect()));
        });
        plans
    }
}

impl<'a> Plan<'a> {
    fn new(document: &'a Document, defaults: Vec<Violation>) -> Self {
        let mut plan = Self {
            document,
            defaults,
            splices: Vec::new(),
            expected: value_of(document),
            left: Vec::new(),
        };
        let is_shared = |edit: &Edit| splice::crosses_shared(&document.root, &edit.path);
        let why = "an anchor, alias or merge shares that text with other places";
        plan.give_up(why, |default| default.edits.iter().any(is_shared));
        if is_partial(document, &plan.expected) {
            let why = "it lacks a selector or containers, as a patch for kustomize does";
            plan.give_up(why, |_| true);
        }
        let edits = plan.defaults.iter().flat_map(|default| &default.edits);
        let anchored = patch::anchor(edits, |path| value_at(&plan.expected, path).is_some());
        patch::apply(&anchored, &mut plan.expected);
        plan.splices = splice::for_edits(&document.source.text, &document.root, &anchored);
        plan
    }

    fn give_up(&mut self, why: &str, is_affected: impl Fn(&Violation) -> bool) {
        for Violation { rule, path, .. } in
            self.defaults.extract_if(.., |default| is_affected(default))
        {
            let place = self.document.locate(&path);
            let file = &place.source.name;
            self.left
                .push(format!("{file}:{}: {rule} at {path}: {why}", place.line()));
        }
    }

    fn abandon(&mut self) {
        self.give_up("its layout allows no safe edit", |_| true);
        self.splices.clear();
        self.expected = value_of(self.document);
    }

    fn has_work(&self) -> bool {
        !self.defaults.is_empty()
    }
}

fn parse_all(sources: &[Arc<Source>]) -> Inputs {
    let mut inputs = Inputs::default();
    for source in sources {
        manifest::parse(source, Role::Manifests, &mut inputs);
    }
    inputs
}

fn value_of(document: &Document) -> Value {
    decode(&document.json).unwrap_or_default()
}

/// Defaults written into a patch would override what its base sets.
fn is_partial(document: &Document, object: &Value) -> bool {
    if document.kind.pods().is_none() {
        return false;
    }
    let lacks = |path: Path| value_at(object, path.segments()).is_none();
    let needs_selector = document.api_version == "apps/v1";
    lacks(document.kind.pod_path().join("spec.containers"))
        || needs_selector && lacks("spec.selector".into())
}

/// The file with every plan that holds up. One that does not is dropped, and the rest are tried
/// again.
fn carry_out(source: &Source, plans: &mut [Plan]) -> Option<Arc<Source>> {
    while plans.iter().any(Plan::has_work) {
        let splices = plans.iter().flat_map(|plan| &plan.splices);
        let new = Arc::new(source.with_text(splice::apply(&source.text, splices)));
        let reread = parse_all(std::slice::from_ref(&new)).documents;
        let Some(culprits) = culprits(plans, &reread) else {
            return Some(new);
        };
        for index in culprits {
            plans[index].abandon();
        }
    }
    None
}

/// The positions of the plans to give up. `None` if every document came out as expected.
fn culprits(plans: &[Plan], reread: &[Document]) -> Option<Vec<usize>> {
    let is_wrong = |&index: &usize| {
        reread
            .get(index)
            .is_none_or(|document| value_of(document) != plans[index].expected)
    };
    let mut wrong: Vec<_> = (0..plans.len()).filter(is_wrong).collect();
    if reread.len() != plans.len() {
        // Where a document no longer parses, those after it only seem wrong.
        wrong.truncate(1);
    } else if wrong.is_empty() {
        return None;
    }
    wrong.retain(|&index| plans[index].has_work());
    // An untouched document changed, so there is no telling which edit did it.
    if wrong.is_empty() {
        wrong.extend(0..plans.len());
    }
    Some(wrong)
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
