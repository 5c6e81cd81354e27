//! Helpers that set defaults in JSON. They skip any value that is missing or of an unexpected type.

use serde_json::Value;

/// Sets the field at the path `dotted` if it is missing, and creates any missing parent maps.
pub fn set_default(object: &mut Value, dotted: &str, value: impl Into<Value>) {
    let Some(map) = object.as_object_mut() else {
        return;
    };
    match dotted.split_once('.') {
        Some((first, rest)) => {
            let child = map.entry(first).or_insert(serde_json::Map::new().into());
            set_default(child, rest, value)
        }
        None if map.contains_key(dotted) => {}
        None => drop(map.insert(dotted.to_owned(), value.into())),
    }
}

/// Calls `set_default` for each field of `defaults`, whose keys are dotted paths.
pub fn default_all(object: &mut Value, defaults: Value) {
    if let Value::Object(defaults) = defaults {
        for (dotted, value) in defaults {
            set_default(object, &dotted, value);
        }
    }
}

/// Calls `visit` on each map at a dotted path. Where the path reaches a list, it continues into
/// every item of the list.
pub fn each(object: &mut Value, dotted: &str, mut visit: impl FnMut(&mut Value)) {
    fn descend(value: &mut Value, dotted: &str, visit: &mut dyn FnMut(&mut Value)) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|it| descend(it, dotted, visit)),
            Value::Object(_) if dotted.is_empty() => visit(value),
            Value::Object(map) => {
                let (first, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
                if let Some(child) = map.get_mut(first) {
                    descend(child, rest, visit);
                }
            }
            _ => {}
        }
    }
    descend(object, dotted, &mut visit);
}

/// Sets the missing fields of `defaults` in each map at a dotted path.
pub fn default_each(object: &mut Value, dotted: &str, defaults: impl Fn() -> Value) {
    each(object, dotted, |found| default_all(found, defaults()));
}
