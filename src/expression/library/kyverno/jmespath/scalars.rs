//! The JMESPath functions that take strings and numbers.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{arithmetic, versions};
use crate::expression::budget::{for_bytes, for_items};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::as_double;
use crate::expression::library::function::{Answer, Arguments, boolean, int, text};
use crate::expression::library::kyverno::images::Reference;
use crate::expression::library::kyverno::values::{
    from_json, hash, is_like, number, parse_json, parse_yaml, printed,
};
use crate::expression::library::patterns::Pattern;
use crate::expression::value::Value;

/// The names that `call` knows.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "abs", "add", "base64_decode", "base64_encode", "ceil", "compare", "divide", "ends_with",
    "equal_fold", "floor", "image_normalize", "md5", "modulo", "multiply", "parse_json",
    "parse_yaml", "path_canonicalize", "pattern_match", "regex_match", "regex_replace_all",
    "regex_replace_all_literal", "replace", "replace_all", "round", "semver_compare", "sha1",
    "sha256", "split", "starts_with", "subtract", "to_boolean", "to_lower", "to_upper", "trim",
    "trim_prefix", "truncate",
];

/// Calls one of the functions in `NAMES`.
pub fn call<'v>(name: &str, values: &[Value<'v>], call: &Arguments) -> Answer<'v> {
    use Value::Text;
    call.charge(values.iter().map(|it| 2 + it.bytes() as u64 / 4).sum())?;
    let double = |it: &Value| as_double(it).ok_or(Failure::Mismatch);
    let spelt = |it: &Value| {
        it.as_text()
            .map_or_else(|| double(it).map(|_| printed(it)), |it| Ok(it.to_owned()))
    };
    match (name, values) {
        ("abs", [one]) => Ok(number(double(one)?.abs())),
        ("ceil", [one]) => Ok(number(double(one)?.ceil())),
        ("floor", [one]) => Ok(number(double(one)?.floor())),
        ("round", [one, Value::Int(places @ 0..)]) => {
            let shift = 10f64.powf(*places as f64);
            Ok(number((double(one)? * shift).round() / shift))
        }
        ("add" | "subtract" | "multiply" | "divide" | "modulo", [left, right]) => {
            arithmetic::apply(name, left, right)
        }
        ("pattern_match", [Text(pattern), whole]) => {
            boolean(is_like(pattern, &spelt(whole)?, call)?)
        }
        ("regex_match", [Text(pattern), whole]) => {
            boolean(Pattern::computed(pattern, call)?.is_in(&spelt(whole)?, call)?)
        }
        ("regex_replace_all" | "regex_replace_all_literal", [Text(pattern), whole, new]) => {
            let pattern = Pattern::computed(pattern, call)?;
            let new = if name.ends_with("literal") {
                spelt(new)?.replace('$', "$$")
            } else {
                spelt(new)?
            };
            text(pattern.replace_all(&spelt(whole)?, &new, call)?)
        }
        ("replace", [Text(whole), Text(old), Text(new), count]) => {
            let count = usize::try_from(double(count)? as i64).unwrap_or(usize::MAX);
            replace(whole, [old, new], count, call)
        }
        ("replace_all", [Text(whole), Text(old), Text(new)]) => {
            replace(whole, [old, new], usize::MAX, call)
        }
        ("truncate", [Text(whole), length]) => text(String::from_iter(
            whole.chars().take(double(length)? as usize),
        )),
        (_, [Text(one)]) => of_one_text(name, one, call),
        (_, [Text(one), Text(other)]) => of_two_texts(name, one, other, call),
        _ => Err(Failure::Mismatch),
    }
}

fn of_one_text<'v>(name: &str, one: &str, call: &Arguments) -> Answer<'v> {
    match name {
        "to_upper" => text(one.to_uppercase()),
        "to_lower" => text(one.to_lowercase()),
        "to_boolean" => boolean(
            one.to_lowercase()
                .parse()
                .map_err(|_| Failure::is_not(one, "true or false"))?,
        ),
        "base64_encode" => text(BASE64_STANDARD.encode(one)),
        "base64_decode" => {
            let bytes = BASE64_STANDARD.decode(one.replace(['\r', '\n'], ""));
            text(String::from_utf8_lossy(
                &bytes.map_err(|_| Failure::is_not(one, "base64"))?,
            ))
        }
        "parse_json" => parse_json(one, call),
        "parse_yaml" => from_json(&parse_yaml(one, call)?, call),
        "path_canonicalize" => text(cleaned(one)),
        "image_normalize" => text(Reference::parse(one)?.completed().spelt()),
        _ => hash(name, one),
    }
}

fn of_two_texts<'v>(name: &str, one: &str, other: &str, call: &Arguments) -> Answer<'v> {
    match name {
        "starts_with" => boolean(one.starts_with(other)),
        "ends_with" => boolean(one.ends_with(other)),
        "compare" => int(one.cmp(other) as i8),
        "equal_fold" => boolean(one.to_lowercase() == other.to_lowercase()),
        "trim_prefix" => text(one.strip_prefix(other).unwrap_or(one)),
        "trim" => {
            call.charge(for_bytes(one.len().saturating_mul(other.len())))?;
            text(one.trim_matches(|it| other.contains(it)))
        }
        "split" => {
            let parts = one
                .split(other)
                .filter(|it| !other.is_empty() || !it.is_empty());
            call.charge(for_items(parts.clone().count()))?;
            Ok(Value::list(parts.map(Value::text)))
        }
        "semver_compare" => boolean(
            versions::is_in_range(one, other)
                .ok_or_else(|| Failure::is_not(other, "a range of versions"))?,
        ),
        _ => Err(Failure::Mismatch),
    }
}

fn replace<'v>(whole: &str, [old, new]: [&str; 2], count: usize, call: &Arguments) -> Answer<'v> {
    call.charge(for_bytes(
        whole
            .matches(old)
            .count()
            .min(count)
            .saturating_mul(new.len()),
    ))?;
    text(whole.replacen(old, new, count))
}

/// The shortest path that means the same, as Go's `filepath.Join` gives it.
fn cleaned(path: &str) -> String {
    let (is_rooted, mut steps) = (path.starts_with('/'), Vec::new());
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if is_rooted || steps.last().is_some_and(|it| *it != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    match steps.join("/") {
        joined if is_rooted => format!("/{joined}"),
        joined if joined.is_empty() && !path.is_empty() => ".".to_owned(),
        joined => joined,
    }
}
