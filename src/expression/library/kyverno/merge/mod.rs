//! Applies a `patchStrategicMerge`. `anchors` turns it into a plain strategic merge patch, which is
//! then merged as kustomize does that.

mod anchors;

use serde_json::{Map, Value as Json};

use crate::expression::failure::Failure;
use crate::expression::library::function::Arguments;
use crate::model::json::Segment;
use crate::model::schema::{self, ListType, Schema};

const DIRECTIVE: &str = "$patch";
/// The keyed lists that are newer than kustomize's schemas, and that it replaces.
const NEWER_LISTS: [&str; 3] = ["claims", "resourceClaims", "schedulingGates"];

/// Merges a patch into an object, unless a condition of the patch does not hold.
pub fn apply(
    object: &mut Json,
    mut patch: Json,
    schema: &Schema,
    call: &Arguments,
) -> Result<(), Failure> {
    if anchors::resolve(&mut patch, object, call)? {
        *object = merged(object.take(), patch, schema, call)?;
    }
    Ok(())
}

/// Null stands for an absent value, both in `target` and in the result.
fn merged(target: Json, patch: Json, schema: &Schema, call: &Arguments) -> Result<Json, Failure> {
    call.charge(4)?;
    let is_scalar = |it: &Json| !it.is_object() && !it.is_array();
    match (target, patch, schema::resolved(schema)) {
        (target @ (Json::Null | Json::Object(_)), Json::Object(mut fields), _) => {
            let mut own = match (fields.shift_remove(DIRECTIVE), target) {
                (Some(directive), _) if directive == "delete" => return Ok(Json::Null),
                (Some(directive), _) if directive == "replace" => Map::new(),
                (_, Json::Object(own)) => own,
                _ => Map::new(),
            };
            for (key, field) in fields {
                let of_field = schema::child(schema, &Segment::Key(key.clone().into()));
                let of_field = of_field.filter(|_| !NEWER_LISTS.contains(&&*key));
                let earlier = own.get_mut(&key).map(Json::take).unwrap_or_default();
                match merged(earlier, field, of_field.unwrap_or(&Schema::Any), call)? {
                    Json::Null => own.swap_remove(&key),
                    value => own.insert(key, value),
                };
            }
            Ok(own.into())
        }
        (Json::Null, Json::Array(patch), Schema::List(items, form))
            if *form != ListType::Atomic =>
        {
            merged_lists(Vec::new(), patch, (items, form), call)
        }
        (Json::Array(own), Json::Array(patch), Schema::List(items, form))
            if *form != ListType::Atomic =>
        {
            merged_lists(own, patch, (items, form), call)
        }
        (Json::Array(_), patch @ Json::Array(_), _)
        | (Json::Null, patch, _)
        | (_, patch @ Json::Null, _) => Ok(patch),
        (target, patch, _) if is_scalar(&target) && is_scalar(&patch) => Ok(patch),
        _ => Err("the patch and the object have values of different types".into()),
    }
}

/// The items that the patch names come first, in its order. Of several with one key, the first
/// counts.
fn merged_lists(
    mut own: Vec<Json>,
    patch: Vec<Json>,
    (schema, form): (&Schema, &ListType),
    call: &Arguments,
) -> Result<Json, Failure> {
    let keys = match form {
        ListType::Map(keys) => &keys[..],
        _ => &[],
    };
    // A key that only one side has, such as a port's protocol, does not tell two items apart.
    let is_same = |one: &Json, other: &Json| match keys {
        [] => one == other,
        _ => keys
            .iter()
            .filter_map(|key| one.get(key).zip(other.get(key)))
            .all(|it| it.0 == it.1),
    };
    let (mut named, mut front) = (Vec::<Json>::new(), Vec::new());
    for item in patch {
        call.charge(4 * (own.len() + named.len()) as u64)?;
        if item.as_object().is_some_and(|it| it.len() == 1) && item[DIRECTIVE] == "replace" {
            own.clear();
            continue;
        }
        let has_key = keys.first().is_none_or(|key| item.get(key).is_some());
        if !has_key || named.iter().any(|it| is_same(it, &item)) {
            continue;
        }
        let earlier = own.extract_if(.., |it| is_same(it, &item)).next();
        own.retain(|it| !is_same(it, &item));
        named.push(item.clone());
        front.push(merged(earlier.unwrap_or_default(), item, schema, call)?);
    }
    Ok(front
        .into_iter()
        .filter(|it| !it.is_null())
        .chain(own)
        .collect())
}
