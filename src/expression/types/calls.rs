//! The types of calls and comparisons.

use cel::common::ast::operators::{GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS};

use super::fields;
use super::model::{Texts, Type};
use crate::expression::library::{Function, Overloads};
use crate::expression::tree::{Access, Node, Operation};
use crate::expression::value::Value;
use crate::model::words::nearest;

/// A node and its type.
pub type Typed<'s> = (&'s Node, Type<'s>);

/// The type of a call, or why no function takes its arguments.
pub fn call<'s>(overloads: &Overloads, arguments: &[Typed<'s>]) -> Result<Type<'s>, String> {
    let types = Vec::from_iter(arguments.iter().map(|(_, own)| own));
    let found = match (overloads.name, arguments) {
        (IN, [wanted, holder]) => membership(wanted, holder)?,
        (LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, [(_, left), (_, right)]) => {
            are_ordered(left, right).then_some(Type::BOOL)
        }
        ("hasValue", [(_, Type::Optional(held))]) if held.is_none() => {
            Some(Type::Bool(Some(false)))
        }
        _ => {
            let results = overloads
                .functions
                .iter()
                .filter_map(|it| result_of(it, &types));
            results.reduce(Type::or)
        }
    };
    found.ok_or_else(|| {
        let written = overloads.spelt_with(&Vec::from_iter(types.iter().map(ToString::to_string)));
        format!("there is no operation {written}{}", advice(&types))
    })
}

/// The type of `==`, or why its sides are never equal.
pub fn equality<'s>(left: &Typed, right: &Typed) -> Result<Type<'s>, String> {
    let (own, others) = (&left.1, &right.1);
    // The author of `double(x) == 0` knows both types, and such numbers can be equal.
    let is_converted = |(side, other): (&Typed, &Typed)| {
        matches!(side.0.operation, Operation::Call(it) if it.name == "double")
            && matches!(other.1, Type::Named("int"))
    };
    if !own.overlaps(others) && ![(left, right), (right, left)].into_iter().any(is_converted) {
        let advice = advice(&[own, others]);
        return Err(format!("this compares {own} with {others}{advice}"));
    }
    refuse_typo(own, right.0)?;
    refuse_typo(others, left.0)?;
    Ok(Type::Bool(match (own, others) {
        (Type::Named("null"), Type::Named("null")) => Some(true),
        _ => match own.texts().zip(others.texts()) {
            Some(([own], [others])) => Some(own == others),
            Some((own, others)) => own.iter().all(|it| !others.contains(it)).then_some(false),
            None => None,
        },
    }))
}

/// The type of `in`. `None` if the holder never has such a value.
fn membership<'s>(wanted: &Typed, holder: &Typed<'s>) -> Result<Option<Type<'s>>, String> {
    if let (Some(name), Type::Object(_) | Type::Parameters(_)) =
        (wanted.0.constant_text(), &holder.1)
    {
        return fields::field(&holder.1, &[name], Access::Test).map(Some);
    }
    if let Some(Value::List(items)) = holder.0.constant()
        && let Some(texts) = wanted.1.texts()
        && let Some(listed) = items.iter().map(Value::as_text).collect::<Option<Vec<_>>>()
    {
        (listed.iter()).try_for_each(|text| refuse_near_miss(texts, text))?;
        let found = texts.iter().map(|it| Type::Bool(Some(listed.contains(it))));
        return Ok(Some(Type::any_of(found)));
    }
    let found = holder.1.apply(|member| {
        let held = match member {
            Type::List(items) => items,
            Type::Map(parts) => &parts[0],
            _ => member.is_map().then_some(&Type::TEXT)?,
        };
        held.overlaps(&wanted.1).then_some(Type::BOOL)
    });
    Ok(found.map(|_| Type::BOOL))
}

fn refuse_typo(known: &Type, other: &Node) -> Result<(), String> {
    match known.texts().zip(other.constant_text()) {
        Some((texts, text)) => refuse_near_miss(texts, text),
        None => Ok(()),
    }
}

/// Only a near miss is a mistake, since later releases of Kubernetes add values.
fn refuse_near_miss(texts: &[&str], text: &str) -> Result<(), String> {
    if text.len() < 3 {
        return Ok(());
    }
    match nearest(text, texts.iter().copied()) {
        Some((near, edits)) if !texts.contains(&text) && edits <= usize::from(text.len() >= 5) => {
            Err(format!(
                "the value is never {text:?}; did you mean {near:?}?"
            ))
        }
        _ => Ok(()),
    }
}

fn are_ordered(left: &Type, right: &Type) -> bool {
    const FAMILIES: [&str; 6] = [
        "int|uint|double",
        "string",
        "bool",
        "bytes",
        "duration",
        "timestamp",
    ];
    let is_quantity = |own: &Type| matches!(own, Type::Text(Texts::Quantity));
    let are_both = |family| [left, right].iter().all(|it| fit(family, it, &mut None));
    !is_quantity(left) && !is_quantity(right) && FAMILIES.into_iter().any(are_both)
}

fn advice(types: &[&Type]) -> &'static str {
    let has = |test: fn(&Type) -> bool| types.iter().any(|it| test(it));
    if has(|it| matches!(it, Type::Optional(_))) {
        "; read an optional with orValue() or hasValue()"
    } else if has(|it| matches!(it, Type::Text(Texts::Quantity))) {
        "; compare quantities as in quantity(a).isLessThan(quantity('1Gi'))"
    } else if has(|it| matches!(it, Type::Named("quantity"))) {
        "; quantities have the methods isLessThan, isGreaterThan, add and sub"
    } else if has(|it| matches!(it, Type::Named("timestamp"))) {
        "; convert with timestamp() or string()"
    } else if has(|it| matches!(it, Type::Named("int")))
        && has(|it| matches!(it, Type::Named("double")))
    {
        "; convert one of the numbers with int() or double()"
    } else {
        ""
    }
}

/// The type of a function's result, if it takes arguments of these types.
fn result_of<'s>(function: &Function, types: &[&Type<'s>]) -> Option<Type<'s>> {
    let mut bound = None;
    let mut pairs = function.parameters.iter().zip(types);
    let is_taken = pairs.all(|(declared, given)| fit(declared, given, &mut bound));
    is_taken.then(|| declared_type(function.result, bound.unwrap_or(Type::NONE)))
}

/// Whether a value of the type `given` may be of a declared type. `bound` is what `T` stands for.
fn fit<'s>(declared: &str, given: &Type<'s>, bound: &mut Option<Type<'s>>) -> bool {
    if let Some(allowed) = declared.strip_prefix("T:") {
        let own = given.apply(|it| fit(allowed, it, &mut None).then(|| it.clone()));
        return own.is_some_and(|own| fit("T", &own, bound));
    }
    if declared == "T" {
        let does_fit = bound.as_ref().is_none_or(|it| it.overlaps(given));
        *bound = Some(bound.take().unwrap_or(Type::NONE).or(given.clone()));
        return does_fit;
    }
    // In a signature that has `T`, the alternatives are within any parentheses.
    let choices = declared.splitn(
        if declared.contains('T') {
            1
        } else {
            usize::MAX
        },
        '|',
    );
    let mut does_fit = given.is_none();
    for (choice, member) in choices.flat_map(|it| given.members().iter().map(move |own| (it, own)))
    {
        does_fit |= match (split(choice), member) {
            (("dyn", _), _) => true,
            ((_, part), Type::Dyn) => part.is_empty() || fit(part, &Type::Dyn, bound),
            (("list", part), Type::List(own)) | (("optional", part), Type::Optional(own)) => {
                fit(part, own, bound)
            }
            (("map", _), own) => own.is_map(),
            (("bool", _), Type::Bool(_)) | (("string", _), Type::Text(_)) => true,
            ((name, _), Type::Named(own)) => name == *own,
            _ => false,
        };
    }
    does_fit
}

fn declared_type<'s>(declared: &'static str, bound: Type<'s>) -> Type<'s> {
    match split(declared) {
        // A function's result need not be one of the strings that it was given.
        ("T", _) if matches!(bound, Type::Text(Texts::OneOf(_))) => Type::TEXT,
        ("T", _) => bound,
        ("list", part) => Type::list(declared_type(part, bound)),
        ("map", part) => Type::map(Type::TEXT, declared_type(part, bound)),
        ("optional", part) => Type::optional(declared_type(part, bound)),
        (name, _) => Type::named(name),
    }
}

/// Splits a type such as `list(string)` into its name and its part, which may be empty.
fn split(declared: &str) -> (&str, &str) {
    let parts = declared.strip_suffix(')').and_then(|it| it.split_once('('));
    parts.unwrap_or((declared, ""))
}
