//! Checks that the API server could decode a value.

use serde_json::Value;

use super::shape::Schema;
use super::table::{child, resolved};
use crate::model::json::{FieldError, Path, Segment};
use crate::model::quantity::Quantity;
use crate::model::words::{clip, unknown};

/// What becomes of a field that a schema lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum UnknownFields {
    Allowed,
    Refused,
}

/// Fails unless `value` fits the part of `schema` at `path`. Null fits any schema.
pub fn check_fit(
    schema: &Schema,
    path: &[Segment],
    value: &Value,
    unknown_fields: UnknownFields,
) -> Result<(), FieldError> {
    let schema = resolved(schema);
    let Some((step, rest)) = path.split_first() else {
        return check_value(schema, value, unknown_fields);
    };
    match (child(schema, step), schema, step) {
        (Some(own), ..) => check_fit(own, rest, value, unknown_fields)
            .map_err(|error| error.below(&std::slice::from_ref(step).into())),
        (None, Schema::Object(object), Segment::Key(name))
            if unknown_fields == UnknownFields::Refused =>
        {
            let known = object.fields.keys().map(String::as_str);
            Err(FieldError::new(
                Path::default(),
                unknown("field", name, known),
            ))
        }
        (None, ..) => Ok(()),
    }
}

fn check_value(
    schema: &Schema,
    value: &Value,
    unknown_fields: UnknownFields,
) -> Result<(), FieldError> {
    let check = |step, part| check_fit(schema, &[step], part, unknown_fields);
    let wanted = match (schema, value) {
        (Schema::Any | Schema::Reference(_), _) | (_, Value::Null) => return Ok(()),
        (Schema::List(..), Value::Array(items)) => {
            let mut items = items.iter().enumerate();
            return items.try_for_each(|(index, item)| check(Segment::Index(index), item));
        }
        (Schema::Map(..) | Schema::Object(_), Value::Object(fields)) => {
            let mut fields = fields.iter();
            return fields.try_for_each(|(key, it)| check(Segment::Key(key.clone().into()), it));
        }
        (Schema::Boolean, Value::Bool(_))
        | (Schema::Number | Schema::Quantity, Value::Number(_))
        | (Schema::String(_) | Schema::Time | Schema::IntOrString, Value::String(_)) => {
            return Ok(());
        }
        (Schema::Integer | Schema::IntOrString, _) if value.is_i64() => return Ok(()),
        (Schema::Quantity, Value::String(text)) if text.parse::<Quantity>().is_ok() => {
            return Ok(());
        }
        (Schema::List(..), _) => "a list",
        (Schema::Map(..) | Schema::Object(_), _) => "a map",
        (Schema::Boolean, _) => "true or false",
        (Schema::Number, _) => "a number",
        (Schema::Integer, _) => "an integer",
        (Schema::IntOrString, _) => "an integer or a string",
        (Schema::String(_) | Schema::Time, _) => "a string",
        (Schema::Quantity, _) => "a quantity",
    };
    let given = match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a map".to_owned(),
        // The text may come from a Secret.
        Value::String(_) => "this string".to_owned(),
        other => clip(&other.to_string(), 40),
    };
    Err(FieldError::new(
        Path::default(),
        format!("must be {wanted}, and not {given}"),
    ))
}
