//! Merges a partial object into an object, as server-side apply does.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::model::json::{FieldError, Path, Segment};
use crate::model::schema::{self, ListType, Schema};
use crate::model::work;

/// Merges `patch` into `target`. Maps and keyed lists are merged, and anything else is replaced.
pub fn merge(target: &mut Value, patch: Value, schema: &Schema) -> Result<(), FieldError> {
    work::count(1);
    match (patch, schema::resolved(schema)) {
        (Value::Null, _) => {
            let cause = "an ApplyConfiguration cannot set null; remove the field with a JSONPatch";
            return Err(FieldError::new(Path::default(), cause));
        }
        (Value::Object(fields), schema) if !schema::is_atomic(schema) => {
            let mut own = match target.take() {
                Value::Object(own) => own,
                _ => Map::new(),
            };
            for (key, value) in fields {
                let field = own.entry(&key).or_insert(Value::Null);
                let step = Segment::Key(key.into());
                let of_field = schema::child(schema, &step).unwrap_or(&Schema::Any);
                merge(field, value, of_field).map_err(|it| it.below(&[step][..].into()))?;
            }
            *target = own.into();
        }
        (Value::Array(items), list @ Schema::List(of_items, _)) if !schema::is_atomic(list) => {
            let own = match target.take() {
                Value::Array(own) => own,
                _ => Vec::new(),
            };
            *target = merge_lists(own, items, list, of_items)?.into();
        }
        (other, _) => *target = other,
    }
    Ok(())
}

/// What identifies an item of a list that is not atomic. Fails if the item lacks a key.
pub(super) fn identity(item: &Value, list: &Schema) -> Result<Value, String> {
    let Schema::List(items, ListType::Map(keys)) = list else {
        return Ok(item.clone());
    };
    let default = |key: &String| match schema::resolved(items) {
        Schema::Object(object) => object.defaults.get(key),
        _ => None,
    };
    let value = |key: &String| {
        let found = item.get(key).or_else(|| default(key)).cloned();
        found.ok_or_else(|| format!("has no {key}, which identifies an item of this list"))
    };
    keys.iter().map(value).collect()
}

/// The items that the patch names get the patch's order. A new item goes before the next existing
/// item that the patch names, or else last.
fn merge_lists(
    own: Vec<Value>,
    patch: Vec<Value>,
    list: &Schema,
    of_items: &Schema,
) -> Result<Vec<Value>, FieldError> {
    let at = |index| Path::default().index(index);
    let mut named = HashMap::new();
    for (index, item) in patch.iter().enumerate() {
        let key = identity(item, list).map_err(|cause| FieldError::new(at(index), cause))?;
        if let Some(earlier) = named.insert(key, index) {
            let cause = format!("has the same key as item {earlier} of the patch");
            return Err(FieldError::new(at(index), cause));
        }
    }

    // Of several existing items with one key, only the last is kept, since it is the one in effect.
    let mut existing = vec![None; patch.len()];
    let mut others = Vec::new();
    for (position, item) in own.into_iter().enumerate() {
        work::count(work::FOR_A_RECORD);
        match identity(&item, list).ok().and_then(|key| named.get(&key)) {
            Some(&index) => existing[index] = Some((position, item)),
            None => others.push((position, item)),
        }
    }
    let mut stops = vec![usize::MAX; patch.len() + 1];
    for (index, found) in existing.iter().enumerate().rev() {
        stops[index] = found
            .as_ref()
            .map_or(stops[index + 1], |(position, _)| *position);
    }

    let (mut merged, mut others, mut passed) = (Vec::new(), others.into_iter().peekable(), 0);
    for (index, (item, found)) in patch.into_iter().zip(existing).enumerate() {
        // If the patch goes back to an earlier item, all the other items come first.
        passed = if stops[index] < passed {
            usize::MAX
        } else {
            stops[index]
        };
        while let Some((_, other)) = others.next_if(|(position, _)| *position < passed) {
            merged.push(other);
        }
        let target = merged.push_mut(found.map(|(_, own)| own).unwrap_or_default());
        merge(target, item, of_items).map_err(|error| error.below(&at(index)))?;
    }
    merged.extend(others.map(|(_, other)| other));
    Ok(merged)
}
