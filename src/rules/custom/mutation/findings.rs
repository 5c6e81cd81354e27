//! The violations for what a Rule's mutations change, and for those that fail.

use serde_json::Value;

use super::draft::Draft;
use super::report::Report;
use super::rule::{Holder, RuleMutation};
use crate::expression::Input;
use crate::model::findings::{Identity, Violation, WarnOnly};
use crate::model::json::patch::Edit;
use crate::model::labels::Requirement;
use crate::rules::custom::messages;
use crate::rules::custom::observed::{self, ListOrder};

impl RuleMutation<'_> {
    /// A violation for each edit, which comes with the image of the container that it is for.
    pub(super) fn violations(
        &self,
        edits: impl Iterator<Item = (Option<String>, Edit)>,
        object: &Value,
        is_applied: bool,
    ) -> Vec<Violation> {
        let report = Report {
            rule: &self.custom.rule,
            place: &self.case.place,
            is_applied,
            is_confidential: self.custom.reads_secrets(self.case.kind),
        };
        let describe = |(image, edit)| Violation {
            image,
            ..report.violation(edit, object)
        };
        edits.map(describe).collect()
    }

    /// The violation for a mutation that would break a requirement of the pods' selector.
    pub(super) fn deselection(
        &self,
        holder: &Holder,
        position: usize,
        required: &Requirement,
        draft: &Draft,
    ) -> Option<Violation> {
        let key = &required.key;
        let cause = format!(
            "it would change the label {key}, but the controller finds its pods by {required}"
        );
        let mut violation = self.error(holder, position, &cause, draft)?;
        violation.fix = format!(
            "leave {key} out of the workload's selector, or give it the value that the Rule sets"
        );
        // A lost pod must still be replaced, and a selector cannot be changed.
        let is_too_late = self.limits.has_controller || self.limits.stored.is_some();
        violation.only_warn_if(is_too_late, WarnOnly::Immutable);
        Some(violation)
    }

    /// The violation for a mutation or a condition that fails.
    pub(super) fn failure(
        &self,
        holder: &Holder,
        position: usize,
        mut cause: String,
        draft: &Draft,
    ) -> Option<Violation> {
        if self.custom.reads_secrets(self.case.kind) {
            cause = messages::without_values(&cause);
        }
        self.error(holder, position, &cause, draft)
    }

    /// `None` if the Rule ignores errors.
    fn error(
        &self,
        holder: &Holder,
        position: usize,
        cause: &str,
        draft: &Draft,
    ) -> Option<Violation> {
        let programs = self
            .custom
            .programs
            .as_ref()
            .ok()
            .filter(|_| !self.custom.ignores_errors)?;
        let (name, title) = (self.custom.name(), &holder.title);
        let message = format!("{title}mutations[{position}] of Rule {name:?} fails: {cause}");
        let fix = format!("give the object what the mutation needs, or correct Rule {name:?}");
        let path = holder
            .path
            .clone()
            .unwrap_or_default()
            .below(&self.case.place);
        let mut violation = Violation::new(&self.custom.rule, path, message, fix);
        (violation.is_error, violation.image) = (true, holder.image.clone());

        // The failure existed before an update only if nothing that the mutation reads has changed.
        let read = [
            &programs.observed_by_conditions,
            &programs.mutations[position].observed,
        ];
        let digest = observed::of_input(&read, Input::Object, &draft.view, ListOrder::Counts);
        violation.identity = Identity::Text(format!("{digest} {}", violation.message));
        Some(violation)
    }
}
