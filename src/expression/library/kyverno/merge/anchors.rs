//! Evaluates the anchors of a merge patch against an object, and removes them from the patch.

use serde_json::{Map, Value as Json};

use crate::expression::failure::Failure;
use crate::expression::library::function::Arguments;
use crate::expression::library::kyverno::anchor::Anchor;
use crate::expression::library::kyverno::pattern::{self, Outcome};
use crate::expression::library::kyverno::values::from_json;
use crate::expression::value::Value;

const CONDITIONS: &[Anchor] = &[Anchor::Global, Anchor::Condition];
const ALL: &[Anchor] = &[Anchor::Global, Anchor::Condition, Anchor::Addition];

/// The sort of the anchor whose condition does not hold, if there is one.
type Unmet = Result<Option<Anchor>, Failure>;

/// Returns false if the patch does not apply to the object.
pub fn resolve(patch: &mut Json, object: &Json, call: &Arguments) -> Result<bool, Failure> {
    if walk(patch, Some(object), call)?.is_some() {
        return Ok(false);
    }
    if let Json::Object(fields) = patch {
        fields.retain(|key, it| !prune(it, is(key, CONDITIONS)));
    }
    Ok(true)
}

fn walk(patch: &mut Json, object: Option<&Json>, call: &Arguments) -> Unmet {
    call.charge(4)?;
    match patch {
        Json::Object(fields) => walk_map(fields, object, call),
        Json::Array(list) if list.first().is_some_and(Json::is_object) => {
            walk_list(list, object, call)
        }
        _ => Ok(None),
    }
}

fn walk_map(fields: &mut Map<String, Json>, object: Option<&Json>, call: &Arguments) -> Unmet {
    call.charge(8 * fields.len() as u64)?;
    settle_additions(fields, object);
    for &sort in CONDITIONS {
        for (key, wanted) in fields.iter_mut().filter(|(key, _)| is(key, &[sort])) {
            let Some(value) = object.and_then(|it| it.get(Anchor::split(key).1)) else {
                return Ok(Some(sort));
            };
            let has_additions = wanted
                .as_object_mut()
                .is_some_and(|it| settle_additions(it, Some(value)));
            if !has_additions
                && pattern::matches(&operand(value, call)?, &operand(wanted, call)?, call)?
                    != Outcome::Passed
            {
                return Ok(Some(sort));
            }
        }
    }
    for (key, field) in fields.iter_mut().filter(|(key, _)| !is(key, ALL)) {
        if let Some(unmet) = walk(field, object.and_then(|it| it.get(key)), call)? {
            return Ok(Some(unmet));
        }
    }
    Ok(None)
}

/// An item with anchors is added to the patch once for each named item that meets its conditions.
fn walk_list(list: &mut Vec<Json>, object: Option<&Json>, call: &Arguments) -> Unmet {
    let items = object
        .and_then(Json::as_array)
        .map_or(&[][..], Vec::as_slice);
    for index in 0..list.len() {
        // Kyverno uses one copy for all items, so the first item settles each `+( )` for the rest.
        let mut copy = list[index].clone();
        let cost = from_json(&copy, call)?.size().units;
        let (is_global, mut is_met, mut is_unmet) = (has(&copy, &[Anchor::Global]), false, false);
        if !has(&copy, ALL) {
            continue;
        }
        for item in items {
            match walk(&mut copy, Some(item), call)? {
                Some(sort) => is_unmet |= sort == Anchor::Global,
                None if is_global => is_met = true,
                None => {
                    call.charge(8 * u64::from(cost))?;
                    let mut added = copy.clone();
                    if !prune(&mut added, true)
                        && added.is_object()
                        && let Some(name) = item.get("name")
                    {
                        added["name"] = name.clone();
                        list.push(added);
                    }
                }
            }
        }
        if is_unmet && !is_met
            || object.is_none() && walk(&mut copy, None, call)? == Some(Anchor::Global)
        {
            return Ok(Some(Anchor::Global));
        }
    }
    Ok(None)
}

/// Makes each `+( )` a plain key, or removes it if the object has the field. Returns whether there
/// was any.
fn settle_additions(fields: &mut Map<String, Json>, object: Option<&Json>) -> bool {
    let keys = Vec::from_iter(
        fields
            .keys()
            .filter(|it| is(it, &[Anchor::Addition]))
            .cloned(),
    );
    for key in &keys {
        let (name, value) = (Anchor::split(key).1, fields.swap_remove(key));
        if object.is_none_or(|it| it.get(name).is_none()) {
            fields.insert(name.to_owned(), value.unwrap_or_default());
        }
    }
    !keys.is_empty()
}

/// Removes the conditions from a value, and returns whether nothing is left of it. So an empty map
/// counts as nothing, as it does in Kyverno.
fn prune(value: &mut Json, is_condition: bool) -> bool {
    match value {
        Json::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                let is_anchored = is(&key, CONDITIONS);
                if !prune(&mut field, is_anchored) {
                    fields.insert(
                        if is_anchored {
                            Anchor::split(&key).1.to_owned()
                        } else {
                            key
                        },
                        field,
                    );
                }
            }
            fields.is_empty()
        }
        Json::Array(list) if list.is_empty() => false,
        Json::Array(list) => {
            list.retain_mut(|it| !has(it, ALL) && !prune(it, false));
            list.is_empty()
        }
        _ => is_condition,
    }
}

/// A scalar is compared as its text.
fn operand<'v>(json: &Json, call: &Arguments) -> Result<Value<'v>, Failure> {
    match json {
        Json::Null | Json::Bool(_) | Json::Number(_) => Ok(Value::text(json.to_string())),
        _ => from_json(json, call),
    }
}

fn is(key: &str, sorts: &[Anchor]) -> bool {
    Anchor::split(key).0.is_some_and(|it| sorts.contains(&it))
}

fn has(value: &Json, sorts: &[Anchor]) -> bool {
    match value {
        Json::Object(fields) => fields
            .iter()
            .any(|(key, it)| is(key, sorts) || has(it, sorts)),
        Json::Array(list) => list.iter().any(|it| has(it, sorts)),
        Json::String(text) => is(text, CONDITIONS),
        _ => false,
    }
}
