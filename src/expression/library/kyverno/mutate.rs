//! Runs the `patchStrategicMerge`, `patchesJson6902` or `foreach` of a Kyverno rule.

use json_patch::jsonptr::Pointer;
use serde_json::{Value as Json, json};

use super::context::{Context, Depth};
use super::merge;
use super::values::{at, from_json, given, is_null, items, parse_yaml, to_json};
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::Value;
use crate::model::patching::{self, Repeats};
use crate::model::schema::{self, Schema};
use crate::model::words::clip;

/// The most steps in the path of an operation.
const LONGEST_PATH: usize = 64;

/// `kyverno.patch(body, inputs)`. The JSON Patch replaces each top-level field that changes.
pub fn patch<'v>(call: &Arguments<'_, 'v>) -> Answer<'v> {
    let (body, mut context) = (call.any(0), Context::of(call)?);
    if !context.enter(body)? {
        return Ok(Value::list([]));
    }
    let before = to_json(&context.request("object"), call)?;
    let mut after = before.clone();
    run(body, &mut context, &mut after, 0)?;

    let pointer = |key: &String| format!("/{}", json_patch::jsonptr::Token::new(key).encoded());
    let [old, new] = [&before, &after].map(|it| it.as_object().into_iter().flatten());
    let removed = old.filter(|(key, _)| after.get(key).is_none());
    let removed = removed.map(|(key, _)| json!({"op": "remove", "path": pointer(key)}));
    let changed = new.filter(|(key, it)| before.get(key) != Some(it));
    let changed = changed.map(|(key, it)| json!({"op": "add", "path": pointer(key), "value": it}));
    from_json(&removed.chain(changed).collect(), call)
}

fn run<'v>(
    body: &Value<'v>,
    context: &mut Context<'_, 'v>,
    object: &mut Json,
    nesting: usize,
) -> Result<(), Failure> {
    let call = context.call;
    let [version, kind] = ["apiVersion", "kind"].map(|it| object[it].as_str().unwrap_or_default());
    let schema = schema::of_kind(version, kind).unwrap_or(&Schema::Any);
    if let Some(loops) = given(body, "foreach") {
        return items(&loops)
            .iter()
            .try_for_each(|it| for_each(it, context, object, nesting));
    }
    if let Some(written) = given(body, "patchStrategicMerge") {
        let patch = to_json(&context.fill(&written, Depth::Once)?, call)?;
        let patch = context
            .template
            .iter()
            .rfold(patch, |it, key| json!({*key: it}));
        return merge::apply(object, patch, schema, call);
    }
    let written = context.fill(&at(body, &["patchesJson6902"]), Depth::Once)?;
    let operations = parse_yaml(written.as_text().ok_or("it has no patch")?, call)?;
    let operations = operations
        .as_array()
        .ok_or("patchesJson6902 must be a list")?;
    operations
        .iter()
        .try_for_each(|it| apply(it, object, schema, call))
}

fn for_each<'v>(
    foreach: &Value<'v>,
    context: &mut Context<'_, 'v>,
    object: &mut Json,
    nesting: usize,
) -> Result<(), Failure> {
    let mut elements = Vec::from_iter(context.elements(foreach)?.into_iter().enumerate());
    // A merge moves the items that it names to the front, so the last element goes first.
    let is_descending = match at(foreach, &["order"]).as_text() {
        Some(order) => order == "Descending",
        None => given(foreach, "patchStrategicMerge").is_some(),
    };
    if is_descending {
        elements.reverse();
    }
    for (index, element) in elements.iter().filter(|it| !is_null(&it.1)) {
        let mut inner = context.for_element(element, *index, nesting)?;
        if inner.enter(foreach)? {
            run(foreach, &mut inner, object, nesting + 1)?;
        }
    }
    context.set_request("object", from_json(object, context.call)?);
    Ok(())
}

/// Unlike in a Rule's own JSON Patch, `add` creates missing parents, `remove` ignores an absent
/// field, and `replace` and `test` can fail.
fn apply(
    operation: &Json,
    object: &mut Json,
    schema: &Schema,
    call: &Arguments,
) -> Result<(), Failure> {
    let [name, path] = ["op", "path"].map(|it| operation[it].as_str().unwrap_or_default());
    let pointer = Pointer::parse(path)
        .ok()
        .filter(|it| it.count() <= LONGEST_PATH);
    let pointer = pointer.ok_or_else(|| Failure::is_not(path, "a JSON pointer"))?;
    let steps = Vec::from_iter(pointer.tokens().map(|it| it.decoded().into_owned()));
    let mut place = Some(&mut *object);
    for (index, step) in steps.iter().enumerate() {
        let next = steps.get(index + 1).filter(|_| name == "add");
        let is_index = |it: &String| it == "-" || it.parse::<i64>().is_ok();
        let empty = next.map(|it| if is_index(it) { json!([]) } else { json!({}) });
        call.charge(
            8 * place
                .as_ref()
                .and_then(|it| it.as_array())
                .map_or(1, Vec::len) as u64,
        )?;
        place = place.and_then(|it| child(it, step, empty));
    }
    match name {
        "remove" if place.is_none() => return Ok(()),
        "replace" if place.is_none() => return Err(format!("{} is absent", clip(path, 320)).into()),
        // These can double the object, or make it deeper.
        "copy" | "move" => drop(from_json(object, call)?),
        _ => {}
    }
    match patching::apply_operations(
        object,
        std::slice::from_ref(operation),
        schema,
        Repeats::Merged,
    )? {
        true => Ok(()),
        false => Err(format!("the test of {} fails", clip(path, 320)).into()),
    }
}

/// A field or an item. If it is absent, it is created as `empty`, where that is given.
fn child<'j>(parent: &'j mut Json, step: &str, empty: Option<Json>) -> Option<&'j mut Json> {
    match (parent, empty) {
        (Json::Object(fields), Some(empty)) => Some(fields.entry(step).or_insert(empty)),
        (Json::Object(fields), None) => fields.get_mut(step),
        (Json::Array(list), empty) => {
            let index = step.parse::<isize>().ok()?;
            let index = if list.is_empty() { index.max(0) } else { index };
            let index = if index < 0 {
                list.len().checked_add_signed(index)?
            } else {
                index as usize
            };
            list.extend(empty.filter(|_| index == list.len()));
            list.get_mut(index)
        }
        _ => None,
    }
}
