//! The leaves of a pattern: values, wildcards, and comparisons that are joined by `|` and `&`.

use std::cmp::Ordering;

use super::values::{is_like, is_null, printed, read};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::as_double;
use crate::expression::library::function::Arguments;
use crate::expression::value::Value;
use crate::model::go::duration_nanoseconds;
use crate::model::quantity::Quantity;

const OPERATORS: [&str; 5] = [">=", "<=", ">", "<", "!"];

/// Whether a value that is no list matches a pattern that is no list and no map.
pub fn matches(value: &Value, pattern: &Value, call: &Arguments) -> Result<bool, Failure> {
    call.charge(1 + value.bytes() as u64 / 4)?;
    Ok(match (pattern, value) {
        (Value::Text(pattern), _) => return matches_text(value, pattern, call),
        (Value::Bool(wanted), Value::Bool(truth)) => wanted == truth,
        (Value::Null, Value::Bool(truth)) => !truth,
        (Value::Null, _) => {
            is_null(value) || value.as_text() == Some("") || as_double(value) == Some(0.0)
        }
        (Value::Int(wanted), Value::Text(text)) => text.parse() == Ok(*wanted),
        (Value::Double(wanted), Value::Text(text)) => text.parse() == Ok(*wanted),
        _ => as_double(pattern).is_some_and(|wanted| as_double(value) == Some(wanted)),
    })
}

/// Whether a value matches a pattern that is a string.
pub fn matches_text(value: &Value, pattern: &str, call: &Arguments) -> Result<bool, Failure> {
    if value.as_text() == Some(pattern) {
        return Ok(true);
    }
    call.charge(pattern.len() as u64)?;
    'alternatives: for alternative in pattern.split('|') {
        for part in alternative.split('&') {
            if !holds(value, part.trim_matches(' '), call)? {
                continue 'alternatives;
            }
        }
        return Ok(true);
    }
    Ok(false)
}

/// The two ends of a range such as `1-5`, or of `1Gi!-2Gi` if `mark` is `!-`.
pub fn range<'a>(written: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let is_end = |end: &str| {
        let unsigned = end.strip_prefix(['-', '+']).unwrap_or(end);
        let number = unsigned.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        number.splitn(2, '.').all(is_digits)
    };
    let places = written.match_indices(mark).take(2);
    let mut splits = places.map(|(at, _)| (&written[..at], &written[at + mark.len()..]));
    splits.find(|(low, high)| is_end(low) && is_end(high))
}

fn holds(value: &Value, written: &str, call: &Arguments) -> Result<bool, Failure> {
    let is = |operator, wanted| compare(value, operator, wanted, call);
    if let Some(operator) = OPERATORS
        .into_iter()
        .find(|it| written.len() > 1 && written.starts_with(it))
    {
        return is(operator, written[operator.len()..].trim());
    }
    if let Some((low, high)) = range(written, "!-") {
        return Ok(is("<", low)? || is(">", high)?);
    }
    match range(written, "-") {
        Some((low, high)) => Ok(is(">=", low)? && is("<=", high)?),
        None => is("", written.trim()),
    }
}

/// Compares as durations if both sides are durations, else as quantities, else as strings.
fn compare(value: &Value, operator: &str, wanted: &str, call: &Arguments) -> Result<bool, Failure> {
    let amount = match value {
        Value::List(_) | Value::Map(_) => return Ok(false),
        Value::Null => "0".to_owned(),
        other => read(other, call).map(|()| printed(other))?,
    };
    let durations = || {
        Some(
            duration_nanoseconds(wanted)?
                .cmp(&duration_nanoseconds(&amount)?)
                .reverse(),
        )
    };
    let quantities = || Some(nanos(wanted)?.cmp(&nanos(&amount)?).reverse());
    if let Some(order) = durations().or_else(quantities) {
        return Ok(satisfies(order, operator));
    }
    Ok(match operator {
        "" | "!" if !is_null(value) => is_like(wanted, &amount, call)? == operator.is_empty(),
        _ => false,
    })
}

/// The billionths in a text that is a quantity.
pub fn nanos(text: &str) -> Option<i128> {
    let quantity = text
        .parse::<Quantity>()
        .ok()
        .filter(|_| text.trim() == text);
    Some(quantity?.nanos())
}

/// Whether an order is the one that `<`, `<=`, `>`, `>=` or `!` asks for, or else equality.
pub fn satisfies(order: Ordering, operator: &str) -> bool {
    match operator {
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "!" | "!=" => order.is_ne(),
        _ => order.is_eq(),
    }
}
