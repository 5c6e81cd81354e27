//! The operators of conditions. Each chooses how to compare by the types and texts of its values.

use std::cmp::Ordering;

use semver::Version;

use super::scalar::{self, nanos, satisfies};
use super::values::{equal, is_like, items, printed, read};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::as_double;
use crate::expression::library::function::Arguments;
use crate::expression::value::Value;
use crate::model::go::duration_nanoseconds;

type Truth = Result<bool, Failure>;

/// Whether a condition's `key` and `value` stand in the relation that its operator names.
pub fn compare(key: &Value, operator: &str, value: &Value, call: &Arguments) -> Truth {
    call.charge(4 + (key.bytes() + value.bytes()) as u64 / 4)?;
    let name = operator.to_ascii_lowercase();
    let of_durations = name
        .strip_prefix("duration")
        .filter(|it| it.contains("than"));
    let name = of_durations.unwrap_or(&name);
    let order = if of_durations.is_some() {
        order_of_durations
    } else {
        order
    };
    let is_ordered = |mark| Ok(order(key, value).is_some_and(|it| satisfies(it, mark)));
    let member = |is_any, is_in| Membership {
        is_any,
        is_in,
        call,
    };
    match name {
        "equal" | "equals" => Ok(equality(key, value, call)? == Some(true)),
        "notequal" | "notequals" => Ok(equality(key, value, call)? == Some(false)),
        "greaterthan" => is_ordered(">"),
        "greaterthanorequals" => is_ordered(">="),
        "lessthan" => is_ordered("<"),
        "lessthanorequals" => is_ordered("<="),
        "anyin" => member(true, true).holds(key, value),
        "allin" => member(false, true).holds(key, value),
        "anynotin" => member(true, false).holds(key, value),
        "allnotin" => member(false, false).holds(key, value),
        "in" | "notin" => is_in(key, value, name == "in", call),
        _ => Err(Failure::is_not(operator, "an operator")),
    }
}

/// `None` where both `Equals` and `NotEquals` are false.
fn equality(key: &Value, value: &Value, call: &Arguments) -> Result<Option<bool>, Failure> {
    Ok(match (key, value) {
        (Value::Null, _) => None,
        (Value::Text(_), _) if let Some(order) = order_if_duration(key, value) => {
            Some(order.is_eq())
        }
        (Value::Text(key), Value::Text(value)) => match nanos(key) {
            Some(own) if !value.is_empty() => nanos(value).map(|it| it == own),
            _ => Some(is_like(value, key, call)?),
        },
        (_, Value::Text(text)) => Some(as_double(key).is_some_and(|it| text.parse() == Ok(it))),
        _ => Some(equal(key, value, call)?),
    })
}

fn order(key: &Value, value: &Value) -> Option<Ordering> {
    let number = |it: &Value| as_double(it).or_else(|| it.as_text()?.parse().ok());
    let texts = key.as_text().zip(value.as_text());
    let quantities = || Some(nanos(texts?.0)?.cmp(&nanos(texts?.1)?));
    let numbers = || number(key)?.partial_cmp(&number(value)?);
    let versions = || {
        Some(
            Version::parse(texts?.0)
                .ok()?
                .cmp_precedence(&Version::parse(texts?.1).ok()?),
        )
    };
    let as_number = || order_if_duration(&Value::Double(number(key)?), value);
    order_if_duration(key, value)
        .or_else(quantities)
        .or_else(as_number)
        .or_else(numbers)
        .or_else(versions)
}

/// The order as durations, if at least one side is a duration with a unit.
fn order_if_duration(key: &Value, value: &Value) -> Option<Ordering> {
    let texts = [key, value].map(Value::as_text);
    let is_meant = texts != [None, None] && !texts.contains(&Some("0"));
    is_meant.then(|| order_of_durations(key, value))?
}

/// A number counts as whole seconds.
fn order_of_durations(key: &Value, value: &Value) -> Option<Ordering> {
    let length = |it: &Value| match it.as_text() {
        Some(text) => duration_nanoseconds(text),
        None => Some((as_double(it)? as i64).wrapping_mul(1_000_000_000)),
    };
    Some(length(key)?.cmp(&length(value)?))
}

/// One of `AnyIn`, `AllIn`, `AnyNotIn` and `AllNotIn`.
struct Membership<'a, 'v> {
    is_any: bool,
    is_in: bool,
    call: &'a Arguments<'a, 'v>,
}

impl Membership<'_, '_> {
    fn holds(&self, key: &Value, value: &Value) -> Truth {
        read(key, self.call)?;
        read(value, self.call)?;
        match key {
            Value::Null | Value::Map(_) => Ok(false),
            Value::List(keys) => self.of_several(&Vec::from_iter(keys.iter().map(printed)), value),
            _ => Ok(self.has(&printed(key), value)? == Some(self.is_in)),
        }
    }

    /// `None` if the value is of no type that can have members.
    fn has(&self, key: &str, value: &Value) -> Result<Option<bool>, Failure> {
        Ok(match value {
            Value::List(list) => Some(is_among(
                key,
                &Vec::from_iter(list.iter().map(printed)),
                self.call,
            )?),
            Value::Text(text) if is_like(text, key, self.call)? => Some(true),
            Value::Text(text) if scalar::range(text, "-").is_some() => {
                Some(self.is_in_range(key, text)?)
            }
            Value::Text(text) => members_of(text).map(|all| all.iter().any(|it| it == key)),
            _ => None,
        })
    }

    fn of_several(&self, keys: &[String], value: &Value) -> Truth {
        let members = match value {
            Value::List(list) => list.iter().map(printed).collect(),
            Value::Text(text) if keys == [&**text] => return Ok(self.is_in),
            Value::Text(text) if scalar::range(text, "-").is_some() => {
                return match (self.is_any, self.is_in) {
                    (true, false) => {
                        let outside = text.replacen('-', "!-", 1);
                        self.quantified(keys, |key| self.is_in_range(key, &outside))
                    }
                    _ => {
                        self.quantified(keys, |key| Ok(self.is_in_range(key, text)? == self.is_in))
                    }
                };
            }
            Value::Text(text) if let Some(members) = members_of(text) => members,
            Value::Bool(_) | Value::Int(_) | Value::Double(_) if self.is_any => {
                vec![printed(value)]
            }
            _ => return Ok(false),
        };
        self.quantified(keys, |key| {
            Ok(is_among(key, &members, self.call)? == self.is_in)
        })
    }

    fn quantified(&self, keys: &[String], test: impl Fn(&str) -> Truth) -> Truth {
        for key in keys {
            if test(key)? == self.is_any {
                return Ok(self.is_any);
            }
        }
        Ok(!self.is_any)
    }

    fn is_in_range(&self, key: &str, range: &str) -> Truth {
        scalar::matches_text(&Value::text(key), range, self.call)
    }
}

/// The strings of a text that is a JSON list, or else the text itself. `None` for other JSON.
fn members_of(text: &str) -> Option<Vec<String>> {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => listed_in(text),
        Err(_) => Some(vec![text.to_owned()]),
    }
}

fn listed_in(json: &str) -> Option<Vec<String>> {
    let listed: Option<Vec<Option<String>>> = serde_json::from_str(json).ok()?;
    Some(
        listed
            .into_iter()
            .flatten()
            .map(Option::unwrap_or_default)
            .collect(),
    )
}

/// Either side may have wildcards.
fn is_among(key: &str, members: &[String], call: &Arguments) -> Truth {
    for member in members {
        if is_like(member, key, call)? || is_like(key, member, call)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The deprecated `In`, or `NotIn` if `wanted` is false.
fn is_in(key: &Value, value: &Value, wanted: bool, call: &Arguments) -> Truth {
    call.charge(u64::from(key.size().units) * u64::from(value.size().units))?;
    let texts = |list: &Value| {
        Option::<Vec<_>>::from_iter(items(list).iter().map(|it| Some(it.as_text()?.to_owned())))
    };
    let found = match (key, value) {
        (Value::Null | Value::Map(_), _) => None,
        (Value::List(keys), Value::Text(text))
            if matches!(&keys[..],
            [one] if one.as_text() == Some(text)) =>
        {
            return Ok(true);
        }
        (Value::List(_), Value::Text(_) | Value::List(_)) => {
            let members = value.as_text().map_or_else(|| texts(value), listed_in);
            (texts(key).zip(members))
                .map(|(keys, members)| keys.iter().all(|it| members.contains(it)))
        }
        (_, Value::List(list)) => Some(is_among(
            &printed(key),
            &Vec::from_iter(list.iter().map(printed)),
            call,
        )?),
        (_, Value::Text(text)) if is_like(text, &printed(key), call)? => Some(true),
        (_, Value::Text(text)) => listed_in(text).map(|all| all.contains(&printed(key))),
        _ => None,
    };
    Ok(found == Some(wanted))
}
