//! What the API server refuses in the ApplyConfiguration of a MutatingAdmissionPolicy.

use std::collections::HashSet;

use serde_json::Value;

use super::apply_configuration::identity;
use crate::model::json::{FieldError, Path, Segment};
use crate::model::schema::{self, Schema};

type Checked = Result<(), FieldError>;

/// Fails if a patch names a list or a map that would be replaced as a whole.
pub fn refuse_atomics(patch: &Value, schema: &Schema) -> Checked {
    let schema = schema::resolved(schema);
    if schema::is_atomic(schema) || patch.is_array() && *schema == Schema::Any {
        let cause = "an ApplyConfiguration may not mutate atomic arrays, maps or structs";
        return Err(FieldError::new(Path::default(), cause));
    }
    // The API server does not look into the values of a map.
    match schema {
        Schema::Object(_) | Schema::List(..) => each_part(patch, schema, refuse_atomics),
        _ => Ok(()),
    }
}

/// Fails if some list of an object has two items with one key, whatever the patch names.
pub fn refuse_duplicates(object: &Value, schema: &Schema) -> Checked {
    let schema = schema::resolved(schema);
    if let (Value::Array(items), Schema::List(..)) = (object, schema)
        && !schema::is_atomic(schema)
    {
        let mut seen = HashSet::new();
        let mut keys = items.iter().filter_map(|it| identity(it, schema).ok());
        if let Some(key) = keys.find(|key| !seen.insert(key.clone())) {
            return Err(FieldError::new(
                Path::default(),
                format!("duplicate entries for key {key}"),
            ));
        }
    }
    each_part(object, schema, refuse_duplicates)
}

/// Checks each item, and each field that the schema declares.
fn each_part(value: &Value, schema: &Schema, check: fn(&Value, &Schema) -> Checked) -> Checked {
    let check = |step: Segment, part| match schema::child(schema, &step) {
        Some(own) => check(part, own).map_err(|error| error.below(&[step][..].into())),
        None => Ok(()),
    };
    let is_declared = |key: &String| match schema {
        Schema::Object(object) => object.fields.contains_key(key),
        _ => true,
    };
    match value {
        Value::Array(items) => {
            let mut items = items.iter().enumerate();
            items.try_for_each(|(index, item)| check(Segment::Index(index), item))
        }
        Value::Object(fields) => {
            let mut fields = fields.iter().filter(|(key, _)| is_declared(key));
            fields.try_for_each(|(key, field)| check(Segment::Key(key.clone().into()), field))
        }
        _ => Ok(()),
    }
}
