//! `sprintf`, as Go's. A verb without a value, or with a value of the wrong type, leaves a mark in
//! the text. In regorus it makes the text undefined, and so hides the violation.

use std::iter::Peekable;
use std::str::Chars;

use regorus::Value;

use super::function::{Function, fail, items, text};
use crate::model::words::hex;

/// Go refuses a greater width or precision.
const WIDEST: usize = 1_000_000;

pub const FUNCTIONS: &[Function] = &[("sprintf", 2, sprintf)];

/// A value, as OPA hands it to Go.
enum Argument {
    Integer(String),
    Float(f64),
    Text(String),
}

/// What stands between `%` and the verb.
#[derive(Default)]
struct Layout {
    flags: String,
    width: usize,
    precision: Option<usize>,
}

fn sprintf(arguments: &[Value]) -> Option<Value> {
    let values = Vec::from_iter(arguments[1].as_array().ok()?.iter().map(Argument::of));
    let mut rest = text(&arguments[0])?.chars().peekable();
    let (mut result, mut next, mut is_reordered) = (String::new(), 0, false);
    while let Some(letter) = rest.next() {
        if letter != '%' {
            result.push(letter);
            continue;
        }
        let layout = Layout::read(&mut rest);
        let position = rest
            .next_if_eq(&'[')
            .map(|_| (number(&mut rest), rest.next()));
        if let Some((position, end)) = position {
            if end != Some(']') || !(1..=values.len()).contains(&position) {
                fail("sprintf has an index for which it has no value");
            }
            (next, is_reordered) = (position - 1, true);
        }
        result += &match (rest.next(), values.get(next)) {
            (None, _) => "%!(NOVERB)".to_owned(),
            (Some('%'), _) => "%".to_owned(),
            (Some('*'), _) => fail("sprintf does not support * for a width"),
            (Some(verb), None) => format!("%!{verb}(MISSING)"),
            (Some(verb), Some(value)) => {
                next += 1;
                layout.apply(verb, value)
            }
        };
    }
    if let Some(extra @ [_, ..]) = values.get(next..).filter(|_| !is_reordered) {
        let extra = Vec::from_iter(extra.iter().map(|it| Layout::default().with_type(it)));
        result += &format!("%!(EXTRA {})", extra.join(", "));
    }
    Some(result.into())
}

fn number(rest: &mut Peekable<Chars>) -> usize {
    let digits = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)?.to_digit(10));
    digits.fold(0, |number, digit| match number * 10 + digit as usize {
        ..=WIDEST => number * 10 + digit as usize,
        _ => fail("sprintf has a width that is too large"),
    })
}

impl Argument {
    fn of(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::Text(text.to_string()),
            Value::Number(number) if number.is_integer() => Self::Integer(number.format_decimal()),
            Value::Number(number) => Self::Float(number.as_f64().unwrap_or_default()),
            other => Self::Text(as_rego(other)),
        }
    }
}

impl Layout {
    fn read(rest: &mut Peekable<Chars>) -> Self {
        Self {
            flags: std::iter::from_fn(|| rest.next_if(|it| "+-# 0".contains(*it))).collect(),
            width: number(rest),
            precision: rest.next_if_eq(&'.').map(|_| number(rest)),
        }
    }

    fn apply(&self, verb: char, value: &Argument) -> String {
        let has = |flag| self.flags.contains(flag);
        let cut =
            |text: &str| String::from_iter(text.chars().take(self.precision.unwrap_or(usize::MAX)));
        let is_plain = self.precision.is_none();
        let unsupported = || fail(format!("sprintf does not support this use of %{verb}"));
        let is_number = !matches!(value, Argument::Text(_));
        let mut shown = match (verb, value) {
            ('v', Argument::Text(text)) if has('#') => quoted(&cut(text)),
            (_, _) if verb != 'v' && has('#') => unsupported(),
            ('v' | 's', Argument::Text(text)) => cut(text),
            ('q', Argument::Text(text)) => quoted(&cut(text)),
            ('x', Argument::Text(text)) if is_plain => hex(text.as_bytes()),
            ('v' | 'd', Argument::Integer(digits)) if is_plain => digits.clone(),
            ('x', Argument::Integer(digits)) if is_plain && let Ok(it) = digits.parse::<u64>() => {
                format!("{it:x}")
            }
            ('v', Argument::Float(float)) if is_plain => shortest(*float),
            ('f' | 'F', Argument::Float(float)) => {
                format!("{float:.*}", self.precision.unwrap_or(6).min(1000))
            }
            ('T' | 'x' | 'X' | 'p', _)
            | ('v' | 'd' | 'b' | 'o' | 'O' | 'c' | 'q' | 'U', Argument::Integer(_))
            | ('v' | 'b' | 'e' | 'E' | 'g' | 'G', Argument::Float(_)) => unsupported(),
            _ => return format!("%!{verb}({})", self.with_type(value)),
        };
        if is_number && !shown.starts_with('-') {
            let sign = ['+', ' ']
                .into_iter()
                .find(|it| has(*it) && (verb != 'v' || *it == ' '));
            shown.insert_str(0, &String::from_iter(sign));
        }
        let missing = self.width.saturating_sub(shown.chars().count());
        let sign = usize::from(is_number && shown.starts_with(['-', '+', ' ']));
        let (at, padding) = match (has('-'), has('0')) {
            (true, _) => (shown.len(), " "),
            (false, true) => (sign, "0"),
            (false, false) => (0, " "),
        };
        shown.insert_str(at, &padding.repeat(missing));
        shown
    }

    /// A value as Go shows it in the mark of a mistake.
    fn with_type(&self, value: &Argument) -> String {
        match value {
            Argument::Text(_) => format!("string={}", self.apply('v', value)),
            Argument::Float(_) => format!("float64={}", self.apply('v', value)),
            // For a whole number, the precision is the least number of digits.
            Argument::Integer(digits) => {
                format!("int={digits:0>0$}", self.precision.unwrap_or(0).min(1000))
            }
        }
    }
}

/// A float with the fewest digits, and an exponent if it is very small or large.
fn shortest(float: f64) -> String {
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>().unwrap_or_default() {
        -4..6 => float.to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}

/// A value as Rego writes it.
fn as_rego(value: &Value) -> String {
    let list = || Vec::from_iter(items(value).into_iter().flatten().map(as_rego)).join(", ");
    match value {
        Value::String(text) => quoted(text),
        Value::Array(_) => format!("[{}]", list()),
        Value::Set(set) if set.is_empty() => "set()".to_owned(),
        Value::Set(_) => format!("{{{}}}", list()),
        Value::Object(object) => {
            let fields = object
                .iter_sorted()
                .map(|(key, it)| format!("{}: {}", as_rego(key), as_rego(it)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        Value::Number(number) => number.format_decimal(),
        scalar => scalar.to_string(),
    }
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '\'' => letter.to_string(),
        '"' | '\\' | '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ if letter.is_ascii_control() => format!("\\x{:02x}", letter as u32),
        _ if letter.is_alphabetic() || letter.escape_debug().len() == 1 => letter.to_string(),
        _ => format!("\\u{:04x}", letter as u32),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
