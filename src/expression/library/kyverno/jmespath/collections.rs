//! The JMESPath functions that take lists, maps, or values of any type.

use std::cmp::Ordering;

use super::arithmetic;
use crate::expression::budget::{for_bytes, for_items};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::{are_equal, as_double};
use crate::expression::library::function::{Answer, Arguments, boolean, int, text};
use crate::expression::library::kyverno::values::{
    as_json_text, entries, equal, field, is_null, items, map_of, number, printed, read,
};
use crate::expression::value::Value;

/// The names that `call` knows.
#[rustfmt::skip]
pub const NAMES: [&str; 21] = [
    "avg", "contains", "items", "join", "keys", "label_match", "length", "lookup", "max", "merge",
    "min", "not_null", "object_from_lists", "reverse", "sort", "sum", "to_array", "to_number",
    "to_string", "type", "values",
];

/// Calls one of the functions in `NAMES`.
pub fn call<'v>(name: &str, values: &[Value<'v>], call: &Arguments) -> Answer<'v> {
    use Value::{List, Map, Text};
    let breadth = |it: &Value| items(it).len() + entries(it).size_hint().1.unwrap_or(0);
    call.charge(
        values
            .iter()
            .map(|it| for_items(breadth(it)) + for_bytes(it.bytes()))
            .sum(),
    )?;
    match (name, values) {
        ("length", [Text(whole)]) => int(whole.chars().count()),
        ("length", [whole @ (List(_) | Map(_))]) => int(breadth(whole)),
        ("contains", [Text(whole), part]) => {
            boolean(part.as_text().is_some_and(|it| whole.contains(it)))
        }
        ("contains", [whole @ List(list), wanted]) => {
            read(whole, call)?;
            boolean(list.iter().any(|it| are_equal(it, wanted)))
        }
        ("keys", [Map(map)]) => Ok(Value::list(map.entries().iter().map(|it| it.0.clone()))),
        ("values", [Map(map)]) => Ok(Value::list(map.entries().iter().map(|it| it.1.clone()))),
        ("merge", [_, ..]) if values.iter().all(|it| matches!(it, Map(_))) => {
            values.iter().try_for_each(|it| read(it, call))?;
            Ok(map_of(
                values
                    .iter()
                    .flat_map(entries)
                    .map(|(key, it)| (key, it.clone())),
            ))
        }
        ("not_null", [_, ..]) => Ok(values
            .iter()
            .find(|it| !is_null(it))
            .cloned()
            .unwrap_or_default()),
        ("max" | "min" | "sort", [List(list)]) => ordered(name, list, list, call),
        ("reverse", [List(list)]) => Ok(Value::list(list.iter().rev().cloned())),
        ("reverse", [Text(whole)]) => text(String::from_iter(whole.chars().rev())),
        ("join", [Text(mark), whole @ List(list)]) => {
            read(whole, call)?;
            call.charge(for_bytes(mark.len().saturating_mul(list.len())))?;
            let parts: Option<Vec<_>> = list.iter().map(Value::as_text).collect();
            text(parts.ok_or(Failure::Mismatch)?.join(mark))
        }
        ("sum", [whole @ List(list)]) if let [first, rest @ ..] = &list[..] => {
            read(whole, call)?;
            call.charge(20 * rest.len() as u64)?;
            rest.iter()
                .try_fold(first.clone(), |sum, it| arithmetic::apply("add", &sum, it))
        }
        ("avg", [List(list)]) if !list.is_empty() => {
            let sum: Option<f64> = list.iter().map(as_double).sum();
            Ok(number(sum.ok_or(Failure::Mismatch)? / list.len() as f64))
        }
        ("to_array", [list @ List(_)]) => Ok(list.clone()),
        ("to_array", [one]) => Ok(Value::list([one.clone()])),
        ("to_string", [any]) => text(as_json_text(any, call)?),
        ("to_number", [any]) => Ok(as_double(any)
            .or_else(|| any.as_text()?.parse().ok())
            .map_or(Value::Null, number)),
        ("type", [any]) => text(match any {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Text(_) => "string",
            List(_) => "array",
            Map(_) => "object",
            _ => "number",
        }),
        ("label_match", [wanted @ Map(_), labels @ Map(_)]) => {
            for (key, value) in entries(wanted) {
                if !field(labels, key).map_or(Ok(false), |it| equal(&it, value, call))? {
                    return boolean(false);
                }
            }
            boolean(true)
        }
        ("lookup", [map @ Map(_), Text(key)]) => Ok(field(map, key).unwrap_or_default()),
        ("lookup", [List(list), Value::Int(index)]) => Ok(usize::try_from(*index)
            .ok()
            .and_then(|it| list.get(it))
            .cloned()
            .unwrap_or_default()),
        ("items", [whole @ (List(_) | Map(_)), Text(of_key), Text(of_value)]) => {
            call.charge(
                (for_items(4) + for_bytes(of_key.len() + of_value.len())) * breadth(whole) as u64,
            )?;
            let pair =
                |key, value: &Value<'v>| map_of([(&**of_key, key), (&**of_value, value.clone())]);
            Ok(match whole {
                Map(map) => Value::list(map.entries().iter().map(|it| pair(it.0.clone(), &it.1))),
                _ => Value::list(
                    (0..)
                        .zip(items(whole))
                        .map(|(index, it)| pair(Value::Int(index), it)),
                ),
            })
        }
        ("object_from_lists", [whole @ List(keys), List(list)])
            if keys.iter().all(|it| it.size().depth == 0 && !is_null(it)) =>
        {
            read(whole, call)?;
            let padded = list.iter().cloned().chain(std::iter::repeat(Value::Null));
            Ok(Value::map(
                keys.iter()
                    .map(|it| Value::text(printed(it)))
                    .zip(padded)
                    .collect(),
            ))
        }
        _ => Err(Failure::Mismatch),
    }
}

/// Sorts a list by its keys, or gives its least or greatest item, as the start of `name` says.
pub fn ordered<'v>(name: &str, list: &[Value<'v>], keys: &[Value], call: &Arguments) -> Answer<'v> {
    let are_numbers = keys.iter().all(|it| as_double(it).is_some());
    if !are_numbers && !keys.iter().all(|it| it.as_text().is_some()) {
        return Err(Failure::Mismatch);
    }
    let units: u64 = keys.iter().map(|it| u64::from(it.size().units)).sum();
    call.charge(units * u64::from(1 + keys.len().max(1).ilog2()))?;
    let order = |left: &usize, right: &usize| -> Ordering {
        let (left, right) = (&keys[*left], &keys[*right]);
        match as_double(left).zip(as_double(right)) {
            Some((left, right)) => left.total_cmp(&right),
            None => left.as_text().cmp(&right.as_text()),
        }
    };
    let mut indexes = Vec::from_iter(0..list.len());
    let chosen = match &name[..3] {
        "min" => indexes.into_iter().min_by(order),
        "max" => indexes.into_iter().rev().max_by(order),
        _ => {
            indexes.sort_by(order);
            return Ok(Value::list(indexes.into_iter().map(|it| list[it].clone())));
        }
    };
    Ok(chosen.map(|it| list[it].clone()).unwrap_or_default())
}
