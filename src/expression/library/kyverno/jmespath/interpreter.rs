//! Runs a parsed JMESPath query.

use ::jmespath::ast::{Ast, Comparator};

use super::{collections, scalars};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::as_double;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::library::kyverno::values::{
    attempt, entries, equal, field, from_json, is_null, items, kept, map_of,
};
use crate::expression::value::Value;

/// The functions whose arguments include an expression such as `&name`.
const WITH_EXPRESSION: [&str; 4] = ["map", "max_by", "min_by", "sort_by"];

/// A value, or the key that is missing. Kyverno fails for a missing key at the end of a plain path,
/// and takes it for null within nearly every other operation.
type Found<'t, 'v> = Result<Result<Value<'v>, &'t str>, Failure>;

/// One run of one query.
pub struct Interpreter<'a, 'c> {
    pub source: &'a str,
    pub template: &'a [&'a str],
    pub call: &'a Arguments<'a, 'c>,
}

/// Whether a query can call a function of this name.
pub fn has_function(name: &str) -> bool {
    WITH_EXPRESSION.contains(&name)
        || collections::NAMES.contains(&name)
        || scalars::NAMES.contains(&name)
}

impl<'a> Interpreter<'a, '_> {
    /// Evaluates a node, with `current` as its `@`.
    pub fn run<'v>(&self, node: &'a Ast, current: &Value<'v>) -> Found<'a, 'v> {
        self.call.charge(2)?;
        stacker::maybe_grow(128 << 10, 1 << 20, || match node {
            Ast::Field { name, .. } => Ok(step(current, name)),
            Ast::Subexpr { offset, lhs, rhs }
                if self.source.as_bytes().get(*offset) == Some(&b'|') =>
            {
                self.value(rhs, &self.value(lhs, current)?).map(Ok)
            }
            Ast::Subexpr { lhs, rhs, .. } => self.path(lhs, rhs, current),
            Ast::And { lhs, rhs, .. } => match self.value(lhs, current)? {
                left if is_true(&left) => self.run(rhs, current),
                left => Ok(Ok(left)),
            },
            _ => self.operation(node, current).map(Ok),
        })
    }

    fn value<'v>(&self, node: &'a Ast, current: &Value<'v>) -> Answer<'v> {
        Ok(self.run(node, current)?.unwrap_or_default())
    }

    /// The `spec` and `metadata` of the request's objects are those of their templates. A template
    /// has no namespace, so that is still the workload's.
    fn path<'v>(&self, left: &'a Ast, right: &'a Ast, current: &Value<'v>) -> Found<'a, 'v> {
        let holder = match left {
            Ast::Subexpr { lhs, rhs, .. }
                if self.is_object(lhs)
                    && self.is_field(rhs, "metadata")
                    && self.is_field(right, "namespace") =>
            {
                self.run(lhs, current)?.and_then(|it| step(&it, "metadata"))
            }
            _ if self.is_object(left)
                && (self.is_field(right, "spec") || self.is_field(right, "metadata")) =>
            {
                let object = self.run(left, current)?;
                object.and_then(|it| {
                    self.template
                        .iter()
                        .try_fold(it, |it, name| step(&it, name))
                })
            }
            _ => self.run(left, current)?,
        };
        holder.map_or_else(|key| Ok(Err(key)), |it| self.run(right, &it))
    }

    /// A name in quotes does not count, which is how a policy reads the workload's own fields.
    fn is_field(&self, node: &Ast, wanted: &str) -> bool {
        matches!(node, Ast::Field { name,
            offset } if name == wanted && self.source.as_bytes().get(*offset) != Some(&b'"'))
    }

    fn is_object(&self, node: &Ast) -> bool {
        matches!(node, Ast::Subexpr { lhs, rhs, .. }
            if self.is_field(lhs, "request") && ["object",
                "oldObject"].iter().any(|it| self.is_field(rhs, it)))
    }

    fn operation<'v>(&self, node: &'a Ast, current: &Value<'v>) -> Answer<'v> {
        let value = |node| self.value(node, current);
        // Kyverno takes any error before `[]`, `[?` and `.*` for null.
        let lenient = |node| Ok::<_, Failure>(attempt(value(node))?.unwrap_or_default());
        let made = match node {
            Ast::Identity { .. } => return Ok(current.clone()),
            Ast::Literal { value, .. } => return from_json(&serde_json::json!(value), self.call),
            Ast::Index { idx, .. } => {
                let index = if *idx < 0 {
                    items(current).len().checked_add_signed(*idx as isize)
                } else {
                    Some(*idx as usize)
                };
                return Ok(index
                    .and_then(|it| items(current).get(it))
                    .cloned()
                    .unwrap_or_default());
            }
            Ast::Or { lhs, rhs, .. } => {
                return Some(value(lhs)?)
                    .filter(is_true)
                    .map_or_else(|| value(rhs), Ok);
            }
            Ast::Condition {
                predicate, then, ..
            } if is_true(&value(predicate)?) => return value(then),
            Ast::Not { node, .. } => Value::Bool(!is_true(&value(node)?)),
            Ast::Comparison {
                comparator,
                lhs,
                rhs,
                ..
            } => self.compare(comparator, &value(lhs)?, &value(rhs)?)?,
            Ast::Function { name, args, .. } => self.function(name, args, current)?,
            Ast::MultiList { elements, .. } if !is_null(current) => {
                Value::list(all(elements.iter().map(value))?)
            }
            Ast::MultiHash { elements, .. } if !is_null(current) => map_of(all(elements
                .iter()
                .map(|it| Ok((&*it.key, value(&it.value)?))))?),
            Ast::Flatten { node, .. } if let Value::List(list) = lenient(node)? => {
                self.call
                    .charge(list.iter().map(|it| 1 + items(it).len() as u64).sum())?;
                Value::list(list.iter().flat_map(|it| match it {
                    Value::List(inner) => inner.to_vec(),
                    other => vec![other.clone()],
                }))
            }
            Ast::ObjectValues { node, .. } if let map @ Value::Map(_) = lenient(node)? => {
                Value::list(entries(&map).map(|(_, it)| it.clone()))
            }
            Ast::Projection { lhs, rhs, .. } => {
                let is_filter = matches!(**rhs, Ast::Condition { .. });
                let Value::List(list) = (if is_filter { lenient(lhs) } else { value(lhs) })? else {
                    return Ok(Value::Null);
                };
                let projected = all(list.iter().map(|it| self.value(rhs, it)))?;
                Value::list(projected.into_iter().filter(|it| !is_null(it)))
            }
            Ast::Slice {
                start, stop, step, ..
            } if let Value::List(list) = current => slice(list, [*start, *stop], *step)?,
            _ => Value::Null,
        };
        kept(made, self.call)
    }

    fn compare<'v>(&self, comparator: &Comparator, left: &Value, right: &Value) -> Answer<'v> {
        let order = as_double(left)
            .zip(as_double(right))
            .and_then(|(left, right)| left.partial_cmp(&right));
        let truth = match comparator {
            Comparator::Equal => Some(equal(left, right, self.call)?),
            Comparator::NotEqual => Some(!equal(left, right, self.call)?),
            Comparator::LessThan => order.map(|it| it.is_lt()),
            Comparator::LessThanEqual => order.map(|it| it.is_le()),
            Comparator::GreaterThan => order.map(|it| it.is_gt()),
            Comparator::GreaterThanEqual => order.map(|it| it.is_ge()),
        };
        Ok(truth.map_or(Value::Null, Value::Bool))
    }

    fn function<'v>(&self, name: &str, nodes: &'a [Ast], current: &Value<'v>) -> Answer<'v> {
        let result = match (name, nodes) {
            ("map", [Ast::Expref { ast, .. }, list])
            | ("max_by" | "min_by" | "sort_by", [list, Ast::Expref { ast, .. }]) => {
                match self.value(list, current)? {
                    Value::List(list) => {
                        let keys = all(list.iter().map(|it| self.value(ast, it)))?;
                        if name == "map" {
                            Ok(Value::list(keys))
                        } else {
                            collections::ordered(name, &list, &keys, self.call)
                        }
                    }
                    _ => Err(Failure::Mismatch),
                }
            }
            _ => {
                let values = all(nodes.iter().map(|it| self.value(it, current)))?;
                match collections::NAMES.contains(&name) {
                    true => collections::call(name, &values, self.call),
                    false => scalars::call(name, &values, self.call),
                }
            }
        };
        result.map_err(|failure| match failure {
            Failure::Mismatch => {
                format!("the JMESPath function {name} does not take these arguments").into()
            }
            other => other,
        })
    }
}

fn all<T>(results: impl Iterator<Item = Result<T, Failure>>) -> Result<Vec<T>, Failure> {
    results.collect()
}

fn step<'t, 'v>(value: &Value<'v>, name: &'t str) -> Result<Value<'v>, &'t str> {
    match value {
        Value::Map(_) => field(value, name).ok_or(name),
        _ => Ok(Value::Null),
    }
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Text(text) => !text.is_empty(),
        Value::List(list) => !list.is_empty(),
        Value::Map(map) => !map.entries().is_empty(),
        _ => true,
    }
}

fn slice<'v>(list: &[Value<'v>], bounds: [Option<i32>; 2], step: i32) -> Answer<'v> {
    let (length, step) = (list.len() as i64, i64::from(step));
    let (lowest, highest) = if step < 0 {
        (-1, length - 1)
    } else {
        (0, length)
    };
    let [start, stop] = bounds.map(|bound| {
        let bound = i64::from(bound?);
        Some(if bound < 0 { bound + length } else { bound }.clamp(lowest, highest))
    });
    let indexes: Box<dyn Iterator<Item = i64>> = match step {
        0 => return Err("the step of a slice cannot be 0".into()),
        1.. => Box::new(start.unwrap_or(lowest)..stop.unwrap_or(highest)),
        _ => Box::new((stop.unwrap_or(lowest) + 1..=start.unwrap_or(highest)).rev()),
    };
    Ok(Value::list(
        indexes
            .step_by(step.unsigned_abs() as usize)
            .map(|it| list[it as usize].clone()),
    ))
}
