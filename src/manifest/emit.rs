//! Writes YAML that kubectl reads back as the same values. General emitters follow YAML 1.2, and leave `on` or
//! `0644` unquoted.

use serde_json::Value;

/// Lists of scalars up to this long stay on one line.
const LONGEST_FLOW: usize = 80;

pub fn text(text: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"._/-".contains(&byte);
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
        && text.bytes().all(is_safe)
        && super::scalar::resolve(text).is_ok_and(|value| value.is_string());
    if is_plain {
        return text.to_owned();
    }
    // JSON leaves alone some characters that YAML takes for line breaks or refuses.
    let escape = |character: char| match character {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.to_string(),
    };
    Value::from(text).to_string().chars().map(escape).collect()
}

/// On one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(map) => {
            format!(
                "{{{}}}",
                map.iter()
                    .map(|(key, value)| format!("{}: {}", text(key), flow(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        other => other.to_string(),
    }
}

fn fits_inline(value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            items
                .iter()
                .all(|item| !item.is_object() && !item.is_array())
                && flow(value).len() <= LONGEST_FLOW
        }
        Value::Object(map) => map.is_empty(),
        _ => true,
    }
}

/// As unindented lines.
pub fn block(value: &Value) -> Vec<String> {
    match value {
        _ if fits_inline(value) => vec![flow(value)],
        Value::Array(items) => items.iter().flat_map(item).collect(),
        _ => value
            .as_object()
            .into_iter()
            .flatten()
            .flat_map(|(key, value)| entry(key, value))
            .collect(),
    }
}

pub fn entry(key: &str, value: &Value) -> Vec<String> {
    if fits_inline(value) {
        return vec![format!("{}: {}", text(key), flow(value))];
    }
    [format!("{}:", text(key))]
        .into_iter()
        .chain(block(value).into_iter().map(|line| format!("  {line}")))
        .collect()
}

pub fn item(value: &Value) -> Vec<String> {
    block(value)
        .into_iter()
        .enumerate()
        .map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' }))
        .collect()
}

/// One document of a stream, after some lines of comment.
pub fn document(comments: &[String], value: &Value) -> String {
    let comments = comments
        .iter()
        .map(|comment| format!("# {}", crate::model::words::printable(comment)));
    ["---".to_owned()]
        .into_iter()
        .chain(comments)
        .chain(block(value))
        .map(|line| line + "\n")
        .collect()
}
