//! Writes a pattern or a merge patch as plain CEL, where the schema shows that to be exact.

use serde_json::{Map, Value, json};

use super::workloads::TEMPLATES;
use crate::expression::Anchor;
use crate::migrate::formula::{Formula, optional_field, quoted};
use crate::model::json::Segment;
use crate::model::schema::{self, Schema};

/// Beyond this many bytes, the pattern is easier to read than the CEL.
const LONGEST: usize = 600;

/// Whether an object matches a pattern. `None` if plain CEL would not be exact, or would be long.
pub fn validation(pattern: &Value, schema: &Schema, is_for_templates: bool) -> Option<Formula> {
    let fields = pattern.as_object()?;
    let is_in_template = |key: &String| ["metadata", "spec"].contains(&Anchor::split(key).1);
    let root = match is_for_templates {
        true => fields
            .keys()
            .all(is_in_template)
            .then_some(TEMPLATES[0].1)?,
        false => "object",
    };
    of_fields(root, fields, schema, 0).filter(|it| it.to_string().len() <= LONGEST)
}

/// The mutation for a patch that only sets scalars, within maps that are merged.
pub fn mutation(patch: &Value, schema: &Schema) -> Option<Value> {
    let expression = format!("Object{}", literal(patch, schema, true)?);
    let mutation = json!({
        "patchType": "ApplyConfiguration",
        "applyConfiguration": {"expression": expression},
    });
    (expression.len() <= LONGEST).then_some(mutation)
}

fn literal(patch: &Value, schema: &Schema, is_root: bool) -> Option<String> {
    match (patch, schema::resolved(schema)) {
        (Value::Object(fields), Schema::Object(_) | Schema::Map(..))
            if !fields.is_empty() && !schema::is_atomic(schema) =>
        {
            let entry = |(key, field): (&String, &Value)| {
                let own = child(schema, key)
                    .filter(|_| Anchor::split(key).0.is_none() && !key.starts_with('$'))?;
                Some(format!(
                    "{}: {}",
                    if is_root { key.clone() } else { quoted(key) },
                    literal(field, own, false)?
                ))
            };
            Some(format!(
                "{{{}}}",
                Option::<Vec<_>>::from_iter(fields.iter().map(entry))?.join(", ")
            ))
        }
        (Value::String(text), Schema::String(_)) => Some(quoted(text)),
        (Value::Bool(_), Schema::Boolean) | (Value::Number(_), Schema::Integer) => {
            Some(patch.to_string())
        }
        _ => None,
    }
}

fn child<'s>(schema: &'s Schema, name: &str) -> Option<&'s Schema> {
    schema::child(schema, &Segment::Key(name.to_owned().into())).map(schema::resolved)
}

/// `map` is CEL for a map or for an optional one. `depth` counts the enclosing loops.
fn of_fields(
    map: &str,
    patterns: &Map<String, Value>,
    schema: &Schema,
    depth: usize,
) -> Option<Formula> {
    let of_field = |(key, pattern): (&String, &Value)| {
        let (anchor, name) = Anchor::split(key);
        let (value, own) = (
            optional_field(map, name),
            child(schema, name).filter(|_| !name.contains(['*', '?']))?,
        );
        // Kyverno drops what is not a string from the pattern for labels and annotations.
        if matches!(schema, Schema::Map(..)) && !pattern.is_string() {
            return None;
        }
        match anchor {
            Some(Anchor::Negation) => Some(is_present(&value).negated()),
            Some(Anchor::Equality) => of_value(&value, pattern, own, false, depth),
            None => of_value(&value, pattern, own, true, depth),
            Some(_) => None,
        }
    };
    Some(Formula::all(Option::<Vec<_>>::from_iter(
        patterns.iter().map(of_field),
    )?))
}

/// `value` is CEL for an optional. An absent value passes unless it `is_required`.
fn of_value(
    value: &str,
    pattern: &Value,
    schema: &Schema,
    is_required: bool,
    depth: usize,
) -> Option<Formula> {
    let guarded = |test: Formula| match is_required {
        true => is_present(value).and(test),
        false => is_present(value).negated().or(test),
    };
    match (pattern, schema) {
        (Value::Object(fields), Schema::Object(_) | Schema::Map(..)) => {
            let test = of_fields(value, fields, schema, depth)?;
            // The test already fails for an absent map if it requires a field, and else it passes.
            let requires_field = fields.keys().any(|it| Anchor::split(it).0.is_none());
            Some(if requires_field == is_required {
                test
            } else {
                guarded(test)
            })
        }
        (Value::Array(patterns), Schema::List(of_items, _))
            if let [Value::Object(fields)] = &patterns[..] =>
        {
            let item = ["item", "inner", "innermost"].get(depth)?;
            let of_items =
                Some(schema::resolved(of_items)).filter(|it| matches!(it, Schema::Object(_)))?;
            let test = Formula::for_all(
                &format!("{value}.orValue([])"),
                item,
                of_fields(item, fields, of_items, depth + 1)?,
            );
            Some(if is_required { guarded(test) } else { test })
        }
        (Value::String(text), _) if text == "*" && is_required => Some(is_present(value)),
        (Value::String(text), Schema::Quantity | Schema::Integer) if text == "?*" => {
            Some(guarded(Formula::Known(true)))
        }
        (_, Schema::Boolean) => {
            let wanted = pattern
                .as_bool()
                .or_else(|| pattern.as_str()?.parse().ok())?;
            let read = Formula::Term(format!("{value}.orValue({})", wanted != is_required));
            Some(if wanted { read } else { read.negated() })
        }
        (Value::Number(number), Schema::Integer) if number.is_i64() => Some(guarded(
            Formula::Relation(format!("{value}.value() == {number}")),
        )),
        (Value::String(text), Schema::String(choices)) => {
            // A value also matches if it is the pattern's own text.
            let is_exact = !choices.is_empty() || of_text(&quoted(text), text)?.holds();
            let is_like_absent = of_text("''", text)?.holds() != is_required;
            let test = of_text(&format!("{value}.orValue('')"), text).filter(|_| is_exact)?;
            Some(if is_like_absent { test } else { guarded(test) })
        }
        _ => None,
    }
}

/// `None` if a part may be a number, a quantity, a duration or a comparison.
fn of_text(value: &str, pattern: &str) -> Option<Formula> {
    let of_part = |part: &str| {
        let negated = part.trim().strip_prefix('!').filter(|it| !it.is_empty());
        let glob = negated.unwrap_or(part).trim();
        let test = Formula::is_like(value, [glob]);
        let is_text = !glob.starts_with(|it: char| it.is_ascii_digit() || "+-.<>".contains(it));
        is_text.then(|| {
            if negated.is_some() {
                test.negated()
            } else {
                test
            }
        })
    };
    let all_of = |alternative: &str| {
        Option::<Vec<_>>::from_iter(alternative.split('&').map(of_part)).map(Formula::all)
    };
    Option::<Vec<_>>::from_iter(pattern.split('|').map(all_of)).map(Formula::any)
}

fn is_present(optional: &str) -> Formula {
    Formula::Term(format!("{optional}.hasValue()"))
}
