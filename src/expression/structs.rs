//! The types `Object` and `JSONPatch`, in which a mutation writes its patch.

use super::tree::{Loop, LoopForm, Node, Operation};
use crate::model::words::unknown;

/// The type of an ApplyConfiguration. The type of each of its parts adds the part's path to this.
pub const OBJECT: &str = "Object";
/// The type of one operation of a JSON Patch.
pub const JSON_PATCH: &str = "JSONPatch";

/// Fails for the name of any other type.
pub fn check_type(name: &str) -> Result<(), String> {
    match name.split('.').next() {
        Some(OBJECT) => Ok(()),
        _ if name == JSON_PATCH => Ok(()),
        _ => Err(unknown("type", name, [OBJECT, JSON_PATCH])),
    }
}

/// Fails for a field that a `JSONPatch` does not have. The fields of an `Object` depend on its
/// kind.
pub fn check_field(name: &str, field: &str) -> Result<(), String> {
    const FIELDS: [&str; 4] = ["from", "op", "path", "value"];
    match name != JSON_PATCH || FIELDS.contains(&field) {
        true => Ok(()),
        false => Err(unknown("field", field, FIELDS)),
    }
}

/// The node of a struct, from the name, the value and the `?` of each field.
pub fn node(offset: usize, name: &str, fields: Vec<(Node, Node, bool)>, is_of_rule: bool) -> Node {
    let (mut operands, mut are_optional) = (Vec::new(), Vec::new());
    for (key, mut value, is_optional) in fields {
        if !is_of_rule && name != JSON_PATCH {
            mark_nested_literals(&mut value);
        }
        operands.extend([key, value]);
        are_optional.push(is_optional);
    }
    let map = Node {
        operation: Operation::Map(are_optional),
        operands,
        offset,
    };
    Node {
        operation: Operation::Struct(name.into()),
        operands: vec![map],
        offset,
    }
}

/// In a field of an `Object`, the API server converts a list or a map that the expression makes,
/// but not another one directly within that.
fn mark_nested_literals(field: &mut Node) {
    let members = match (&field.operation, &mut field.operands[..]) {
        (Operation::List(_) | Operation::Map(_), members) => members,
        (
            Operation::Loop(Loop {
                form: LoopForm::List,
                ..
            }),
            [.., result],
        ) => std::slice::from_mut(result),
        (Operation::Conditional, [_, results @ ..]) => {
            return results.iter_mut().for_each(mark_nested_literals);
        }
        (Operation::Call(function), arguments) if ["dyn", "_+_"].contains(&function.name) => {
            return arguments.iter_mut().for_each(mark_nested_literals);
        }
        _ => return,
    };
    for mut member in members {
        while matches!(member.operation, Operation::Call(function) if function.name == "dyn") {
            member = &mut member.operands[0];
        }
        if matches!(member.operation, Operation::List(_) | Operation::Map(_)) {
            member.operation = Operation::Unconvertible;
            member.operands.clear();
        }
    }
}
