//! Storage: defaults for claims, and whether they will bind to what the Policy allows.

mod allowed_access_modes;
mod allowed_classes;
mod default_access_modes;
mod default_class;
mod default_size;
mod size_range;
mod size_unit;
mod unbindable_volume;
mod unknown_class;

use crate::model::claim::{BETA_CLASS_ANNOTATION, Claim};
use crate::model::kind::Kind;
use crate::model::path::Path;
use crate::model::request::Origin;
use crate::model::rule::{Nature, Rule};
use crate::model::violation::{Report, Violation};
use crate::policy::Scope;
use crate::policy::spec::Storage;

struct ClaimRule {
    rule: Rule,
    check: fn(&Case, &mut Report),
}

static RULES: &[&ClaimRule] = &[
    &default_class::RULE,
    &default_access_modes::RULE,
    &default_size::RULE,
    &allowed_classes::RULE,
    &allowed_access_modes::RULE,
    &size_range::RULE,
    &size_unit::RULE,
    &unknown_class::RULE,
    &unbindable_volume::RULE,
];

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|claim| &claim.rule)
}

/// A claim, or a template for one.
pub struct Case<'a> {
    claim: &'a Claim<'a>,
    old: Option<&'a Claim<'a>>,
    /// The text of a live request, whose managed fields tell who set the class.
    json: Option<&'a str>,
    /// Where a template sits in its object.
    base: Path,
    origin: Origin,
    scope: &'a Scope<'a>,
    storage: &'a Storage,
}

impl<'a> Case<'a> {
    pub fn new(
        claim: &'a Claim<'a>,
        old: Option<&'a Claim<'a>>,
        base: Path,
        origin: Origin,
        scope: &'a Scope<'a>,
    ) -> Self {
        Self {
            claim,
            old,
            json: None,
            base,
            origin,
            scope,
            storage: &scope.settings.spec.storage,
        }
    }

    pub fn fill(mut self, json: &'a str, found: &mut Vec<Violation>) {
        self.json = (self.origin == Origin::Admission).then_some(json);
        if !self.claim.is_tied() {
            self.run(Nature::Patch, found);
        }
    }

    pub fn judge(&self, found: &mut Vec<Violation>) {
        self.run(Nature::Check, found);
    }

    fn run(&self, nature: Nature, found: &mut Vec<Violation>) {
        for claim in RULES.iter().filter(|claim| claim.rule.nature == nature) {
            (claim.check)(self, &mut Report::new(&claim.rule, found));
        }
    }

    fn is_template(&self) -> bool {
        !self.base.is_root()
    }

    /// The class that the claim has, or will get from our default or else the cluster's.
    fn class(&self) -> Option<&'a str> {
        let facts = self.scope.facts;
        let ours = || {
            let default = Violation::new(&default_class::RULE.rule, Path::default(), "", "");
            let applies =
                self.is_template() && !self.claim.is_tied() && self.scope.enforces(&default);
            self.storage
                .defaults
                .storage_class_name
                .as_deref()
                .filter(|_| applies)
        };
        let defaulted_later = self.is_template() || self.origin == Origin::File;
        let clusters = || {
            facts
                .default_class()
                .filter(|_| defaulted_later && facts.knows(Kind::StorageClass))
        };
        self.claim.class().or_else(ours).or_else(clusters)
    }

    /// The class, if this request sets it.
    fn new_class(&self) -> Option<&'a str> {
        self.class()
            .filter(|_| self.old.is_none_or(|old| old.class() != self.claim.class()))
    }

    fn path(&self, fields: &'static str) -> Path {
        self.base.clone().join(fields)
    }

    fn class_path(&self) -> Path {
        match self.claim.metadata.annotation(BETA_CLASS_ANNOTATION) {
            Some(_) => self.path("metadata.annotations").key(BETA_CLASS_ANNOTATION),
            None => self.path("spec.storageClassName"),
        }
    }

    fn size_path(&self) -> Path {
        self.path("spec.resources.requests.storage")
    }
}
