//! The types of the fields that a patch sets.

use json_patch::jsonptr::Pointer;

use super::fields;
use super::model::{Texts, Type};
use crate::expression::tree::Access;
use crate::model::words::unknown;

/// The type of a struct, which may stand for any map.
pub fn any_map<'s>() -> Type<'s> {
    Type::map(Type::TEXT, Type::Dyn)
}

/// The type of the `op` of a JSON Patch operation.
pub fn operation_name<'s>() -> Type<'s> {
    Type::Text(Texts::OneOf(vec![
        "add", "copy", "move", "remove", "replace", "test",
    ]))
}

/// The type of the items, if the value may be a list.
pub fn items_of<'s>(list: &Type<'s>) -> Option<Type<'s>> {
    list.apply(|member| match member {
        Type::List(items) => Some(Type::clone(items)),
        _ => None,
    })
}

/// The type that a name such as `Object.spec.containers` means. It names the items of a list, and
/// also the values of a map.
pub fn named<'s>(name: &str, root: Type<'s>) -> Result<Type<'s>, String> {
    name.split('.').skip(1).try_fold(root, |holder, field| {
        let found = fields::field(&holder, &[field], Access::Plain)?;
        Ok(Type::any_of(found.members().iter().map(
            |member| match member {
                Type::List(items) => Type::clone(items),
                Type::Map(parts) if parts[1].is_map() => parts[1].clone().or(member.clone()),
                other => other.clone(),
            },
        )))
    })
}

/// The type of the value at a JSON Pointer.
pub fn at_pointer<'s>(pointer: &str, root: Type<'s>) -> Result<Type<'s>, String> {
    let pointer = Pointer::parse(pointer);
    let pointer = pointer.map_err(|_| "a path starts with /, and has ~ only in ~0 and ~1")?;
    pointer.tokens().try_fold(root, |holder, token| {
        let step = token.decoded();
        match items_of(&holder) {
            Some(items) if step == "-" || step.parse::<isize>().is_ok() => Ok(items),
            _ if matches!(holder, Type::Text(_)) => {
                Err("the path goes on below a string; write a / within a key as ~1".to_owned())
            }
            _ => fields::field(&holder, &[&step], Access::Plain),
        }
    })
}

/// Why a value cannot be given to a field, if it cannot.
pub fn misfit(found: &Type, wanted: &Type) -> Option<String> {
    if let Some((texts, allowed)) = found.texts().zip(wanted.texts()) {
        let stray = texts
            .iter()
            .find(|it| !allowed.contains(it) && !it.is_empty())?;
        return Some(unknown("value", stray, allowed.iter().copied()));
    }
    let fits = found.is_none() || found.members().iter().any(|it| fits(it, wanted));
    (!fits).then(|| format!("{wanted} is needed here, and this is {found}"))
}

fn fits(found: &Type, wanted: &Type) -> bool {
    wanted.members().iter().any(|own| match (found, own) {
        (Type::Optional(held), _) => misfit(held, own).is_none(),
        (Type::List(items), Type::List(others)) => misfit(items, others).is_none(),
        (Type::Map(parts), Type::Map(others)) => misfit(&parts[1], &others[1]).is_none(),
        (Type::Named("int" | "double" | "quantity"), Type::Text(Texts::Quantity))
        | (Type::Named("int" | "uint"), Type::Named("int" | "double"))
        | (Type::Text(_), Type::Named("timestamp")) => true,
        _ => found.overlaps(own),
    })
}
