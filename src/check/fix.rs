//! `check --fix`: writes defaults into the text of the files. An edit is kept only if the new text
//! parses to exactly the patched object.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::checker::{Checker, Defaults};
use super::overlays::Overlays;
use super::splice::{self, Splice};
use crate::manifest::{self, Document, InputError, InputRole, Inputs, Location, Source};
use crate::model::findings::{RuleRef, Violation};
use crate::model::json::patch::Edit;
use crate::model::json::{Path, diff, patch};
use crate::model::kind::Kind;

/// One fix can make another possible: a CoreDNS probe is added only once the Corefile has the
/// plugin that serves it.
const MOST_ROUNDS: usize = 3;

/// The result of fixing some sources in memory.
pub struct Fixed {
    /// The new state of each source, in order.
    pub sources: Vec<Arc<Source>>,
    /// Each default that was not written, and why.
    pub left: Vec<InputError>,
    /// The defaults that were written after the first round, because an earlier fix called for
    /// them.
    pub(super) written_later: Vec<Mutation>,
    /// The positions of the documents into which the mutations of Rules have been written.
    mutated: HashSet<usize>,
}

/// One rule's default for one object.
pub(super) struct Mutation {
    pub rule: RuleRef,
    pub kind: Kind,
    pub object: Location,
}

/// What one document should become, and the changes of text that should make it so.
struct Plan<'a> {
    document: &'a Document,
    defaults: Vec<Violation>,
    splices: Vec<Splice>,
    expected: Value,
    /// The defaults that will not be written, each with its location and the reason.
    left: Vec<InputError>,
}

impl Checker<'_> {
    /// Returns the sources with their defaults written in. No file is changed.
    pub fn fix(&self, originals: &[Arc<Source>], overlays: &Overlays) -> Fixed {
        let mut fixed = Fixed {
            sources: originals.to_vec(),
            left: Vec::new(),
            written_later: Vec::new(),
            mutated: HashSet::new(),
        };
        for round in 0..MOST_ROUNDS {
            if !self.fix_once(&mut fixed, overlays, round > 0) {
                break;
            }
        }
        fixed
    }

    /// Runs one round of fixes, and returns whether any text changed.
    fn fix_once(&self, fixed: &mut Fixed, overlays: &Overlays, is_later: bool) -> bool {
        let mut inputs = parse_all(&fixed.sources);
        overlays.place(&mut inputs.documents);
        let documents: Vec<_> = inputs.documents.iter().collect();
        let mut plans = self.drafts(&documents, overlays);
        // A mutation that is not idempotent would be written again in each round.
        for (position, plan) in plans.iter_mut().enumerate() {
            if fixed.mutated.contains(&position) && plan.has_mutations() {
                let why = "it would change the result again, as it will in each further --fix; \
                    see plimsoll test";
                plan.give_up(why, |it| it.rule.rule_type().has_mutations);
            }
        }
        plans.iter_mut().for_each(Plan::work_out);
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
        let mutated = plans
            .iter()
            .enumerate()
            .filter(|(_, plan)| plan.has_mutations());
        fixed.mutated.extend(mutated.map(|(position, _)| position));
        if is_later {
            let written = plans.iter().flat_map(Plan::mutations);
            fixed.written_later.extend(written);
        }
        fixed.left = plans.into_iter().flat_map(|plan| plan.left).collect();
        is_changed
    }

    fn drafts<'a>(&self, documents: &[&'a Document], overlays: &Overlays) -> Vec<Plan<'a>> {
        let draft = |(document, defaults)| Plan::new(document, defaults, overlays);
        self.defaults(documents, &[])
            .into_iter()
            .map(draft)
            .collect()
    }
}

/// The defaults of a document that the first round of `--fix` would try to write.
pub(super) fn writable((document, defaults): Defaults, overlays: &Overlays) -> Vec<Mutation> {
    Plan::new(document, defaults, overlays)
        .mutations()
        .collect()
}

impl<'a> Plan<'a> {
    /// Keeps the defaults that may be written into this document.
    fn new(document: &'a Document, defaults: Vec<Violation>, overlays: &Overlays) -> Self {
        let mut plan = Self {
            document,
            defaults,
            splices: Vec::new(),
            expected: Value::Null,
            left: Vec::new(),
        };
        let is_shared = |edit: &Edit| splice::crosses_shared(&document.root, &edit.path);
        let why = "an anchor, alias or merge shares that text with other places";
        plan.give_up(why, |default| default.edits.iter().any(is_shared));
        // Defaults written into a patch would override what its base sets.
        if document.is_partial() {
            let why = "it lacks a selector or containers, as a patch for kustomize does";
            plan.give_up(why, |_| true);
        }
        if overlays.lack(document) {
            plan.give_up("a kustomization that uses it could not be built", |_| true);
        }
        let why = "a kustomization makes something of it that would not get this default";
        plan.give_up(why, |default| overlays.rule_out(document, default));
        plan
    }

    fn has_mutations(&self) -> bool {
        self.defaults
            .iter()
            .any(|it| it.rule.rule_type().has_mutations)
    }

    fn work_out(&mut self) {
        let document = self.document;
        let written = document.to_value();
        self.expected = written.clone();
        patch::apply(
            self.defaults.iter().flat_map(|default| &default.edits),
            &mut self.expected,
        );
        let edits = diff(&written, &self.expected, &Path::default());
        self.splices = splice::for_edits(&document.source.text, &document.root, &edits);
    }

    fn mutations(&self) -> impl Iterator<Item = Mutation> {
        self.defaults.iter().map(|default| Mutation {
            rule: default.rule.clone(),
            kind: self.document.kind.clone(),
            object: self.document.locate(&Path::default()),
        })
    }

    /// Leaves out some defaults. A Rule's mutations are written together or not at all, and no edit
    /// is written that may lead into a part that they would have made.
    fn give_up(&mut self, why: &str, is_affected: impl Fn(&Violation) -> bool) {
        let mutations = self
            .defaults
            .iter()
            .filter(|it| it.rule.rule_type().has_mutations);
        let affected = mutations.filter(|it| is_affected(it));
        let rules = HashSet::<_>::from_iter(affected.map(|it| it.rule.clone()));
        let mut reshaped_by = None;
        for default in std::mem::take(&mut self.defaults) {
            let Violation {
                rule, path, edits, ..
            } = &default;
            let why = match &reshaped_by {
                _ if rules.contains(rule) || is_affected(&default) => why.to_owned(),
                Some(earlier) => format!("it may build on {earlier}, which is not written"),
                None => {
                    self.defaults.push(default);
                    continue;
                }
            };
            let reshapes =
                |it: &Edit| it.shifts_items() || it.value.is_object() || it.value.is_array();
            if rules.contains(rule) && edits.iter().any(reshapes) {
                reshaped_by.get_or_insert(rule.clone());
            }
            let place = self.document.locate(path);
            self.left
                .push(InputError::at(place, format!("{rule} at {path}: {why}")));
        }
    }

    fn abandon(&mut self) {
        self.give_up("its layout allows no safe edit", |_| true);
        self.splices.clear();
        self.expected = self.document.to_value();
    }

    fn has_work(&self) -> bool {
        !self.defaults.is_empty()
    }
}

fn parse_all(sources: &[Arc<Source>]) -> Inputs {
    let mut inputs = Inputs::default();
    for source in sources {
        manifest::parse(source, InputRole::Manifests, &mut inputs);
    }
    inputs
}

/// Returns the source with every plan applied that gives the expected object. A plan that fails is
/// abandoned, and the rest are tried again. Returns `None` if no plan has anything to write.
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

/// The indexes of the plans to abandon. `None` if every document came out as expected.
fn culprits(plans: &[Plan], reread: &[Document]) -> Option<Vec<usize>> {
    let is_wrong = |&index: &usize| {
        reread
            .get(index)
            .is_none_or(|document| document.to_value() != plans[index].expected)
    };
    let mut wrong: Vec<_> = (0..plans.len()).filter(is_wrong).collect();
    if reread.len() != plans.len() {
        // If a document no longer parses, the later documents shift and only seem to be wrong.
        wrong.truncate(1);
    } else if wrong.is_empty() {
        return None;
    }
    wrong.retain(|&index| plans[index].has_work());
    // A document without edits changed. The edit at fault is unknown, so all plans are abandoned.
    if wrong.is_empty() {
        wrong.extend(0..plans.len());
    }
    Some(wrong)
}
