//! Strings, in version 2 of CEL's extension. Positions count characters, and not bytes.

use super::function::{
    Answer, Arguments, Function, boolean, function, int, method, reads_all, reads_text, text,
};
use crate::expression::budget;
use crate::expression::failure::Failure;
use crate::expression::value::Value;

const ONE: &[&str] = &["string"];
const TWO: &[&str] = &["string", "string"];
const TWO_AND_INT: &[&str] = &["string", "string", "int"];

/// The methods of strings, `strings.quote()` and `jsonpatch.escapeKey()`.
pub const FUNCTIONS: &[Function] = &[
    function("jsonpatch.escapeKey", ONE, "string", |it| {
        text(it.text(0)?.replace('~', "~0").replace('/', "~1"))
    }),
    method("charAt", &["string", "int"], "string", |it| {
        let rest = &it.text(0)?[offset_at(it, 1)?..];
        text(&rest[..rest.ceil_char_boundary(1)])
    }),
    method("contains", TWO, "bool", |it| {
        boolean(it.text(0)?.contains(it.text(1)?))
    }),
    method("endsWith", TWO, "bool", |it| {
        boolean(it.text(0)?.ends_with(it.text(1)?))
    })
    .costing(reads_affix),
    method("startsWith", TWO, "bool", |it| {
        boolean(it.text(0)?.starts_with(it.text(1)?))
    })
    .costing(reads_affix),
    method("indexOf", TWO, "int", |it| search(it, first_from)),
    method("indexOf", TWO_AND_INT, "int", |it| search(it, first_from)),
    method("lastIndexOf", TWO, "int", |it| search(it, last_up_to)),
    method("lastIndexOf", TWO_AND_INT, "int", |it| {
        search(it, last_up_to)
    }),
    method("join", &["list(string)"], "string", join).costing(joins),
    method("join", &["list(string)", "string"], "string", join).costing(joins),
    method("lowerAscii", ONE, "string", |it| {
        text(it.text(0)?.to_ascii_lowercase())
    }),
    method("upperAscii", ONE, "string", |it| {
        text(it.text(0)?.to_ascii_uppercase())
    }),
    method(
        "replace",
        &["string", "string", "string"],
        "string",
        replace,
    )
    .costing(replaces),
    method(
        "replace",
        &["string", "string", "string", "int"],
        "string",
        replace,
    )
    .costing(replaces),
    method("split", TWO, "list(string)", split).costing(splits),
    method("split", TWO_AND_INT, "list(string)", split).costing(splits),
    method("substring", &["string", "int"], "string", |it| {
        text(&it.text(0)?[offset_at(it, 1)?..])
    }),
    method("substring", &["string", "int", "int"], "string", |it| {
        let part = it.text(0)?.get(offset_at(it, 1)?..offset_at(it, 2)?);
        text(part.ok_or("invalid substring range")?)
    }),
    method("trim", ONE, "string", |it| text(it.text(0)?.trim())),
    function("strings.quote", ONE, "string", quote),
];

/// The byte offset in the receiver for the argument at this position, which may be its length.
fn offset_at(arguments: &Arguments, position: usize) -> Result<usize, Failure> {
    let (whole, index) = (arguments.text(0)?, arguments.int(position)?);
    let mut offsets = (whole.char_indices().map(|(offset, _)| offset)).chain([whole.len()]);
    let found = index.try_into().ok().and_then(|index| offsets.nth(index));
    found.ok_or_else(|| format!("index out of range: {index}").into())
}

/// Implements `indexOf` and `lastIndexOf`. `find` is given the whole, the part and any offset.
fn search<'v>(
    arguments: &Arguments,
    find: fn(&str, &str, Option<usize>) -> Option<usize>,
) -> Answer<'v> {
    let (whole, part) = (arguments.text(0)?, arguments.text(1)?);
    let offset = match arguments.has(2).then(|| arguments.int(2)).transpose()? {
        None => None,
        // The API server returns any offset for an empty part, even a negative one.
        Some(index) if part.is_empty() => return int(index),
        Some(index) if index >= whole.chars().count() as i64 => return int(-1),
        Some(_) => Some(offset_at(arguments, 2)?),
    };
    find(whole, part, offset).map_or(int(-1), |found| int(whole[..found].chars().count()))
}

fn first_from(whole: &str, part: &str, offset: Option<usize>) -> Option<usize> {
    let start = offset.unwrap_or(0);
    Some(start + whole[start..].find(part)?)
}

fn last_up_to(whole: &str, part: &str, offset: Option<usize>) -> Option<usize> {
    let end = offset.map_or(whole.len(), |offset| offset + part.len());
    whole[..whole.floor_char_boundary(end)].rfind(part)
}

fn join<'v>(arguments: &Arguments) -> Answer<'v> {
    let separator = arguments.has(1).then(|| arguments.text(1)).transpose()?;
    let parts: Option<Vec<_>> = arguments.list(0)?.iter().map(Value::as_text).collect();
    let parts = parts.ok_or("only strings can be joined")?;
    text(parts.join(separator.unwrap_or_default()))
}

fn replace<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, old, new) = (arguments.text(0)?, arguments.text(1)?, arguments.text(2)?);
    text(whole.replacen(old, new, arguments.limit(3)?))
}

fn split<'v>(arguments: &Arguments) -> Answer<'v> {
    let (whole, separator, limit) = (arguments.text(0)?, arguments.text(1)?, arguments.limit(2)?);
    if !separator.is_empty() {
        return Ok(Value::list(whole.splitn(limit, separator).map(Value::text)));
    }
    // Go gives each character, and no empty part at either end.
    let starts = whole.char_indices().take(limit).map(|(start, _)| start);
    let ends = starts.clone().skip(1).chain([whole.len()]);
    let parts = starts.zip(ends).map(|(start, end)| &whole[start..end]);
    Ok(Value::list(parts.map(Value::text)))
}

fn quote<'v>(arguments: &Arguments) -> Answer<'v> {
    const ESCAPED: &str = "\x07\x08\x0c\n\r\t\x0b\\\"";
    const ESCAPES: &[u8] = b"abfnrtv\\\"";
    let mut quoted = String::from('"');
    for character in arguments.text(0)?.chars() {
        match ESCAPED.find(character) {
            Some(position) => quoted.extend(['\\', ESCAPES[position].into()]),
            None => quoted.push(character),
        }
    }
    text(quoted + "\"")
}

fn length(arguments: &Arguments, position: usize) -> usize {
    arguments.values.get(position).map_or(0, Value::bytes)
}

fn reads_affix(arguments: &Arguments) -> u64 {
    budget::for_bytes(length(arguments, 1))
}

fn joins(arguments: &Arguments) -> u64 {
    let items = arguments.list(0).map_or(0, <[_]>::len);
    let separators = budget::for_bytes(items.saturating_mul(length(arguments, 1)));
    reads_all(arguments).saturating_add(separators)
}

/// How often the second argument is found in the first, up to any limit at `limit_position`.
fn occurrences(arguments: &Arguments, limit_position: usize) -> usize {
    match (
        arguments.text(0),
        arguments.text(1),
        arguments.limit(limit_position),
    ) {
        (Ok(whole), Ok(part), Ok(limit)) => whole.matches(part).take(limit).count(),
        _ => 0,
    }
}

fn replaces(arguments: &Arguments) -> u64 {
    let added = occurrences(arguments, 3).saturating_mul(length(arguments, 2) + 4);
    reads_text(arguments).saturating_add(budget::for_bytes(added))
}

fn splits(arguments: &Arguments) -> u64 {
    reads_text(arguments) + budget::for_items(occurrences(arguments, 2))
}
