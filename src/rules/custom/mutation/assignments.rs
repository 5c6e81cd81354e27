//! The fields that a Rule's mutations set, as far as their expressions show that.

use json_patch::jsonptr::Pointer;
use serde_json::Value;

use super::patcher::is_for_container;
use crate::expression::COMPUTED;
use crate::model::json::{Path, Segment};
use crate::model::kind::Kind;
use crate::model::schema::{self, ListType, Schema};
use crate::policy::custom::CustomRule;

/// One field that a mutation sets or removes.
pub struct Assignment {
    /// The index of the mutation.
    pub position: usize,
    /// An item of a list is named by its key, or is `End` if that is not known.
    pub path: Path,
    /// Null for a removal. `None` if the value is computed, or is added to others.
    pub value: Option<Value>,
}

/// What a Rule sets in objects of one kind.
pub fn of(custom: &CustomRule, kind: &Kind) -> Vec<Assignment> {
    let root = schema::of_kind(&kind.api_version(), kind.name()).unwrap_or(&Schema::Any);
    let mut all = Vec::new();
    for (position, mutation) in custom.mutations().iter().enumerate() {
        let outline = mutation.program.outline();
        let place = match custom.is_for_each_container && is_for_container(&outline) {
            true => kind.pod_path().join("spec.containers").end(),
            false => Path::default(),
        };
        let schema = place
            .segments()
            .iter()
            .try_fold(root, schema::child)
            .unwrap_or(&Schema::Any);
        let mut add = |path, value| {
            all.push(Assignment {
                position,
                path,
                value,
            })
        };
        match &outline {
            Value::Array(operations) => {
                let found = operations
                    .iter()
                    .filter_map(|it| of_operation(it, &place, schema));
                found.for_each(|(path, value)| add(path, value));
            }
            Value::Object(_) => merged(&outline, place, schema, &mut add),
            _ => {}
        }
    }
    all
}

fn merged(patch: &Value, path: Path, schema: &Schema, add: &mut dyn FnMut(Path, Option<Value>)) {
    let child = |step: &Segment| schema::child(schema, step).unwrap_or(&Schema::Any);
    match (patch, schema) {
        (Value::Object(fields), _) if !schema::is_atomic(schema) => {
            for (key, field) in fields.iter().filter(|(key, _)| !key.contains(COMPUTED)) {
                let own = child(&Segment::Key(key.clone().into()));
                merged(field, path.clone().key(key.clone()), own, add);
            }
        }
        (Value::Array(items), Schema::List(_, ListType::Map(keys))) => {
            for mut item in items.iter().filter_map(Value::as_object).cloned() {
                let key = Vec::from_iter(keys.iter().filter_map(|it| item.shift_remove(it)));
                let path = match key.first().and_then(known) {
                    Some(Value::String(name)) => path.clone().key(name),
                    Some(other) => path.clone().key(other.to_string()),
                    None => path.clone().end(),
                };
                merged(&item.into(), path, child(&Segment::End), add);
            }
        }
        (Value::Array(_), _) if !schema::is_atomic(schema) => add(path, None),
        _ => add(path, known(patch)),
    }
}

fn of_operation(operation: &Value, place: &Path, schema: &Schema) -> Option<(Path, Option<Value>)> {
    let mut value = match operation["op"].as_str()? {
        "test" => return None,
        "remove" => Some(Value::Null),
        // A list or a map is usually added only where it is absent.
        _ => known(operation.get("value")?).filter(|it| !it.is_array() && !it.is_object()),
    };
    let (mut path, mut schema) = (place.clone(), schema);
    for token in Pointer::parse(operation["path"].as_str()?).ok()?.tokens() {
        let step = token.decoded();
        let is_item = matches!(schema, Schema::List(..)) || step == "-";
        if step.contains(COMPUTED) && !is_item {
            return Some((path, None));
        }
        path = if is_item {
            path.end()
        } else {
            path.key(step.into_owned())
        };
        schema = schema::child(schema, path.segments().last()?).unwrap_or(&Schema::Any);
    }
    value.take_if(|_| path.segments().last() == Some(&Segment::End));
    Some((path, value))
}

fn known(outline: &Value) -> Option<Value> {
    (!outline.to_string().contains(COMPUTED)).then(|| outline.clone())
}
