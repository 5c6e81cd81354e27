//! Conversions between types.

use super::comparison::{as_double, as_integer};
use super::function::{
    Answer, Arguments, Function, boolean, function, int, method, reads_nothing, text,
};
use crate::expression::failure::Failure;
use crate::expression::value::Value;

const NUMBER_OR_TEXT: &[&str] = &["int|uint|double|string"];
const SIZED: &[&str] = &["string|bytes|list(dyn)|map(dyn)"];

/// The conversions such as `int()` and `string()`, and also `size()`, `dyn()` and `type()`.
pub const FUNCTIONS: &[Function] = &[
    function("bool", &["bool|string"], "bool", to_bool),
    function("bytes", &["bytes|string"], "bytes", |it| match it.any(0) {
        bytes @ Value::Bytes(_) => Ok(bytes.clone()),
        _ => Ok(Value::Bytes(it.text(0)?.as_bytes().into())),
    }),
    function("double", NUMBER_OR_TEXT, "double", to_double),
    function("dyn", &["dyn"], "dyn", |it| Ok(it.any(0).clone())).costing(reads_nothing),
    function("int", NUMBER_OR_TEXT, "int", to_int),
    function("size", SIZED, "int", size),
    method("size", SIZED, "int", size),
    function(
        "string",
        &["int|uint|double|bool|bytes|string"],
        "string",
        to_text,
    ),
    function("type", &["dyn"], "type", |it| {
        Ok(Value::Type(it.any(0).type_name()))
    })
    .costing(reads_nothing),
    function("uint", NUMBER_OR_TEXT, "uint", to_uint),
];

/// Formats a double as Go's `%g` does.
pub fn spell_double(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    let scientific = format!("{number:e}");
    match split_exponent(&scientific) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => number.to_string(),
    }
}

/// Splits a number in scientific notation, such as `1.5e-3`, into its digits and its exponent.
pub fn split_exponent(scientific: &str) -> Option<(&str, i32)> {
    let (digits, exponent) = scientific.split_once('e')?;
    Some((digits, exponent.parse().ok()?))
}

fn to_bool<'v>(arguments: &Arguments) -> Answer<'v> {
    if let Value::Bool(truth) = arguments.any(0) {
        return boolean(*truth);
    }
    match arguments.text(0)? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => boolean(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => boolean(false),
        other => Err(Failure::is_not(other, "a bool")),
    }
}

/// Rust rounds too large a number to infinity, where Go fails.
fn to_double<'v>(arguments: &Arguments) -> Answer<'v> {
    if let Some(number) = as_double(arguments.any(0)) {
        return Ok(Value::Double(number));
    }
    let written = arguments.text(0)?;
    let has_digits = written.contains(|letter: char| letter.is_ascii_digit());
    match written.parse::<f64>() {
        Ok(number) if number.is_finite() || !has_digits => Ok(Value::Double(number)),
        _ => Err(Failure::is_not(written, "a double")),
    }
}

fn to_int<'v>(arguments: &Arguments) -> Answer<'v> {
    match arguments.any(0) {
        Value::Text(written) => int(written
            .parse::<i64>()
            .map_err(|_| Failure::is_not(written, "an int"))?),
        // Go also refuses the lowest int, since the doubles next to it are far apart.
        Value::Double(number) if *number > i64::MIN as f64 => int(*number as i128),
        Value::Double(_) => Err("integer overflow".into()),
        other => int(as_integer(other).ok_or(Failure::Mismatch)?),
    }
}

/// Go converts neither `"+1"` nor `-0.5` to a uint.
fn to_uint<'v>(arguments: &Arguments) -> Answer<'v> {
    let number = match arguments.any(0) {
        Value::Text(written) => {
            let parsed = written.parse().ok().filter(|_| !written.starts_with('+'));
            Some(parsed.ok_or_else(|| Failure::is_not(written, "a uint"))?)
        }
        Value::Double(number) => u64::try_from(*number as i128)
            .ok()
            .filter(|_| *number >= 0.0),
        other => u64::try_from(as_integer(other).ok_or(Failure::Mismatch)?).ok(),
    };
    Ok(Value::Uint(number.ok_or("unsigned integer overflow")?))
}

fn to_text<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    match arguments.any(0) {
        same @ Value::Text(_) => Ok(same.clone()),
        Value::Bool(truth) => text(truth.to_string()),
        Value::Double(number) => text(spell_double(*number)),
        Value::Bytes(bytes) => text(str::from_utf8(bytes).map_err(|_| "the bytes are not UTF-8")?),
        other => text(as_integer(other).ok_or(Failure::Mismatch)?.to_string()),
    }
}

fn size<'v>(arguments: &Arguments) -> Answer<'v> {
    int(match arguments.any(0) {
        Value::Text(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.len(),
        Value::Map(map) => map.entries().len(),
        _ => return Err(Failure::Mismatch),
    })
}
