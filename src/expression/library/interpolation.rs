//! `'%s'.format([..])`, in the version of this extension that Kubernetes has.

use super::comparison::as_integer;
use super::conversions::{spell_double, split_exponent};
use super::function::{Answer, Arguments, Function, method, reads_all, text};
use super::time::{Duration, Moment};
use crate::expression::budget::{self, Budget};
use crate::expression::failure::Failure;
use crate::expression::value::Value;
use crate::model::words;

const USUAL_PRECISION: usize = 6;
const MOST_PRECISION: usize = 100;

/// The `format()` method of strings.
pub const FUNCTIONS: &[Function] =
    &[method("format", &["string", "list(dyn)"], "string", format).costing(reads_all)];

type Spelt = Result<String, Failure>;

fn format<'v>(arguments: &Arguments) -> Answer<'v> {
    let mut rest = arguments.text(0)?;
    let mut values = arguments.list(1)?.iter();
    let mut result = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        result.push_str(before);
        if let Some(after) = after.strip_prefix('%') {
            result.push('%');
            rest = after;
            continue;
        }
        let (precision, after) = split_precision(after)?;
        let mut letters = after.chars();
        let clause = letters.next().ok_or("the format ends in %")?;
        let value = values
            .next()
            .ok_or("the format has more clauses than values")?;
        let spelt = match clause {
            's' => plain(value, arguments.budget),
            _ => by_clause(clause, precision, value),
        };
        result += &paid(spelt?, arguments.budget)?;
        rest = letters.as_str();
    }
    text(result + rest)
}

/// Charges for a formatted value. Even a number can take hundreds of digits.
fn paid(spelt: String, budget: &Budget) -> Spelt {
    budget.charge(budget::PER_ITEM + budget::for_bytes(spelt.len()))?;
    Ok(spelt)
}

fn split_precision(clause: &str) -> Result<(usize, &str), Failure> {
    let Some(digits) = clause.strip_prefix('.') else {
        return Ok((USUAL_PRECISION, clause));
    };
    let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    match digits[..digits.len() - rest.len()].parse() {
        Ok(precision) if precision <= MOST_PRECISION => Ok((precision, rest)),
        _ => Err(format!("a precision is a number up to {MOST_PRECISION}").into()),
    }
}

fn by_clause(clause: char, precision: usize, value: &Value) -> Spelt {
    let spelt = match clause {
        'd' | 'o' => integer(clause, value),
        'b' => match value {
            Value::Bool(truth) => Some(u8::from(*truth).to_string()),
            _ => integer(clause, value),
        },
        'x' => integer(clause, value).or_else(|| hexadecimal(value)),
        'X' => by_clause('x', precision, value)
            .ok()
            .map(|it| it.to_uppercase()),
        'f' => as_double(value).map(|number| fixed(number, precision)),
        'e' => as_double(value).map(scientific),
        _ => {
            return Err(format!("the format has no clause %{clause}").into());
        }
    };
    spelt.ok_or_else(|| unfit(clause, value))
}

fn unfit(clause: char, value: &Value) -> Failure {
    let name = value.type_name();
    format!("%{clause} cannot format a value of type {name}").into()
}

fn integer(clause: char, value: &Value) -> Option<String> {
    let number = as_integer(value)?;
    let (sign, magnitude) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
    Some(match clause {
        'b' => format!("{sign}{magnitude:b}"),
        'o' => format!("{sign}{magnitude:o}"),
        'x' => format!("{sign}{magnitude:x}"),
        _ => format!("{sign}{magnitude}"),
    })
}

fn hexadecimal(value: &Value) -> Option<String> {
    let bytes = match value {
        Value::Bytes(bytes) => bytes,
        other => other.as_text()?.as_bytes(),
    };
    Some(words::hex(bytes))
}

fn as_double(value: &Value) -> Option<f64> {
    match (value, value.as_text()) {
        (Value::Double(number), _) => Some(*number),
        (_, Some(name @ ("NaN" | "Infinity" | "-Infinity"))) => name.parse().ok(),
        _ => None,
    }
}

/// Formats a number for `%f` in American English, which puts commas between thousands.
fn fixed(number: f64, precision: usize) -> String {
    // Adding zero drops the sign of -0.0.
    let mut spelt = format!("{:.precision$}", number + 0.0).replace("inf", "∞");
    if !number.is_finite() {
        return spelt;
    }
    let first_digit = usize::from(spelt.starts_with('-'));
    let mut end = spelt.find('.').unwrap_or(spelt.len());
    while end > first_digit + 3 {
        end -= 3;
        spelt.insert(end, ',');
    }
    spelt
}

/// Formats a number for `%e`. The API server ignores the precision of this clause.
fn scientific(number: f64) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let spelt = format!("{number:.USUAL_PRECISION$e}");
    let Some((digits, exponent)) = split_exponent(&spelt) else {
        return fixed(number, 0);
    };
    let sign = if exponent < 0 { "⁻" } else { "" };
    let lowered = format!("{:02}", exponent.abs()).into_bytes();
    let raised = lowered
        .iter()
        .map(|digit| RAISED[usize::from(digit - b'0')]);
    format!("{digits}×10{sign}{}", String::from_iter(raised))
}

/// Formats a value for `%s`.
fn plain(value: &Value, budget: &Budget) -> Spelt {
    match value {
        Value::List(items) => {
            let items: Result<Vec<_>, _> = items.iter().map(|it| nested(it, budget)).collect();
            Ok(format!("[{}]", items?.join(", ")))
        }
        Value::Map(map) => {
            let mut entries = Vec::new();
            for (key, item) in map.entries() {
                entries.push([nested(key, budget)?, nested(item, budget)?]);
            }
            entries.sort();
            let entries: Vec<_> = entries.iter().map(|entry| entry.join(":")).collect();
            Ok(format!("{{{}}}", entries.join(", ")))
        }
        _ => scalar(value).ok_or_else(|| unfit('s', value)),
    }
}

/// Formats a value that holds no others, if `%s` takes its type.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(text.to_string()),
        Value::Bytes(bytes) => String::from_utf8(bytes.to_vec()).ok(),
        Value::Bool(truth) => Some(truth.to_string()),
        Value::Double(number) => Some(spell_double(*number)),
        Value::Type(name) => Some((*name).to_owned()),
        Value::Null => Some("null".to_owned()),
        _ if let Some(duration) = value.as_opaque::<Duration>() => Some(duration.to_string()),
        _ if let Some(moment) = value.as_opaque::<Moment>() => Some(moment.to_string()),
        _ => integer('d', value),
    }
}

/// Formats a value inside a list or map, where it is written as in an expression.
fn nested(value: &Value, budget: &Budget) -> Spelt {
    let spelt = plain(value, budget)?;
    let written = match value {
        Value::Double(number) if number.is_finite() => format!("{number:.USUAL_PRECISION$}"),
        Value::Text(_) | Value::Double(_) => quoted(&spelt),
        Value::Bytes(_) => format!("b{}", quoted(&spelt)),
        _ if value.as_opaque::<Duration>().is_some() => format!("duration(\"{spelt}\")"),
        _ if value.as_opaque::<Moment>().is_some() => format!("timestamp(\"{spelt}\")"),
        _ => spelt,
    };
    paid(written, budget)
}

/// Quotes a string. Go and JSON differ only in how they escape rare control characters.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
