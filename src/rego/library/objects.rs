//! Functions that select or compare the parts of objects.

use std::collections::BTreeMap;

use regorus::Value;

use super::function::{Function, array_of, items, text};

pub const FUNCTIONS: &[Function] = &[
    ("json.filter", 2, |it| select(it, true)),
    ("json.remove", 2, |it| select(it, false)),
    ("object.subset", 2, |it| {
        Some(has_part(&it[0], &it[1])?.into())
    }),
];

/// The keys of a path, which is an array or a JSON Pointer.
fn keys_of(path: &Value) -> Option<Vec<Value>> {
    if let Value::Array(keys) = path {
        return Some(keys.to_vec());
    }
    let keys = text(path)?
        .trim_start_matches('/')
        .split('/')
        .filter(|_| *path != "".into());
    Some(
        keys.map(|it| it.replace("~1", "/").replace("~0", "~").into())
            .collect(),
    )
}

/// An object with only the parts at some paths, or without them.
fn select(arguments: &[Value], keeps: bool) -> Option<Value> {
    let paths = items(&arguments[1])?
        .map(keys_of)
        .collect::<Option<Vec<_>>>()?;
    let paths = Vec::from_iter(paths.iter().map(Vec::as_slice).filter(|it| !it.is_empty()));
    arguments[0].as_object().ok()?;
    Some(selected(&arguments[0], &paths, keeps))
}

fn selected(value: &Value, paths: &[&[Value]], keeps: bool) -> Value {
    let part = |key: &Value, value: &Value| {
        let below = Vec::from_iter(
            paths
                .iter()
                .filter_map(|it| it.strip_prefix(std::slice::from_ref(key))),
        );
        match below.iter().map(|it| it.len()).min() {
            None => (!keeps).then(|| value.clone()),
            Some(0) => keeps.then(|| value.clone()),
            Some(_) => Some(selected(value, &below, keeps)),
        }
    };
    match value {
        Value::Object(object) => {
            let fields = object
                .iter()
                .filter_map(|(key, it)| Some((key.clone(), part(key, it)?)));
            BTreeMap::from_iter(fields).into()
        }
        Value::Array(array) => array_of(
            array
                .iter()
                .enumerate()
                .filter_map(|(at, it)| part(&at.to_string().into(), it)),
        ),
        Value::Set(set) => Value::Set(regorus::Rc::new(
            set.iter().filter_map(|it| part(it, it)).collect(),
        )),
        scalar => scalar.clone(),
    }
}

/// `None` if the two are not collections of which one can be a part of the other.
fn has_part(whole: &Value, part: &Value) -> Option<bool> {
    Some(match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => part.iter().all(|(key, wanted)| {
            whole.get(key).is_some_and(|it| {
                let is_alike = std::mem::discriminant(it) == std::mem::discriminant(wanted);
                it == wanted || is_alike && has_part(it, wanted) == Some(true)
            })
        }),
        (Value::Set(whole), Value::Set(part)) => part.is_subset(whole),
        (Value::Array(whole), Value::Set(part)) => part.iter().all(|it| whole.contains(it)),
        (Value::Array(whole), Value::Array(part)) => {
            part.is_empty()
                || whole
                    .as_slice()
                    .windows(part.len())
                    .any(|it| it == part.as_slice())
        }
        _ => return None,
    })
}
