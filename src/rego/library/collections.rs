//! Functions on arrays, sets and objects. Those whose names start with `internal.` are called only
//! by what the compiler writes.

use std::collections::{BTreeMap, BTreeSet};

use regorus::Value;

use super::function::{Function, array_of, fail, items, text};

pub const FUNCTIONS: &[Function] = &[
    ("all", 1, |it| Some(items(&it[0])?.all(is_true).into())),
    ("and", 2, |it| {
        Some(
            it[0]
                .as_set()
                .ok()?
                .intersection(it[1].as_set().ok()?)
                .into(),
        )
    }),
    ("any", 1, |it| Some(items(&it[0])?.any(is_true).into())),
    ("cast_array", 1, |it| {
        Some(array_of(items(&it[0])?.cloned()))
    }),
    ("cast_set", 1, |it| {
        Some(BTreeSet::from_iter(items(&it[0])?.cloned()).into())
    }),
    ("count", 1, |it| Some(count(&it[0])?.into())),
    ("or", 2, |it| {
        Some(it[0].as_set().ok()?.union(it[1].as_set().ok()?).into())
    }),
    ("set_diff", 2, difference),
    ("trace", 1, |it| text(&it[0]).map(|_| true.into())),
    ("walk", 1, walk),
    ("internal.has_shape", 3, has_shape),
    ("internal.is_collection", 1, |it| {
        Some(entries(&it[0]).is_some().into())
    }),
    ("internal.itself", 1, |it| Some(it[0].clone())),
    ("internal.member_2", 2, |it| {
        Some(has_value(&it[1], &it[0]).into())
    }),
    ("internal.member_3", 3, |it| {
        Some(has_entry(&it[2], &it[0], &it[1]).into())
    }),
    ("internal.object", 2, object),
    ("internal.single", 2, single),
];

/// The first set without the items of the second.
pub fn difference(sets: &[Value]) -> Option<Value> {
    Some(
        sets[0]
            .as_set()
            .ok()?
            .difference(sets[1].as_set().ok()?)
            .into(),
    )
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

fn count(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(array) => Some(array.len()),
        Value::Set(set) => Some(set.len()),
        Value::Object(object) => Some(object.len()),
        _ => None,
    }
}

/// Each key of a collection, with its value.
pub fn entries(value: &Value) -> Option<Box<dyn Iterator<Item = (Value, &Value)> + '_>> {
    Some(match value {
        Value::Array(array) => Box::new((0_usize..).map(Value::from).zip(array.iter())),
        Value::Set(set) => Box::new(set.iter().map(|it| (it.clone(), it))),
        Value::Object(object) => Box::new(object.iter_sorted().map(|(key, it)| (key.clone(), it))),
        _ => return None,
    })
}

fn has_value(collection: &Value, wanted: &Value) -> bool {
    match collection {
        Value::Set(set) => set.contains(wanted),
        _ => entries(collection).is_some_and(|mut all| all.any(|(_, it)| it == wanted)),
    }
}

/// OPA finds no pair of a key and a value in a set.
fn has_entry(collection: &Value, key: &Value, wanted: &Value) -> bool {
    collection.as_set().is_err() && collection[key] == *wanted
}

/// Whether a value is an array or an object, as named, with so many items.
fn has_shape(arguments: &[Value]) -> Option<Value> {
    let is_right = regorus::unstable::types::get_type(&arguments[0]) == text(&arguments[1])?;
    Some((is_right && Value::from(count(&arguments[0])?) == arguments[2]).into())
}

/// An array of the path and the value of every part.
fn walk(arguments: &[Value]) -> Option<Value> {
    fn add(path: &mut Vec<Value>, value: &Value, found: &mut Vec<Value>) {
        found.push(array_of([path.clone().into(), value.clone()]));
        for (key, part) in entries(value).into_iter().flatten() {
            path.push(key);
            add(path, part, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    add(&mut Vec::new(), &arguments[0], &mut found);
    Some(found.into())
}

/// The name that comes first among the arguments, and the items of the arrays after it.
fn named_items(arguments: &[Value]) -> Option<(&str, impl Iterator<Item = &Value>)> {
    Some((
        text(&arguments[0])?,
        arguments[1..].iter().filter_map(items).flatten(),
    ))
}

/// An object of pairs of a key and a value.
fn object(arguments: &[Value]) -> Option<Value> {
    let (name, pairs) = named_items(arguments)?;
    let mut object = BTreeMap::new();
    for pair in pairs {
        let [key, value] = [&pair[0_usize], &pair[1_usize]];
        if object
            .insert(key.clone(), value.clone())
            .is_some_and(|old| old != *value)
        {
            fail(format!("{name} has two different values for one key"));
        }
    }
    Some(object.into())
}

/// The one value of a rule.
fn single(arguments: &[Value]) -> Option<Value> {
    let (name, mut values) = named_items(arguments)?;
    let first = values.next()?;
    if values.any(|it| it != first) {
        fail(format!("{name} has two different values"));
    }
    Some(first.clone())
}
