//! What the engine answers.

use std::collections::BTreeSet;
use std::sync::Arc;

use json_patch::Patch;

use crate::model::metadata::{Owner, PATCHED_ANNOTATION};
use crate::model::patch::{self, Edit, Shape};
use crate::model::path::Path;
use crate::model::rbac::Question;
use crate::model::rule::Rule;
use crate::model::view::FieldError;
use crate::model::violation::Violation;
use crate::policy::exception::Exception;

/// Ordered from strongest to weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Deny,
    Warn,
    Patch,
    Audit,
}

impl Effect {
    pub fn name(self) -> &'static str {
        ["deny", "warn", "patch", "audit"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub violation: Violation,
    pub effect: Effect,
    /// The Policy that made it so. `None` means the built-in one, or a namespace's label.
    pub policy: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct Excused {
    pub rule: &'static Rule,
    pub path: Path,
    pub exception: Arc<Exception>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub excused: Vec<Excused>,
    /// The object's name, or its prefix. Set where there is something to report.
    pub name: String,
    /// The workload at the top of the object's controller chain. Set likewise.
    pub owner: Option<Owner>,
    /// The images of its regular and init containers. Set likewise.
    pub images: BTreeSet<String>,
    /// The PodSecurityPolicy that admits the pod.
    pub chosen: Option<String>,
    pub question: Option<Question>,
    pub unreadable: Option<FieldError>,
    /// The object's list of rules that changed it in an earlier call.
    pub already_patched: String,
}

impl Outcome {
    pub fn with(&self, effect: Effect) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| finding.effect == effect)
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.with(effect).next().is_some()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.with(Effect::Patch)
            .flat_map(|finding| &finding.violation.edits)
    }

    /// Adds the findings of another evaluation of the same object.
    pub(super) fn and(mut self, mut other: Outcome) -> Outcome {
        self.findings.append(&mut other.findings);
        self.excused.append(&mut other.excused);
        Outcome {
            name: self.name.max(other.name),
            owner: self.owner.or(other.owner),
            already_patched: self.already_patched.max(other.already_patched),
            ..self
        }
    }

    /// Keeps only what concerns these rule ids and families. No names keep all.
    pub fn select(&mut self, names: &[String]) {
        let selected =
            |rule: &Rule| names.is_empty() || names.iter().any(|name| rule.answers_to(name));
        self.excused.retain(|excused| selected(excused.rule));
        let expiry_matters = !self.excused.is_empty();
        self.findings.retain(|Finding { violation, .. }| {
            selected(violation.rule)
                || expiry_matters && *violation.rule == crate::rules::own::EXCEPTION_EXPIRING
        });
    }

    /// The edits as a JSON Patch for `object`, which also lists the rules that made them.
    pub fn patch(&self, object: &dyn Shape) -> Patch {
        let signature = self.has(Effect::Patch).then(|| {
            let rules = self
                .with(Effect::Patch)
                .map(|finding| finding.violation.rule.id);
            let rules: BTreeSet<_> = rules
                .chain(self.already_patched.split(',').filter(|id| {
                    !id.is_empty() && crate::rules::CATALOG.iter().any(|rule| rule.id == *id)
                }))
                .collect();
            let path = Path::from("metadata.annotations").key(PATCHED_ANNOTATION);
            Edit {
                path,
                value: Vec::from_iter(rules).join(",").into(),
            }
        });
        patch::to_json_patch(patch::anchor(self.edits().chain(&signature), object))
    }
}
