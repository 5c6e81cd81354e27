//! Matches a value against a pattern with anchors.

use std::collections::{BTreeMap, VecDeque};

use super::anchor::Anchor;
use super::scalar;
use super::values::{at, entries, field, given, is_like, items, kept, map_of, read, with};
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::Value;

/// What a pattern says of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passed,
    /// An anchor's own condition does not hold. That also skips the anchors beside it.
    Unmet,
    /// A part was skipped because of a condition within it.
    Skipped,
    Failed,
    /// A field exists that an `X( )` anchor forbids.
    Forbidden,
    /// The value fails, and lacks a field that an anchor names. Kyverno calls that an error.
    Incomplete,
}

type Matched = Result<Outcome, Failure>;

struct Matcher<'a, 'v> {
    call: &'a Arguments<'a, 'v>,
    /// For each `( )` and `^( )` key, whether some map had that field.
    found: BTreeMap<String, bool>,
}

/// Matches a value against a pattern.
pub fn matches(value: &Value, pattern: &Value, call: &Arguments) -> Matched {
    let mut matcher = Matcher {
        call,
        found: BTreeMap::new(),
    };
    Ok(match matcher.value(value, pattern)? {
        Outcome::Failed if matcher.found.values().any(|it| !it) => Outcome::Incomplete,
        outcome => outcome,
    })
}

impl Outcome {
    /// Whether the pattern does not apply to the value.
    pub fn is_skip(self) -> bool {
        matches!(self, Self::Unmet | Self::Skipped)
    }

    fn of(passes: bool, otherwise: Self) -> Self {
        if passes { Self::Passed } else { otherwise }
    }
}

impl Matcher<'_, '_> {
    fn value(&mut self, value: &Value, pattern: &Value) -> Matched {
        self.call.charge(2)?;
        match (pattern, value) {
            (Value::Map(_), Value::Map(_)) => {
                self.map(value, &expanded(pattern, value, self.call)?)
            }
            (Value::List(patterns), Value::List(list)) => match patterns.first() {
                Some(first @ Value::Map(_)) => self.each(list.iter().map(|it| (it, first))),
                Some(Value::List(_)) if list.len() >= patterns.len() => {
                    self.each(list.iter().zip(patterns.iter()))
                }
                Some(Value::List(_)) | None => Ok(Outcome::Failed),
                Some(first) => self.value(value, first),
            },
            (Value::Map(_) | Value::List(_), _) => Ok(Outcome::Failed),
            _ => {
                let is_list = matches!(value, Value::List(_));
                for item in if is_list {
                    items(value)
                } else {
                    std::slice::from_ref(value)
                } {
                    if !scalar::matches(item, pattern, self.call)? {
                        return Ok(Outcome::Failed);
                    }
                }
                Ok(Outcome::Passed)
            }
        }
    }

    /// A list is skipped only if all of its items are.
    fn each<'a>(&mut self, pairs: impl Iterator<Item = (&'a Value<'a>, &'a Value<'a>)>) -> Matched {
        let (mut has_passed, mut has_skipped) = (false, false);
        for (item, pattern) in pairs {
            match self.value(item, pattern)? {
                Outcome::Passed => has_passed = true,
                outcome if outcome.is_skip() => has_skipped = true,
                failure => return Ok(failure),
            }
        }
        Ok(Outcome::of(has_passed || !has_skipped, Outcome::Skipped))
    }

    fn map(&mut self, map: &Value, patterns: &Value) -> Matched {
        read(patterns, self.call)?;
        // Anchors come first, and then the fields that hold anchors, in reverse order.
        let (mut anchors, mut fields) = (Vec::new(), VecDeque::new());
        for entry @ (key, pattern) in entries(patterns) {
            let (anchor, name) = Anchor::split(key);
            if matches!(anchor, Some(Anchor::Condition | Anchor::Existence)) {
                *self.found.entry(key.to_owned()).or_default() |= field(map, name).is_some();
            }
            match anchor {
                Some(Anchor::Global) => fields.push_front(entry),
                Some(Anchor::Addition) | None if has_anchors(pattern) => fields.push_front(entry),
                Some(Anchor::Addition) | None => fields.push_back(entry),
                Some(_) => anchors.push(entry),
            }
        }
        let (mut has_passed, mut has_skipped, mut is_unmet) = (false, false, false);
        for (key, pattern) in anchors {
            match self.field(map, key, pattern)? {
                Outcome::Passed => has_passed = true,
                Outcome::Unmet => is_unmet = true,
                Outcome::Skipped => has_skipped = true,
                _ if is_unmet => {}
                failure => return Ok(failure),
            }
        }
        if is_unmet || has_skipped && !has_passed {
            return Ok(Outcome::Skipped);
        }
        for (key, pattern) in fields {
            match self.field(map, key, pattern)? {
                Outcome::Passed => {}
                other => return Ok(other),
            }
        }
        Ok(Outcome::Passed)
    }

    fn field(&mut self, map: &Value, key: &str, pattern: &Value) -> Matched {
        let (anchor, name) = Anchor::split(key);
        match (anchor, field(map, name)) {
            (None | Some(Anchor::Addition), _) if pattern.as_text() == Some("*") => {
                Ok(Outcome::of(given(map, key).is_some(), Outcome::Failed))
            }
            (None | Some(Anchor::Addition), _) => self.value(&at(map, &[key]), pattern),
            (Some(Anchor::Condition), None) => Ok(Outcome::Unmet),
            (_, None) => Ok(Outcome::Passed),
            (Some(Anchor::Negation), _) => Ok(Outcome::Forbidden),
            (Some(Anchor::Equality), Some(value)) => self.value(&value, pattern),
            (Some(Anchor::Existence), Some(list)) => self.some_item(&list, pattern),
            (Some(Anchor::Condition | Anchor::Global), Some(value)) => Ok(Outcome::of(
                self.value(&value, pattern)? == Outcome::Passed,
                Outcome::Unmet,
            )),
        }
    }

    fn some_item(&mut self, list: &Value, patterns: &Value) -> Matched {
        let (Value::List(list), Value::List(patterns)) = (list, patterns) else {
            return Ok(Outcome::Failed);
        };
        'patterns: for pattern in patterns.iter() {
            for item in list.iter().take_while(|_| matches!(pattern, Value::Map(_))) {
                if self.value(item, pattern)? == Outcome::Passed {
                    continue 'patterns;
                }
            }
            return Ok(Outcome::Failed);
        }
        Ok(Outcome::Passed)
    }
}

fn has_anchors(pattern: &Value) -> bool {
    let is_anchor = |key| !matches!(Anchor::split(key).0, None | Some(Anchor::Addition));
    entries(pattern).any(|(key, it)| is_anchor(key) || has_anchors(it))
        || items(pattern).iter().any(has_anchors)
}

/// The pattern with each wildcard in the key of a label or annotation replaced by the keys that it
/// matches. Kyverno takes one of those keys at random. Here a requirement gets all of them, so that
/// a second key is no way past it.
fn expanded<'v>(pattern: &Value<'v>, map: &Value, call: &Arguments) -> Answer<'v> {
    let named = |holder: &Value<'v>, name: &str| {
        let found = entries(holder).find(|(key, _)| Anchor::split(key).1 == name);
        found.map(|(key, it)| (key.to_owned(), it.clone()))
    };
    let Some((of_metadata, mut metadata)) = named(pattern, "metadata") else {
        return Ok(pattern.clone());
    };
    for list in ["labels", "annotations"] {
        let Some((of_list, wanted @ Value::Map(_))) = named(&metadata, list) else {
            continue;
        };
        let Some(present) = given(&at(map, &["metadata"]), list) else {
            continue;
        };
        let mut all = Vec::new();
        // Kyverno drops the entries whose values are not strings.
        for (key, value) in entries(&wanted).filter(|it| it.1.as_text().is_some()) {
            let (name, before) = (Anchor::split(key).1, all.len());
            for (own, _) in entries(&present).take_while(|_| name.contains(['*', '?'])) {
                if is_like(name, own, call)? {
                    all.push((key.replacen(name, own, 1), value.clone()));
                }
            }
            if all.len() == before {
                all.push((key.to_owned(), value.clone()));
            }
        }
        let all = map_of(all.iter().map(|(key, it)| (key.as_str(), it.clone())));
        metadata = with(&metadata, &of_list, kept(all, call)?);
    }
    kept(with(pattern, &of_metadata, metadata), call)
}
