//! Reads, builds and prints values as Kyverno's Go code does.

use serde_json::Value as Json;
use wildmatch::WildMatch;

use crate::expression::budget::{for_bytes, for_items};
use crate::expression::data::Data;
use crate::expression::failure::Failure;
use crate::expression::field_mask::FieldMask;
use crate::expression::library::comparison::{are_equal, as_double};
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::Value;
use crate::model::go::escape_for_html;
use crate::model::words::hex;

/// The most levels of a value that these functions build or walk.
const DEEPEST: u32 = 128;

/// A field of a map.
pub fn field<'v>(value: &Value<'v>, name: &str) -> Option<Value<'v>> {
    match value {
        Value::Map(map) => map.part(|it| it.field(name)),
        _ => None,
    }
}

/// A field of a map that is present and not null.
pub fn given<'v>(value: &Value<'v>, name: &str) -> Option<Value<'v>> {
    field(value, name).filter(|it| !is_null(it))
}

/// The value at a path of fields, or null.
pub fn at<'v>(value: &Value<'v>, path: &[&str]) -> Value<'v> {
    let found = path
        .iter()
        .try_fold(value.clone(), |it, name| field(&it, name));
    found.unwrap_or_default()
}

/// Whether the value is null.
pub fn is_null(value: &Value) -> bool {
    matches!(value, Value::Null)
}

/// The items of a list. Empty for any other value.
pub fn items<'a, 'v>(value: &'a Value<'v>) -> &'a [Value<'v>] {
    match value {
        Value::List(list) => list,
        _ => &[],
    }
}

/// The entries of a map, in the order of their keys. Empty for any other value.
pub fn entries<'a, 'v>(
    value: &'a Value<'v>,
) -> impl DoubleEndedIterator<Item = (&'a str, &'a Value<'v>)> {
    let all = match value {
        Value::Map(map) => map.entries(),
        _ => &[],
    };
    all.iter()
        .filter_map(|(key, it)| Some((key.as_text()?, it)))
}

/// A map of these entries. Of the entries with one key, the last is kept.
pub fn map_of<'a, 'v>(entries: impl IntoIterator<Item = (&'a str, Value<'v>)>) -> Value<'v> {
    Value::map(
        entries
            .into_iter()
            .map(|(key, it)| (Value::text(key), it))
            .collect(),
    )
}

/// A map with one more entry.
pub fn with<'v>(map: &Value<'v>, key: &str, value: Value<'v>) -> Value<'v> {
    let earlier = entries(map).map(|(key, it)| (key, it.clone()));
    map_of(earlier.chain([(key, value)]))
}

/// An int if the number is whole, and otherwise a double.
pub fn number<'v>(number: f64) -> Value<'v> {
    match number.fract() == 0.0 && number.abs() < 9e15 {
        true => Value::Int(number as i64),
        false => Value::Double(number),
    }
}

/// Charges for the memory of a value that has just been built.
pub fn kept<'v>(made: Value<'v>, call: &Arguments) -> Answer<'v> {
    call.charge(match &made {
        Value::List(list) => for_items(1 + list.len()),
        Value::Map(map) => 2 * for_items(1 + map.entries().len()),
        other => for_bytes(other.bytes()),
    })?;
    match made.size().depth {
        ..=DEEPEST => Ok(made),
        _ => Err(Failure::OverBudget),
    }
}

/// Charges for one pass over all of a value.
pub fn read(value: &Value, call: &Arguments) -> Result<(), Failure> {
    call.charge(value.size().units.into())
}

/// Whether two values are deeply equal.
pub fn equal(left: &Value, right: &Value, call: &Arguments) -> Result<bool, Failure> {
    call.charge(left.size().units.min(right.size().units).into())?;
    Ok(are_equal(left, right))
}

/// Whether a text matches a pattern in which `*` and `?` are wildcards.
pub fn is_like(pattern: &str, text: &str, call: &Arguments) -> Result<bool, Failure> {
    call.charge(1 + for_bytes(pattern.len()))?;
    if !pattern.contains(['*', '?']) {
        return Ok(pattern == text);
    }
    call.charge(for_bytes(pattern.len().saturating_mul(text.len() + 8)))?;
    Ok(WildMatch::new(pattern).matches(text))
}

/// A copy of a value as JSON, with sorted keys.
pub fn to_json(value: &Value, call: &Arguments) -> Result<Json, Failure> {
    fn copy(value: &Value) -> Json {
        match value {
            Value::Bool(truth) => (*truth).into(),
            Value::Int(whole) => (*whole).into(),
            Value::Uint(whole) => (*whole).into(),
            Value::Double(double) if let Value::Int(whole) = number(*double) => whole.into(),
            Value::Double(double) => (*double).into(),
            Value::Text(text) => (**text).into(),
            Value::List(list) => list.iter().map(copy).collect(),
            Value::Map(_) => entries(value).map(|(key, it)| (key, copy(it))).collect(),
            _ => Json::Null,
        }
    }
    call.charge(for_items(value.size().units as usize))?;
    Ok(copy(value))
}

/// A copy of some JSON as a value.
pub fn from_json<'v>(json: &Json, call: &Arguments) -> Answer<'v> {
    let Data(value) = Data::copy_of(json, FieldMask::whole());
    call.charge(for_items(value.size().units as usize))?;
    kept(value, call)
}

/// The value that a JSON text holds.
pub fn parse_json<'v>(text: &str, call: &Arguments) -> Answer<'v> {
    call.charge(text.len() as u64)?;
    let json = serde_json::from_str(text).map_err(|_| Failure::is_not(text, "JSON"))?;
    from_json(&json, call)
}

/// The JSON that a YAML text holds.
pub fn parse_yaml(text: &str, call: &Arguments) -> Result<Json, Failure> {
    // An alias repeats a part of the text.
    call.charge((text.len() as u64).saturating_mul(4 + text.matches('*').count() as u64))?;
    let most = text.len() * (1 + text.matches('*').count()) + 1;
    let options = serde_saphyr::options! {
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: most },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|_| Failure::is_not(text, "YAML"))
}

/// A string as it is, and any other value as the JSON that Go writes.
pub fn as_json_text(value: &Value, call: &Arguments) -> Result<String, Failure> {
    if let Some(text) = value.as_text() {
        read(value, call)?;
        return Ok(text.to_owned());
    }
    Ok(escape_for_html(&to_json(value, call)?.to_string()))
}

/// The text that Go's `fmt.Sprint` gives.
pub fn printed(value: &Value) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int(whole) => whole.to_string(),
        Value::Uint(whole) => whole.to_string(),
        Value::Double(double) => double.to_string(),
        Value::List(list) => format!("[{}]", Vec::from_iter(list.iter().map(printed)).join(" ")),
        Value::Map(_) => {
            let pairs = entries(value).map(|(key, it)| format!("{key}:{}", printed(it)));
            format!("map[{}]", Vec::from_iter(pairs).join(" "))
        }
        _ => "<nil>".to_owned(),
    }
}

/// Turns an ordinary failure into `None`. A spent budget stays a failure.
pub fn attempt<T>(result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(Failure::OverBudget) => Err(Failure::OverBudget),
        other => Ok(other.ok()),
    }
}

/// The digest of a text in hexadecimal, by the algorithm `md5`, `sha1` or `sha256`.
pub fn hash<'v>(algorithm: &str, text: &str) -> Answer<'v> {
    use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
    let bytes = match algorithm {
        "md5" => md5::compute(text).to_vec(),
        "sha1" => digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes())
            .as_ref()
            .to_vec(),
        "sha256" => digest(&SHA256, text.as_bytes()).as_ref().to_vec(),
        _ => return Err(Failure::Mismatch),
    };
    Ok(Value::text(hex(&bytes)))
}

/// A copy in which every number is a double, as when Go decodes JSON.
pub fn with_doubles<'v>(value: &Value<'v>) -> Value<'v> {
    match value {
        Value::List(list) => Value::list(list.iter().map(with_doubles)),
        Value::Map(_) => map_of(entries(value).map(|(key, it)| (key, with_doubles(it)))),
        other => as_double(other).map_or(other.clone(), Value::Double),
    }
}
