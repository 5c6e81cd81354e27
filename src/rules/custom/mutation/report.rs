//! Describes the edits of a mutation.

use serde_json::Value;

use crate::model::findings::{RuleRef, Violation};
use crate::model::json::patch::{Edit, Operation, value_at};
use crate::model::json::{Path, Segment};
use crate::model::words::clip;
use crate::policy::custom::CONTAINERS;

/// Makes a violation of each edit of one rule.
pub struct Report<'a> {
    pub rule: &'a RuleRef,
    /// The path of the mutated object within the object that the user wrote.
    pub place: &'a Path,
    /// Whether the edits are made, and not only shown.
    pub is_applied: bool,
    /// Whether the values may come from a Secret, and so must stay out of messages.
    pub is_confidential: bool,
}

impl Report<'_> {
    /// The violation for an edit that was made in `object`.
    pub fn violation(&self, mut edit: Edit, object: &Value) -> Violation {
        let value = match self.is_confidential {
            true => "a value that is not shown".to_owned(),
            false => clip(&edit.value.to_string(), 200),
        };
        let (holder, field, is_item) = subject(&edit, object);
        let (verb, rest) = match edit.operation {
            Operation::Remove if is_item => ("remove", format!("an item of {field}")),
            Operation::Remove => ("remove", field),
            _ if is_item => ("add", format!("{value} to {field}")),
            _ => ("set", format!("{field} to {value}")),
        };
        let message = match self.is_applied {
            true => format!("{holder}the mutation {verb}s {rest}"),
            false => format!("{holder}the mutation would {verb} {rest}"),
        };
        edit.path = edit.path.below(self.place);
        let path = match edit.path.segments() {
            [list @ .., Segment::End] => list.into(),
            _ => edit.path.clone(),
        };
        let mut violation = Violation::new(self.rule, path, message, format!("{verb} {rest}"));
        violation.edits.push(edit);
        violation
    }
}

/// The start of a message, which names any container that the edit is in; the field within that
/// container or the object; and whether the edit adds or removes an item of that field.
fn subject(edit: &Edit, object: &Value) -> (String, String, bool) {
    let segments = edit.path.segments();
    let is_item = edit.shifts_items() || segments.last() == Some(&Segment::End);
    let field = &segments[..segments.len() - usize::from(is_item)];
    let container = field.windows(3).enumerate().find_map(|(at, steps)| {
        let [Segment::Key(list), Segment::Index(_), _] = steps else {
            return None;
        };
        let (_, noun) = CONTAINERS
            .iter()
            .find(|it| it.0.strip_prefix("spec.") == Some(list))?;
        let name = value_at(object, &field[..at + 2])?["name"].as_str()?;
        Some((format!("{noun} {:?}: ", clip(name, 100)), &field[at + 2..]))
    });
    let (holder, field) = container.unwrap_or((String::new(), field));
    (holder, Path::from(field).to_string(), is_item)
}
