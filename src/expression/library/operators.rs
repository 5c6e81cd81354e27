//! The operators that are functions: order, `in` and arithmetic.

use std::cmp::Ordering;

use cel::common::ast::operators::{
    ADD, DIVIDE, GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS, MODULO, MULTIPLY, NEGATE,
    SUBSTRACT,
};

use super::comparison::{are_equal, compare};
use super::function::{Answer, Arguments, Function, boolean, function, int, reads_all, reads_text};
use crate::expression::failure::Failure;
use crate::expression::value::Value;

/// The type checker has rules of its own for order and for `in`.
const ORDERED: &[&str] = &["dyn", "dyn"];
const NUMBERS: &[&str] = &["T:int|uint|double", "T"];

/// The operators. `time` adds those for durations and timestamps.
pub const FUNCTIONS: &[Function] = &[
    function(LESS, ORDERED, "bool", |it| holds(it, Ordering::is_lt)),
    function(LESS_EQUALS, ORDERED, "bool", |it| {
        holds(it, Ordering::is_le)
    }),
    function(GREATER, ORDERED, "bool", |it| holds(it, Ordering::is_gt)),
    function(GREATER_EQUALS, ORDERED, "bool", |it| {
        holds(it, Ordering::is_ge)
    }),
    function(IN, &["dyn", "list(dyn)|map(dyn)"], "bool", is_in).costing(searches),
    function(ADD, NUMBERS, "T", |it| add(it.any(0), it.any(1))),
    function(ADD, &["T:string|bytes", "T"], "T", join).costing(|_| 0),
    function(ADD, &["list(T)", "list(T)"], "list(T)", concatenate),
    function(SUBSTRACT, NUMBERS, "T", |it| {
        arithmetic(it.any(0), it.any(1), i128::checked_sub, |a, b| a - b)
    }),
    function(MULTIPLY, NUMBERS, "T", |it| {
        arithmetic(it.any(0), it.any(1), i128::checked_mul, |a, b| a * b)
    }),
    function(DIVIDE, NUMBERS, "T", divide),
    function(MODULO, &["T:int|uint", "T"], "T", remainder),
    function(NEGATE, &["T:int|double"], "T", negate),
];

fn holds<'v>(arguments: &Arguments, test: fn(Ordering) -> bool) -> Answer<'v> {
    boolean(test(compare(arguments.any(0), arguments.any(1))?))
}

fn searches(arguments: &Arguments) -> u64 {
    match arguments.any(1) {
        Value::List(_) => reads_all(arguments),
        _ => reads_text(arguments),
    }
}

fn is_in<'v>(arguments: &Arguments) -> Answer<'v> {
    let wanted = arguments.any(0);
    match arguments.any(1) {
        Value::List(items) => boolean(items.iter().any(|item| are_equal(item, wanted))),
        Value::Map(map) => boolean(map.get(wanted).is_some()),
        _ => Err(Failure::Mismatch),
    }
}

/// Implements `+` for numbers.
pub fn add<'v>(left: &Value, right: &Value) -> Answer<'v> {
    arithmetic(left, right, i128::checked_add, |a, b| a + b)
}

fn join<'v>(arguments: &Arguments) -> Answer<'v> {
    match arguments.values {
        [Value::Text(left), Value::Text(right)] => Ok(Value::text([&**left, &**right].concat())),
        [Value::Bytes(left), Value::Bytes(right)] => {
            Ok(Value::Bytes([&**left, &**right].concat().into()))
        }
        _ => Err(Failure::Mismatch),
    }
}

fn concatenate<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    match (arguments.list(0)?, arguments.list(1)?) {
        (_, []) => Ok(arguments.any(0).clone()),
        ([], _) => Ok(arguments.any(1).clone()),
        (left, right) => {
            arguments.charge((left.len() + right.len()) as u64)?;
            Ok(Value::list(left.iter().chain(right).cloned()))
        }
    }
}

fn divide<'v>(arguments: &Arguments) -> Answer<'v> {
    match arguments.values {
        [Value::Int(_), Value::Int(0)] | [Value::Uint(_), Value::Uint(0)] => {
            Err("division by zero".into())
        }
        both => arithmetic(&both[0], &both[1], i128::checked_div, |a, b| a / b),
    }
}

fn remainder<'v>(arguments: &Arguments) -> Answer<'v> {
    match *arguments.values {
        [Value::Int(_), Value::Int(0)] | [Value::Uint(_), Value::Uint(0)] => {
            Err("modulus by zero".into())
        }
        [Value::Int(left), Value::Int(right)] => {
            int(left.checked_rem(right).ok_or("integer overflow")?)
        }
        [Value::Uint(left), Value::Uint(right)] => Ok(Value::Uint(left % right)),
        _ => Err(Failure::Mismatch),
    }
}

fn negate<'v>(arguments: &Arguments) -> Answer<'v> {
    match *arguments.any(0) {
        Value::Int(number) => int(-i128::from(number)),
        Value::Double(number) => Ok(Value::Double(-number)),
        _ => Err(Failure::Mismatch),
    }
}

/// Applies an operation to two numbers of the same type.
fn arithmetic<'v>(
    left: &Value,
    right: &Value,
    of_integers: fn(i128, i128) -> Option<i128>,
    of_doubles: fn(f64, f64) -> f64,
) -> Answer<'v> {
    let result = match (left, right) {
        (&Value::Int(left), &Value::Int(right)) => {
            of_integers(left.into(), right.into()).and_then(|it| it.try_into().ok().map(Value::Int))
        }
        (&Value::Uint(left), &Value::Uint(right)) => of_integers(left.into(), right.into())
            .and_then(|it| it.try_into().ok().map(Value::Uint)),
        (&Value::Double(left), &Value::Double(right)) => {
            Some(Value::Double(of_doubles(left, right)))
        }
        _ => return Err(Failure::Mismatch),
    };
    result.ok_or_else(|| "integer overflow".into())
}
