//! Turns the value of a mutation into JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value as Json};

use super::library;
use super::structs::{JSON_PATCH, OBJECT};
use super::value::Value;

/// The JSON of a Rule's patch. A struct is a map there, whatever its type name.
pub fn of_rule(patch: &Value) -> Result<Json, String> {
    convert(patch, None)
}

/// The JSON of a MutatingAdmissionPolicy's patch, if the API server would accept its types.
pub fn of_admission_policy(patch: &Value) -> Result<Json, String> {
    match patch {
        Value::List(operations) => operations.iter().map(operation).collect(),
        _ if type_name(patch).is_some() => convert(patch, Some(OBJECT)),
        _ => Err(format!(
            "type mismatch: it must give an {OBJECT}, or a list of {JSON_PATCH}"
        )),
    }
}

fn operation(written: &Value) -> Result<Json, String> {
    let (Value::Map(map), Some(JSON_PATCH)) = (written, type_name(written)) else {
        return Err(format!("type mismatch: each item must be a {JSON_PATCH}"));
    };
    let field = |(name, value): &(Value, Value)| {
        // The outermost type name of a value may be anything, and there is none within a list.
        let json = convert(value, Some(type_name(value).unwrap_or_default()))?;
        Ok((name.as_text().unwrap_or_default().to_owned(), json))
    };
    map.split_type_name().1.iter().map(field).collect()
}

fn type_name<'a>(value: &'a Value) -> Option<&'a str> {
    match value {
        Value::Map(map) => map.split_type_name().0,
        _ => None,
    }
}

/// `expected` is the type name that a struct must have here. It is `None` in a Rule.
fn convert(value: &Value, expected: Option<&str>) -> Result<Json, String> {
    Ok(match value {
        Value::Null | Value::Optional(None) => Json::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Double(number) if (*number as i64) as f64 == *number => (*number as i64).into(),
        Value::Double(number) if number.is_finite() => (*number).into(),
        Value::Text(text) => (**text).into(),
        Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::Optional(Some(held)) => convert(held, expected)?,
        Value::List(items) => {
            let items = items
                .iter()
                .filter(|it| !matches!(it, Value::Optional(None)));
            items
                .map(|it| convert(it, expected))
                .collect::<Result<_, _>>()?
        }
        Value::Map(map) => {
            let (name, entries) = map.split_type_name();
            if let Some((name, expected)) = name.zip(expected).filter(|it| it.0 != it.1) {
                return Err(match expected {
                    "" => format!("the API server cannot convert a {name} in a list or a map"),
                    _ => format!(
                        "type mismatch: unexpected type name {name:?}, expected {expected:?}"
                    ),
                });
            }
            let mut fields = Map::with_capacity(entries.len());
            for (key, field) in entries
                .iter()
                .filter(|it| !matches!(it.1, Value::Optional(None)))
            {
                let key = key
                    .as_text()
                    .ok_or("each key in a patch must be a string")?;
                let below = name.map(|name| format!("{name}.{key}"));
                fields.insert(
                    key.to_owned(),
                    convert(field, below.as_deref().or(expected))?,
                );
            }
            // The keys are sorted, but `--fix` should write an item as people do.
            if let Some(name) = fields.shift_remove("name") {
                fields.shift_insert(0, "name".to_owned(), name);
            }
            fields.into()
        }
        _ if let Some(text) = library::spell_quantity(value).filter(|_| expected.is_none()) => {
            text.into()
        }
        other => {
            let given = library::short_name(other.type_name());
            return Err(format!(
                "a patch cannot hold this {given}; write it as a string"
            ));
        }
    })
}
