//! What can be seen of a mutation's patch without running it.

use serde_json::Value as Json;

use super::json;
use super::tree::{Loop, LoopForm, Node, Operation};

/// In an outline, the string that stands for a computed value, or ends the known start of a string.
pub const COMPUTED: &str = "\u{fffd}";

/// The value of a tree as JSON, with `COMPUTED` for what depends on the request. It has the fields
/// and the items of both results of a condition, and one item for the results of a loop.
pub fn of(node: &Node) -> Json {
    match (&node.operation, &node.operands[..]) {
        (Operation::Constant(value), _) => json::of_rule(value).unwrap_or(COMPUTED.into()),
        (Operation::Struct(_), [fields]) => of(fields),
        (Operation::Call(function), [argument]) if function.name == "dyn" => of(argument),
        (Operation::List(_), items) => items.iter().map(of).collect(),
        (Operation::Map(_), entries) => {
            let entry = |it: &[Node]| {
                (
                    it[0].constant_text().unwrap_or(COMPUTED).to_owned(),
                    of(&it[1]),
                )
            };
            entries.chunks(2).map(entry).collect()
        }
        (
            Operation::Loop(Loop {
                form: LoopForm::List,
                ..
            }),
            [.., result],
        ) => [of(result)].into(),
        (Operation::Conditional, [_, first, second]) => either(of(first), of(second)),
        (Operation::Call(function), [left, right]) if function.name == "_+_" => {
            match (of(left), of(right)) {
                (Json::String(start), Json::String(end)) => (start + &end).into(),
                (left @ Json::Array(_), right) | (left, right @ Json::Array(_)) => {
                    [left, right].into_iter().flat_map(items).collect()
                }
                _ => COMPUTED.into(),
            }
        }
        _ => COMPUTED.into(),
    }
}

fn either(first: Json, second: Json) -> Json {
    match (first, second) {
        (Json::Object(mut fields), Json::Object(others)) => {
            for (key, other) in others {
                let both = match fields.get_mut(&key) {
                    Some(own) => either(own.take(), other),
                    None => other,
                };
                fields.insert(key, both);
            }
            fields.into()
        }
        (Json::Array(items), Json::Array(others)) => items.into_iter().chain(others).collect(),
        (first, second) if first == second => first,
        _ => COMPUTED.into(),
    }
}

fn items(list: Json) -> Vec<Json> {
    match list {
        Json::Array(items) => items,
        _ => vec![COMPUTED.into()],
    }
}
