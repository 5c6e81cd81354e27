//! Reads a field or an item of a value.

use crate::expression::failure::Failure;
use crate::expression::tree::{Access, Field};
use crate::expression::value::{Key, Map, Shared, Value};
use crate::model::words::clip;

type Answer<'v> = Result<Value<'v>, Failure>;

/// Implements `a.b`, `a.?b` and `has(a.b)`. As in the API server, null and scalars have no fields,
/// and the fields of an optional are optionals.
pub fn field<'v>(holder: &Value<'v>, field: &Field, access: Access) -> Answer<'v> {
    let absent = || format!("no such key: {}", clip(&field.name, 320));
    match holder {
        Value::Map(map) => part_of(map, |map| in_map(map, field), access, absent),
        Value::Optional(Some(held)) => self::field(&held.value(), field, access.in_optional()),
        Value::Optional(None) => nothing(access.in_optional(), absent),
        Value::List(_) => Err(format!("a list has no field {}", clip(&field.name, 320)).into()),
        _ => nothing(access, absent),
    }
}

/// Implements `a[b]` and `a[?b]`.
pub fn index<'v>(holder: &Value<'v>, key: &Value, access: Access) -> Answer<'v> {
    let absent = || format!("no such key: {}", spelt(key));
    match (holder, key.key()) {
        (Value::Map(map), _) => part_of(map, |map| map.get(key), access, absent),
        (Value::List(list), Some(Key::Number(index))) => {
            let position = usize::try_from(index).unwrap_or(usize::MAX);
            let absent = || format!("index out of bounds: {index}");
            part_of(list, |list| list.get(position), access, absent)
        }
        (Value::List(_), _) => Err("an index is a whole number".into()),
        (Value::Optional(Some(held)), _) => index(&held.value(), key, access.in_optional()),
        (Value::Optional(None), _) => nothing(access.in_optional(), absent),
        _ => nothing(access, absent),
    }
}

/// Applies an access to a variable or a lookup, which is always present.
pub fn present(value: Value, access: Access) -> Value {
    match access {
        Access::Plain => value,
        Access::Optional => Value::optional(Some(value)),
        Access::Test => Value::Bool(true),
    }
}

/// The value of a field in a map, under either of its spellings.
pub fn in_map<'m, 'v>(map: &'m Map<'v>, field: &Field) -> Option<&'m Value<'v>> {
    (map.field(&field.name)).or_else(|| map.field(field.unescaped.as_ref()?))
}

fn part_of<'v, T>(
    holder: &Shared<'v, T>,
    find: impl FnOnce(&T) -> Option<&Value<'v>>,
    access: Access,
    absent: impl FnOnce() -> String,
) -> Answer<'v> {
    match access {
        Access::Plain => holder.part(find).ok_or_else(|| absent().into()),
        Access::Optional => Ok(Value::Optional(holder.held_part(find))),
        Access::Test => Ok(Value::Bool(find(holder).is_some())),
    }
}

fn nothing<'v>(access: Access, absent: impl FnOnce() -> String) -> Answer<'v> {
    match access {
        Access::Plain => Err(absent().into()),
        Access::Optional => Ok(Value::Optional(None)),
        Access::Test => Ok(Value::Bool(false)),
    }
}

fn spelt(key: &Value) -> String {
    match key.key() {
        Some(Key::Text(text)) => clip(text, 320),
        Some(Key::Number(number)) => number.to_string(),
        Some(Key::Bool(truth)) => truth.to_string(),
        None => format!("a value of type {}", key.type_name()),
    }
}
