//! The types of fields, items and the names of loops.

use std::collections::BTreeSet;

use super::model::Type;
use crate::expression::tree::Access;
use crate::model::words::{nearest, unknown};

/// The type of `holder.name`, or why it has no such field. `keys` are the spellings of the name.
pub fn field<'s>(holder: &Type<'s>, keys: &[&str], access: Access) -> Result<Type<'s>, String> {
    let found = holder.apply(|member| field_of(member, keys, access));
    let found = found.ok_or_else(|| no_field(holder, keys[0]))?;
    Ok(match (access, holder) {
        (Access::Test, Type::Dyn) => Type::BOOL,
        (Access::Optional, Type::Dyn) => Type::optional(Type::Dyn),
        _ => found,
    })
}

fn field_of<'s>(holder: &Type<'s>, keys: &[&str], access: Access) -> Option<Type<'s>> {
    let found = match holder {
        Type::Optional(held) if held.is_none() => return Some(absent(access.in_optional())),
        Type::Optional(held) => return field(held, keys, access.in_optional()).ok(),
        Type::Map(parts) => parts[1].clone(),
        Type::Object(object) => match keys.iter().find_map(|it| object.fields.get(*it)) {
            Some(schema) => Type::of_schema(schema),
            None => object.is_open.then_some(Type::Dyn)?,
        },
        // A Rule may test for a parameter that it has not been given.
        Type::Parameters(map) => match keys.iter().find_map(|it| map.field(it)) {
            Some(value) => Type::of_parameter(value),
            None if access != Access::Plain => return Some(absent(access)),
            None => {
                let names = map.entries().iter().filter_map(|(key, _)| key.as_text());
                let is_typo = nearest(keys[0], names).is_some_and(|(_, edits)| edits <= 2);
                (!is_typo).then_some(Type::Dyn)?
            }
        },
        _ => return None,
    };
    Some(accessed(found, access))
}

/// The type that an access gives, for a field of the type `found`.
pub fn accessed(found: Type, access: Access) -> Type {
    match access {
        Access::Plain => found,
        Access::Optional => Type::optional(found),
        Access::Test => Type::BOOL,
    }
}

/// The type that `.?` or `has` gives, for a field that is never present.
pub fn absent<'s>(access: Access) -> Type<'s> {
    match access {
        Access::Test => Type::Bool(Some(false)),
        _ => Type::optional(Type::NONE),
    }
}

fn no_field(holder: &Type, name: &str) -> String {
    let mut names = BTreeSet::new();
    for member in holder.members() {
        match member {
            Type::Optional(held) => return no_field(held, name),
            Type::Object(object) => names.extend(object.fields.keys().map(String::as_str)),
            Type::Parameters(map) => {
                names.extend(map.entries().iter().filter_map(|(key, _)| key.as_text()));
            }
            _ => {}
        }
    }
    match holder {
        Type::List(_) => {
            format!("{holder} has no field {name:?}; read its items with all or exists")
        }
        _ if names.is_empty() => format!("{holder} has no field {name:?}"),
        Type::Parameters(_) => unknown("parameter", name, names),
        Type::Object(object) if !object.name.is_empty() => {
            unknown(&format!("{} field", object.name), name, names)
        }
        _ => unknown("field", name, names),
    }
}

/// The type of `holder[key]`. `None` if the holder takes no such key.
pub fn item<'s>(holder: &Type<'s>, key: &Type, access: Access) -> Option<Type<'s>> {
    if let Type::Dyn = holder {
        return Some(accessed(Type::Dyn, access));
    }
    holder.apply(|member| {
        let (keys, found) = match member {
            Type::Optional(held) => return item(held, key, access.in_optional()),
            Type::List(items) => (Type::INT.or(Type::Named("uint")), Type::clone(items)),
            Type::Map(parts) => (parts[0].clone(), parts[1].clone()),
            Type::Object(_) | Type::Parameters(_) => (Type::TEXT, Type::Dyn),
            _ => return None,
        };
        keys.overlaps(key).then(|| accessed(found, access))
    })
}

/// The type of one of a loop's names, or why no loop goes over the range. `of_list` and `of_map`
/// are 0 for the position or key, and 1 for the value.
pub fn loop_name<'s>(range: &Type<'s>, of_list: usize, of_map: usize) -> Result<Type<'s>, String> {
    let found = range.apply(|member| match member {
        Type::List(items) => Some([&Type::INT, items][of_list].clone()),
        Type::Map(parts) => Some(parts[of_map].clone()),
        Type::Parameters(_) => Some([Type::TEXT, Type::Dyn][of_map].clone()),
        Type::Object(object) if object.is_open => Some([Type::TEXT, Type::Dyn][of_map].clone()),
        _ => None,
    });
    found.ok_or_else(|| {
        let advice = match range {
            Type::Object(_) => "; to loop over the names of its fields, wrap it in dyn()",
            Type::Optional(_) => "; take out its value with orValue([])",
            _ => "",
        };
        format!("a loop needs a list or a map, and this is {range}{advice}")
    })
}
