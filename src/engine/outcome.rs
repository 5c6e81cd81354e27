//! What the engine returns.

use std::collections::BTreeSet;
use std::sync::Arc;

use json_patch::Patch;

use crate::model::findings::{Circumstances, Effect, RuleRef, Violation};
use crate::model::json::patch::{Edit, to_json_patch};
use crate::model::json::{FieldError, Path};
use crate::model::views::{Authorship, Metadata, Object, Owner, PATCHED_ANNOTATION};
use crate::policy::exception::Exception;
use crate::policy::is_of_admission_policy;
use crate::rules::input::Remarks;
use crate::rules::own::exception_expiring;
use crate::rules::table::CATALOG;

/// A violation that denies, warns, patches or is audited.
#[derive(Clone, Debug)]
pub struct Finding {
    pub violation: Violation,
    pub circumstances: Circumstances,
    pub effect: Effect,
    /// The Policy that caused the finding. `None` means the built-in policy, or a namespace's
    /// label.
    pub policy: Option<Arc<str>>,
    /// Whom to ask, for a denial.
    pub contact: Option<Arc<str>>,
}

/// A violation that an Exception lets through.
#[derive(Clone, Debug)]
pub struct Excused {
    pub rule: RuleRef,
    pub path: Path,
    pub value: Option<String>,
    pub exception: Arc<Exception>,
}

/// The findings and the patch for one request.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Once `Snapshot::most_listed` findings of one effect are listed, only the first further
    /// finding of each rule and Policy is added.
    pub findings: Vec<Finding>,
    /// Once `Snapshot::most_listed` are listed, only the first of each rule and Exception is added.
    pub excused: Vec<Excused>,
    /// How many findings of a rule and effect were left out of `findings`.
    pub unlisted: Vec<(RuleRef, Effect, usize)>,
    /// The edits of the built-in defaults that were left out of `findings`.
    pub(super) unlisted_edits: Vec<Edit>,
    /// The object after the mutations of Rules and admission policies, if they change it.
    pub(super) mutated: Option<Mutated>,
    /// The Rules that the object's `plimsoll.dev/patched` annotation lists already.
    pub(super) patched_earlier: Vec<RuleRef>,
    /// The workload at the top of the object's controller chain. It is set only if a violation is
    /// excused, or has an effect other than a patch.
    pub owner: Option<Owner>,
    /// The owners whose Exceptions the object can inherit, nearest first. Set when `owner` is.
    pub owners: Vec<Owner>,
    /// The images of the object's regular and init containers. Set when `owner` is.
    pub images: BTreeSet<String>,
    /// If `remarks.needs` asks for outside data, the rest of the outcome is the result without it.
    pub remarks: Remarks,
    /// Why the object could not be read. The outcome then reports only that.
    pub unreadable: Option<FieldError>,
    /// The Rules and admission policies whose result depends on unknown labels of the namespace.
    pub needing_namespace_labels: Vec<RuleRef>,
}

/// What the mutations of Rules and admission policies make of an object.
#[derive(Debug)]
pub(super) struct Mutated {
    pub json: String,
    /// The fewest edits that lead to `json`. The edits of the findings can undo each other.
    pub edits: Vec<Edit>,
}

impl Finding {
    /// Whether the finding is an edit that a Rule or an admission policy makes.
    pub fn is_mutation(&self) -> bool {
        self.effect == Effect::Patch && self.violation.rule.rule_type().has_mutations
    }
}

impl Outcome {
    /// Adds the findings of another evaluation of the same object.
    pub(super) fn and(mut self, other: Outcome) -> Self {
        self.findings.extend(other.findings);
        self.excused.extend(other.excused);
        self.unlisted.extend(other.unlisted);
        self.unlisted_edits.extend(other.unlisted_edits);
        self.mutated = self.mutated.or(other.mutated);
        self.patched_earlier.extend(other.patched_earlier);
        self.remarks.extend(other.remarks);
        self.needing_namespace_labels
            .extend(other.needing_namespace_labels);
        self.owner = self.owner.or(other.owner);
        if self.images.is_empty() {
            self.images = other.images;
        }
        if self.owners.is_empty() {
            self.owners = other.owners;
        }
        self
    }

    /// The listed findings that have this effect.
    pub fn with(&self, effect: Effect) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| finding.effect == effect)
    }

    /// Whether some finding has this effect.
    pub fn has(&self, effect: Effect) -> bool {
        self.with(effect).next().is_some()
    }

    /// How many findings have this effect, including the findings that are not listed.
    pub fn count(&self, effect: Effect) -> usize {
        let unlisted = self.unlisted.iter().filter(|(_, own, _)| *own == effect);
        let unlisted: usize = unlisted.map(|(_, _, count)| count).sum();
        self.with(effect).count() + unlisted
    }

    /// The edits of every finding that patches, whether it is listed or not.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        let of_mutations = self.mutated.iter().flat_map(|it| &it.edits);
        of_mutations.chain(self.defaults())
    }

    /// The edits of the built-in rules, which are made after the mutations.
    fn defaults(&self) -> impl Iterator<Item = &Edit> {
        let patching = self.with(Effect::Patch).filter(|it| !it.is_mutation());
        let listed = patching.flat_map(|finding| &finding.violation.edits);
        listed.chain(&self.unlisted_edits)
    }

    /// Keeps only the results of these rule ids and families. An empty list keeps everything.
    pub fn select(&mut self, names: &[String]) {
        if names.is_empty() {
            return;
        }
        let is_selected = |rule: &RuleRef| names.iter().any(|name| rule.is_named_by(name));
        self.excused.retain(|excused| is_selected(&excused.rule));
        self.needing_namespace_labels.retain(is_selected);
        let expiry_matters = !self.excused.is_empty();
        self.findings.retain(|finding| {
            let rule = &finding.violation.rule;
            is_selected(rule) || expiry_matters && *rule == exception_expiring::RULE
        });
    }

    /// The edits as a JSON Patch for `object`. The patch also records the patching rules in an
    /// annotation, unless Terraform would remove that annotation. Empty if there are no edits.
    pub fn patch(&self, object: &Object) -> Result<Patch, FieldError> {
        if !self.has(Effect::Patch) {
            return Ok(Patch::default());
        }
        let mutated =
            (self.mutated.as_ref()).map(|it| Object::new(object.kind().clone(), &it.json));
        let object = mutated.as_ref().unwrap_or(object);
        let signature = self.signature(object.metadata());
        let signature =
            signature.filter(|it| !Authorship::of_cluster(object).is_undone_by_terraform(it));
        let of_mutations = self.mutated.iter().flat_map(|it| it.edits.clone());
        let mut patch = to_json_patch(of_mutations.collect());
        patch
            .0
            .extend(object.patch(self.defaults().chain(&signature))?.0);
        Ok(patch)
    }

    /// `None` if only admission policies patch the object, since the API server records nothing.
    fn signature(&self, metadata: &Metadata) -> Option<Edit> {
        let patching = self
            .with(Effect::Patch)
            .map(|finding| finding.violation.rule.id());
        let mut patching = patching.filter(|id| !is_of_admission_policy(id)).peekable();
        patching.peek()?;
        // Anyone can write the annotation, so only ids of rules are kept from an earlier call.
        let is_rule = |id: &&str| {
            CATALOG
                .iter()
                .chain(&self.patched_earlier)
                .any(|it| it.id() == *id)
        };
        let earlier = metadata.patched_by().filter(is_rule);
        let ids: BTreeSet<_> = patching.chain(earlier).collect();
        let path = Path::from("metadata.annotations").key(PATCHED_ANNOTATION);
        Some(Edit::set(path, Vec::from_iter(ids).join(",")))
    }
}
