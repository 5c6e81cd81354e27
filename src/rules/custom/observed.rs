//! Digests of the values that a failed expression read. Two violations are compared by these
//! digests.

use serde_json::Value;

use crate::expression::{FieldMask, Input};
use crate::model::digest::Digest;
use crate::model::json::Path;
use crate::model::json::patch::value_at;
use crate::model::views::LAST_APPLIED_ANNOTATION;
use crate::model::work;

/// Removes the metadata that can differ even though nobody changed the object.
pub fn remove_bookkeeping(object: &mut Value) {
    const FIELDS: [&str; 5] = [
        "creationTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "uid",
    ];
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else {
        return;
    };
    metadata.retain(|field, _| !FIELDS.contains(&field.as_str()));
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.shift_remove(LAST_APPLIED_ANNOTATION);
        if annotations.is_empty() {
            metadata.shift_remove("annotations");
        }
    }
}

/// Whether the order of a list's items is part of a digest.
#[derive(Clone, Copy, PartialEq)]
pub enum ListOrder {
    Counts,
    /// For baselines, which promise that reordering a list creates no new finding.
    Ignored,
}

/// The digest of the parts of `value` that some expressions read. `observed` has their field masks,
/// and `input` is the CEL variable that holds `value`.
pub fn of_input(observed: &[&FieldMask], input: Input, value: &Value, order: ListOrder) -> Digest {
    let project = |field_mask: &&FieldMask| field_mask.of_field(input.name())?.project(value);
    let parts = observed.iter().map(project);
    digest(parts.map(Option::unwrap_or_default).collect(), order)
}

/// The digest of the value at one field.
pub fn of_field(value: &Value, field: &Path, order: ListOrder) -> Digest {
    let found = value_at(value, field.segments()).and_then(|it| FieldMask::whole().project(it));
    digest(found.unwrap_or_default(), order)
}

fn digest(mut value: Value, order: ListOrder) -> Digest {
    work::count(work::FOR_A_RECORD);
    if order == ListOrder::Ignored {
        value.sort_all_objects();
        sort_lists(&mut value);
    }
    Digest::of_json(value)
}

fn sort_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(sort_lists);
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Object(map) => map.values_mut().for_each(sort_lists),
        _ => {}
    }
}
