//! Optional values.

use super::function::{Answer, Arguments, Function, boolean, function, method, reads_nothing};
use super::time::Duration;
use crate::expression::failure::Failure;
use crate::expression::value::Value;

/// The functions and methods that make and unwrap optionals, and `first()` and `last()` of lists.
pub const FUNCTIONS: &[Function] = &[
    function("optional.none", &[], "optional(T)", |_| {
        Ok(Value::Optional(None))
    }),
    function("optional.of", &["T"], "optional(T)", |it| {
        Ok(Value::optional(Some(it.any(0).clone())))
    })
    .costing(reads_nothing),
    function("optional.ofNonZeroValue", &["T"], "optional(T)", |it| {
        Ok(Value::optional(
            Some(it.any(0).clone()).filter(|it| !is_zero(it)),
        ))
    })
    .costing(reads_nothing),
    function("optional.unwrap", &["list(optional(T))"], "list(T)", unwrap),
    method("unwrapOpt", &["list(optional(T))"], "list(T)", unwrap),
    method("hasValue", &["optional(T)"], "bool", |it| match it.any(0) {
        Value::Optional(held) => boolean(held.is_some()),
        _ => Err(Failure::Mismatch),
    }),
    method("value", &["optional(T)"], "T", |it| {
        held_by(it.any(0))?.ok_or_else(|| "optional.none() dereference".into())
    }),
    method("first", &["list(T)"], "optional(T)", |it| {
        Ok(Value::optional(it.list(0)?.first().cloned()))
    }),
    method("last", &["list(T)"], "optional(T)", |it| {
        Ok(Value::optional(it.list(0)?.last().cloned()))
    }),
];

fn held_by<'v>(optional: &Value<'v>) -> Result<Option<Value<'v>>, Failure> {
    match optional {
        Value::Optional(held) => Ok(held.as_ref().map(|it| it.value())),
        _ => Err(Failure::Mismatch),
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::Uint(0) => true,
        Value::Double(number) => *number == 0.0,
        Value::Text(_) | Value::Bytes(_) => value.bytes() == 0,
        Value::List(items) => items.is_empty(),
        Value::Map(map) => map.entries().is_empty(),
        other => other.as_opaque() == Some(&Duration::ZERO),
    }
}

fn unwrap<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    let items = arguments.list(0)?;
    arguments.charge(items.len() as u64)?;
    let held: Result<Vec<_>, _> = items.iter().map(held_by).collect();
    Ok(Value::list(held?.into_iter().flatten()))
}
