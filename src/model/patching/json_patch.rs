//! Applies a JSON Patch as the API server does. Unlike in RFC 6902, a negative index counts from
//! the end of a list, `replace` adds an absent field, and a failed `test` is not an error.

use json_patch::jsonptr::Pointer;
use serde_json::Value;

use super::apply_configuration::{identity, merge};
use crate::model::json::patch::{Edit, Operation, value_at_mut};
use crate::model::json::{FieldError, Path, Segment};
use crate::model::schema::{self, Schema};
use crate::model::words::{clip, unknown};
use crate::model::work;

/// The most bytes that the `copy` operations of one patch may add. Each can double the object.
const MOST_COPIED: usize = 1 << 20;
const MOST_OPERATIONS: usize = 10_000;
/// The most steps in a path. Each operation can make the object deeper by the length of its path.
const LONGEST_PATH: usize = 64;

/// What `add` does with an object that its list already has.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Added,
    /// It is merged into the item that has the same key, or is equal.
    Merged,
}

/// Applies a list of operations. Returns false if a `test` fails. Unless it returns true, `target`
/// may be partly changed.
pub fn apply_operations(
    target: &mut Value,
    operations: &[Value],
    schema: &Schema,
    repeats: Repeats,
) -> Result<bool, String> {
    if operations.len() > MOST_OPERATIONS {
        return Err(format!("it has more than {MOST_OPERATIONS} operations"));
    }
    let mut patcher = Patcher {
        target,
        schema,
        repeats,
        copied: 0,
    };
    for operation in operations {
        work::count(work::FOR_A_RECORD);
        let [name, path] = ["op", "path"].map(|it| operation[it].as_str().unwrap_or_default());
        match patcher.apply(name, path, operation) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(cause) => return Err(format!("{} {}: {cause}", clip(name, 20), clip(path, 320))),
        }
    }
    Ok(true)
}

struct Patcher<'a> {
    target: &'a mut Value,
    schema: &'a Schema,
    repeats: Repeats,
    copied: usize,
}

impl Patcher<'_> {
    fn apply(&mut self, name: &str, pointer: &str, operation: &Value) -> Result<bool, String> {
        let value = || operation["value"].clone();
        let from = || operation["from"].as_str().ok_or("it has no from");
        match name {
            "add" => self.add(pointer, value())?,
            "replace" => Edit::set(self.locate(pointer, false)?, value()).apply(self.target),
            "remove" => drop(self.take(pointer)?),
            "move" => {
                let moved = self.take(from()?)?;
                self.add_own(pointer, moved)?;
            }
            "copy" => {
                let copy = self.read(from()?)?.cloned().unwrap_or_default();
                self.add_own(pointer, copy)?;
            }
            "test" => return Ok(self.read(pointer)? == operation.get("value")),
            _ => {
                let known = ["add", "copy", "move", "remove", "replace", "test"];
                return Err(unknown("op", name, known));
            }
        }
        Ok(true)
    }

    fn read(&mut self, pointer: &str) -> Result<Option<&Value>, String> {
        let path = self.locate(pointer, false)?;
        Ok(value_at_mut(self.target, path.segments()).map(|it| &*it))
    }

    fn take(&mut self, pointer: &str) -> Result<Value, String> {
        let path = self.locate(pointer, false)?;
        let taken = value_at_mut(self.target, path.segments()).map(Value::take);
        Edit::remove(path).apply(self.target);
        taken.ok_or_else(|| format!("{} is absent; test for it with has()", clip(pointer, 320)))
    }

    /// Adds a part of the object itself. Its text is parsed, because that limits its depth.
    fn add_own(&mut self, pointer: &str, value: Value) -> Result<(), String> {
        let text = value.to_string();
        work::count_bytes(4 * text.len());
        self.copied += text.len();
        if self.copied > MOST_COPIED || serde_json::from_str::<Value>(&text).is_err() {
            return Err("the patch copies or moves too much".to_owned());
        }
        self.add(pointer, value)
    }

    fn add(&mut self, pointer: &str, value: Value) -> Result<(), String> {
        let mut edit = Edit::set(self.locate(pointer, true)?, value);
        if let [list @ .., Segment::Index(_)] = edit.path.segments() {
            if self.repeats == Repeats::Merged && self.merge_repeat(list, &edit.value)? {
                return Ok(());
            }
            edit.operation = Operation::Insert;
        }
        edit.apply(self.target);
        Ok(())
    }

    /// Returns whether the list already has the item.
    fn merge_repeat(&mut self, list: &[Segment], item: &Value) -> Result<bool, String> {
        let schema = list
            .iter()
            .try_fold(self.schema, schema::child)
            .unwrap_or(&Schema::Any);
        let is_keyed = matches!(schema, Schema::List(..)) && !schema::is_atomic(schema);
        // A list of arguments may well have the same text twice.
        if !is_keyed && !item.is_object() {
            return Ok(false);
        }
        let (Some(Value::Array(items)), Ok(key)) =
            (value_at_mut(self.target, list), identity(item, schema))
        else {
            return Ok(false);
        };
        work::count(work::FOR_A_RECORD * items.len() as u64);
        let is_it = |own: &&mut Value| identity(own, schema).is_ok_and(|own| own == key);
        let Some(own) = items.iter_mut().rfind(is_it) else {
            return Ok(false);
        };
        let of_items = schema::child(schema, &Segment::End).unwrap_or(&Schema::Any);
        merge(own, item.clone(), of_items).map_err(|error: FieldError| error.to_string())?;
        Ok(true)
    }

    /// The path that a pointer means. Only its last field may be absent. If `is_for_new_item`, its
    /// last index may be the length of the list.
    fn locate(&self, pointer: &str, is_for_new_item: bool) -> Result<Path, String> {
        let pointer = Pointer::parse(pointer).ok().filter(|it| !it.is_root());
        let pointer = pointer.ok_or("a path starts with /, and has ~ only in ~0 and ~1")?;
        let length = pointer.count();
        if length > LONGEST_PATH {
            return Err(format!("the path has more than {LONGEST_PATH} steps"));
        }
        let (mut path, mut parent) = (Path::default(), Some(&*self.target));
        for (depth, token) in pointer.tokens().enumerate() {
            let step = token.decoded();
            match parent {
                Some(Value::Object(fields)) => {
                    parent = fields.get(&*step);
                    path = path.key(step.into_owned());
                }
                Some(Value::Array(items)) => {
                    let room = items.len() + usize::from(is_for_new_item && depth + 1 == length);
                    let index = index_of(&step, room, room > items.len());
                    let index =
                        index.ok_or_else(|| format!("{path} has no item {}", clip(&step, 40)))?;
                    parent = items.get(index);
                    path = path.index(index);
                }
                None | Some(Value::Null) => {
                    return Err(format!(
                        "{path} is absent; test for it with has(), and add it first"
                    ));
                }
                Some(_) => return Err(format!("{path} is neither a map nor a list")),
            }
        }
        Ok(path)
    }
}

/// The index that a step means, among `room` places.
fn index_of(step: &str, room: usize, may_be_end: bool) -> Option<usize> {
    let index = match step {
        "-" if may_be_end => -1,
        _ => step.parse::<isize>().ok()?,
    };
    let index = usize::try_from(index)
        .ok()
        .or(room.checked_add_signed(index))?;
    (index < room).then_some(index)
}
