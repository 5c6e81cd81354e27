//! Finds the part of an object that a patch can read or change, so that only that part is copied.

use std::collections::HashSet;

use json_patch::jsonptr::{Pointer, Token};
use serde_json::{Map, Value};

use crate::model::json::Segment;
use crate::model::schema::{self, Schema};

/// The object without the fields that the patch does not name, in its first two levels. `patch` is
/// a partial object, or a list of JSON Patch operations.
pub fn reached_by(patch: &Value, object: &Value, schema: &Schema) -> Value {
    let (mut part, mut whole) = (Map::new(), HashSet::new());
    let mut keep = |name: &str, inner: Option<&str>| match (object.get(name), inner) {
        (Some(Value::Object(fields)), Some(inner)) => {
            let kept = part.entry(name).or_insert(Map::new().into());
            if let Some(field) = fields.get(inner).filter(|_| kept.get(inner).is_none()) {
                kept[inner] = field.clone();
            }
        }
        (Some(field), _) if whole.insert(name.to_owned()) => {
            drop(part.insert(name.to_owned(), field.clone()))
        }
        _ => {}
    };
    match patch {
        Value::Object(fields) if !schema::is_atomic(schema) => {
            for (name, field) in fields {
                let own = schema::child(schema, &Segment::Key(name.clone().into()));
                match field.as_object().filter(|it| !it.is_empty()) {
                    Some(inner) if !own.is_some_and(schema::is_atomic) => {
                        inner.keys().for_each(|it| keep(name, Some(it)));
                    }
                    _ => keep(name, None),
                }
            }
        }
        Value::Array(operations) => {
            let pointers = operations.iter().flat_map(|it| [&it["path"], &it["from"]]);
            for pointer in pointers.filter_map(Value::as_str) {
                let mut tokens = Pointer::parse(pointer).unwrap_or(Pointer::root()).tokens();
                let Some(name) = tokens.next() else {
                    return object.clone();
                };
                keep(
                    &name.decoded(),
                    tokens.next().as_ref().map(Token::decoded).as_deref(),
                );
            }
        }
        _ => return object.clone(),
    }
    part.into()
}
