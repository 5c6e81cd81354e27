//! Edits, and the JSON Patch that carries them out.

use std::collections::BTreeMap;

use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Map, Value};

use super::path::{Path, Segment};

/// One change of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub operation: Operation,
    pub path: Path,
    /// Null for a removal.
    pub value: Value,
}

/// What an edit does at its path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Sets a field or an item, or appends to a list. Missing parents are made on the way.
    Set,
    /// Adds an item to a list, before the item at the path.
    Insert,
    Remove,
}

impl Edit {
    /// An edit that sets a value.
    pub fn set(path: Path, value: impl Into<Value>) -> Self {
        Self {
            operation: Operation::Set,
            path,
            value: value.into(),
        }
    }

    /// The edit that removes the field or the item at a path.
    pub fn remove(path: Path) -> Self {
        Self {
            operation: Operation::Remove,
            ..Self::set(path, Value::Null)
        }
    }

    /// Whether the edit moves the later items of a list to other indexes.
    pub fn shifts_items(&self) -> bool {
        self.operation != Operation::Set
            && matches!(self.path.segments().last(), Some(Segment::Index(_)))
    }

    /// Makes the edit. A removal of something that is absent does nothing.
    pub fn apply(&self, object: &mut Value) {
        let segments = self.path.segments();
        let (Operation::Insert | Operation::Remove, [parent @ .., last]) =
            (self.operation, segments)
        else {
            return set(object, segments, &self.value);
        };
        match (self.operation, value_at_mut(object, parent), last) {
            (Operation::Remove, Some(parent), Segment::Key(key)) => drop(remove(parent, key)),
            (Operation::Remove, Some(Value::Array(items)), &Segment::Index(index))
                if index < items.len() =>
            {
                items.remove(index);
            }
            (Operation::Insert, Some(Value::Array(items)), &Segment::Index(index)) => {
                items.insert(index.min(items.len()), self.value.clone());
            }
            _ => {}
        }
    }
}

/// The value at a path. Null counts as absent.
pub fn value_at<'a>(object: &'a Value, path: &[Segment]) -> Option<&'a Value> {
    let found = path
        .iter()
        .try_fold(object, |value, segment| match segment {
            Segment::Key(key) => value.get(&**key),
            Segment::Index(index) => value.get(index),
            Segment::End => None,
        });
    found.filter(|value| !value.is_null())
}

/// The value at a path, which may be null.
pub fn value_at_mut<'a>(object: &'a mut Value, path: &[Segment]) -> Option<&'a mut Value> {
    path.iter()
        .try_fold(object, |value, segment| match segment {
            Segment::Key(key) => value.get_mut(&**key),
            Segment::Index(index) => value.get_mut(index),
            Segment::End => None,
        })
}

/// Removes a field and returns its value. The other fields keep their order.
pub fn remove(object: &mut Value, field: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(field)
}

/// Merges the edits below the same missing parent into one edit that creates that parent, so that
/// the parent of every returned edit exists. `exists` says whether the object has a value at a
/// path.
pub fn anchor<'a>(
    edits: impl IntoIterator<Item = &'a Edit>,
    exists: impl Fn(&[Segment]) -> bool,
) -> Vec<Edit> {
    let mut anchored: Vec<Edit> = Vec::new();
    let mut made_parents: BTreeMap<&[Segment], usize> = BTreeMap::new();
    for edit in edits {
        let segments = edit.path.segments();
        let first_missing = (1..segments.len()).find(|&depth| !exists(&segments[..depth]));
        let Some(depth) = first_missing else {
            anchored.push(edit.clone());
            continue;
        };
        let (parent, rest) = segments.split_at(depth);
        let position = *made_parents.entry(parent).or_insert_with(|| {
            anchored.push(Edit::set(parent.into(), Value::Null));
            anchored.len() - 1
        });
        set(&mut anchored[position].value, rest, &edit.value);
    }
    anchored
}

/// Turns edits into a JSON Patch. Each edit's parent must exist, as it does after `anchor`.
pub fn to_json_patch(anchored: Vec<Edit>) -> Patch {
    let operation = |Edit {
                         operation,
                         path,
                         value,
                     }| {
        let is_item = matches!(path.segments().last(), Some(Segment::Index(_)));
        let path = path.pointer();
        match operation {
            Operation::Remove => PatchOperation::Remove(RemoveOperation { path }),
            Operation::Set if is_item => PatchOperation::Replace(ReplaceOperation { path, value }),
            Operation::Set | Operation::Insert => PatchOperation::Add(AddOperation { path, value }),
        }
    };
    Patch(anchored.into_iter().map(operation).collect())
}

/// Applies edits to a decoded object.
pub fn apply<'a>(edits: impl IntoIterator<Item = &'a Edit>, object: &mut Value) {
    for edit in edits {
        edit.apply(object);
    }
}

/// Sets the value at a path, and creates missing parents. Does nothing if a parent has the wrong
/// type or an index is out of range.
pub fn set(target: &mut Value, path: &[Segment], value: &Value) {
    let Some((segment, rest)) = path.split_first() else {
        *target = value.clone();
        return;
    };
    if target.is_null() {
        *target = match segment {
            Segment::Key(_) => Value::Object(Map::new()),
            Segment::Index(_) | Segment::End => Value::Array(Vec::new()),
        };
    }
    let child = match (segment, target) {
        (Segment::Key(key), Value::Object(map)) => Some(map.entry(&**key).or_insert(Value::Null)),
        (Segment::Index(index), Value::Array(items)) => items.get_mut(*index),
        (Segment::End, Value::Array(items)) => Some(items.push_mut(Value::Null)),
        _ => None,
    };
    if let Some(child) = child {
        set(child, rest, value);
    }
}
