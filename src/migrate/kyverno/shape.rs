//! Refuses a field that the conversion does not know, and a value of the wrong type.
//!
//! In `shapes.json`, a map lists fields, with `*` for any key. A list of one shape is a list, and a
//! list of two is a choice. A string is a type, a list of words between `|`, or another shape.

use std::sync::LazyLock;

use serde_json::Value;

use crate::model::json::{FieldError, Path};
use crate::model::words::unknown;

static SHAPES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("shapes.json")).unwrap_or_default());

/// Checks the `spec` of a document against the shape with this name.
pub fn check(spec: &Value, shape: &str) -> Result<(), FieldError> {
    fit(spec, &SHAPES[shape], Path::from("spec"))
}

fn fit(value: &Value, shape: &Value, path: Path) -> Result<(), FieldError> {
    let wanted = match (shape, value) {
        (_, Value::Null) => return Ok(()),
        (Value::String(name), _) if let Some(named) = SHAPES.get(name) => {
            return fit(value, named, path);
        }
        (Value::String(name), _) => match (name.as_str(), value) {
            ("any", _) | ("bool", Value::Bool(_)) | ("string", Value::String(_)) => return Ok(()),
            ("bool", _) => "true or false",
            (words, Value::String(word)) if words.split('|').any(|it| it == word) => return Ok(()),
            (words, Value::String(word)) => {
                return Err(FieldError::new(
                    path,
                    unknown("value", word, words.split('|')),
                ));
            }
            _ => "a string; put it in quotes",
        },
        (Value::Array(choices), _) if choices.len() == 2 => {
            return fit(value, &choices[usize::from(!value.is_array())], path);
        }
        (Value::Array(_), Value::Array(items)) => {
            let mut all = items.iter().enumerate();
            return all.try_for_each(|(index, it)| fit(it, &shape[0], path.clone().index(index)));
        }
        (Value::Object(known), Value::Object(fields)) => {
            return fields.iter().try_for_each(|(name, field)| {
                let path = path.clone().key(name.clone());
                match known.get(name).or(known.get("*")) {
                    Some(shape) => fit(field, shape, path),
                    None => Err(FieldError::new(
                        path,
                        unknown("field", name, known.keys().map(String::as_str)),
                    )),
                }
            });
        }
        (Value::Array(_), _) => "a list",
        _ => "a map",
    };
    Err(FieldError::new(path, format!("must be {wanted}")))
}
