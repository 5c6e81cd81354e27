//! Shows a value to the author of an expression.

use super::interpolation::{quoted, scalar};
use crate::expression::value::Value;
use crate::model::words::clip;

const LONGEST: usize = 200;

/// The value as an expression would write it, cut to fit on a line or two.
pub fn shown(value: &Value) -> String {
    let mut text = String::new();
    write(value, &mut text);
    clip(&text, LONGEST)
}

/// Stops once the text is certain to be cut.
fn write(value: &Value, text: &mut String) {
    let is_full = |text: &String| text.chars().count() > LONGEST;
    match value {
        Value::List(items) => {
            text.push('[');
            for (position, item) in items.iter().enumerate() {
                if is_full(text) {
                    break;
                }
                text.push_str(if position > 0 { ", " } else { "" });
                write(item, text);
            }
            text.push(']');
        }
        Value::Map(map) => {
            let (type_name, entries) = map.split_type_name();
            text.push_str(type_name.unwrap_or_default());
            text.push('{');
            for (position, (key, item)) in entries.iter().enumerate() {
                if is_full(text) {
                    break;
                }
                text.push_str(if position > 0 { ", " } else { "" });
                write(key, text);
                text.push_str(": ");
                write(item, text);
            }
            text.push('}');
        }
        Value::Optional(Some(held)) => {
            text.push_str("optional.of(");
            write(held, text);
            text.push(')');
        }
        Value::Optional(None) => text.push_str("optional.none()"),
        Value::Text(own) => text.push_str(&quoted(&clip(own, LONGEST))),
        Value::Double(number) => text.push_str(&format!("{number:?}")),
        other => text.push_str(&scalar(other).unwrap_or(format!("a {}", other.type_name()))),
    }
}
