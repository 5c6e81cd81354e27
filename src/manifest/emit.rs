//! Writes YAML that kubectl reads back as the same values. General emitters follow YAML 1.2, and
//! leave `on` or `0644` unquoted.

use serde_json::Value;

use super::scalar;
use crate::model::words::{is_deceptive, printable};

/// Lists of scalars up to this long stay on one line.
const LONGEST_FLOW: usize = 80;
/// A longer text is folded.
const LONGEST_LINE: usize = 110;

/// A string, in quotes unless it is safe without.
pub fn text(text: &str) -> String {
    if can_be_plain(text) {
        return text.to_owned();
    }
    let json = Value::from(text).to_string();
    json.chars().map(escape_for_yaml).collect()
}

fn can_be_plain(text: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"._/-".contains(&byte);
    text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
        && text.bytes().all(is_safe)
        && scalar::resolve(text).is_ok_and(|value| value.is_string())
}

/// Escapes the characters that JSON leaves unescaped, but YAML rejects or takes for line breaks.
fn escape_for_yaml(character: char) -> String {
    if is_deceptive(character) || character == '\u{feff}' {
        return format!("\\u{:04x}", u32::from(character));
    }
    character.to_string()
}

/// A value on one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(flow).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => {
            let entries: Vec<_> = map
                .iter()
                .map(|(key, value)| flow_entry(key, value))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

fn flow_entry(key: &str, value: &Value) -> String {
    format!("{}: {}", text(key), flow(value))
}

/// The header and the lines of a block scalar, for a text that is long or has several lines.
fn block_scalar(text: &str) -> Option<(&'static str, Vec<String>)> {
    let is_safe = |it: char| {
        it == '\n'
            || it == ' '
            || !it.is_control() && !it.is_whitespace() && escape_for_yaml(it).chars().eq([it])
    };
    let body = text.strip_suffix('\n').unwrap_or(text);
    if !text.chars().all(is_safe) || body.trim() != body {
        return None;
    }
    if body.contains('\n') {
        let header = if body == text { "|-" } else { "|" };
        return Some((header, body.lines().map(str::to_owned).collect()));
    }
    // A line break stands for one space, so it cannot be beside another.
    let mut lines = vec![String::new()];
    for word in body.split_inclusive(' ') {
        let last = lines.last_mut()?;
        if last.len() + word.len() > LONGEST_LINE
            && last.len() > 1
            && !last.ends_with("  ")
            && word != " "
        {
            last.pop();
            lines.push(word.to_owned());
        } else {
            *last += word;
        }
    }
    (lines.len() > 1).then_some((if body == text { ">-" } else { ">" }, lines))
}

fn fits_inline(value: &Value) -> bool {
    let is_scalar = |item: &Value| !item.is_object() && !item.is_array();
    match value {
        Value::Array(items) => items.iter().all(is_scalar) && flow(value).len() <= LONGEST_FLOW,
        Value::Object(map) => map.is_empty(),
        _ => true,
    }
}

/// A value as unindented lines.
pub fn block(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) if !fits_inline(value) => items.iter().flat_map(item).collect(),
        Value::Object(map) if !fits_inline(value) => map
            .iter()
            .flat_map(|(key, value)| entry(key, value))
            .collect(),
        _ => vec![flow(value)],
    }
}

/// One entry of a map, as unindented lines.
pub fn entry(key: &str, value: &Value) -> Vec<String> {
    if let Some((header, lines)) = value.as_str().and_then(block_scalar) {
        let indented = lines
            .into_iter()
            .map(|it| if it.is_empty() { it } else { format!("  {it}") });
        return [format!("{}: {header}", text(key))]
            .into_iter()
            .chain(indented)
            .collect();
    }
    if fits_inline(value) {
        return vec![flow_entry(key, value)];
    }
    let mut lines = vec![format!("{}:", text(key))];
    for line in block(value) {
        lines.push(format!("  {line}"));
    }
    lines
}

/// One item of a list, as unindented lines.
pub fn item(value: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for line in block(value) {
        let marker = if lines.is_empty() { '-' } else { ' ' };
        lines.push(format!("{marker} {line}"));
    }
    lines
}

/// One document of a stream, after some lines of comment.
pub fn document(comments: &[String], value: &Value) -> String {
    let mut lines = vec!["---".to_owned()];
    for comment in comments {
        lines.push(format!("# {}", printable(comment)));
    }
    lines.extend(block(value));
    lines.join("\n") + "\n"
}
