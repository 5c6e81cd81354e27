//! Functions on strings, and on the versions that they hold.

use regorus::Value;
use semver::{BuildMetadata, Prerelease};

use super::function::{Function, array_of, fail, integer, text};

pub const FUNCTIONS: &[Function] = &[
    ("indexof", 2, |it| {
        Some(positions(it)?.next().map_or((-1).into(), Value::from))
    }),
    ("indexof_n", 2, |it| Some(array_of(positions(it)?))),
    ("lower", 1, lower),
    ("semver.compare", 2, |it| {
        Some((version(&it[0])?.cmp(&version(&it[1])?) as i32).into())
    }),
    ("semver.is_valid", 1, |it| {
        Some(version(&it[0]).is_some().into())
    }),
    ("strings.replace_n", 2, replace_several),
    ("substring", 3, substring),
    ("upper", 1, upper),
];

/// Where the second string starts in the first, in characters.
fn positions(arguments: &[Value]) -> Option<impl Iterator<Item = usize>> {
    let (whole, part) = (text(&arguments[0])?, text(&arguments[1])?);
    let starts = whole.char_indices().enumerate();
    let found = starts.filter(move |(_, (offset, _))| whole[*offset..].starts_with(part));
    (!part.is_empty()).then(|| found.map(|(position, _)| position))
}

/// A negative length stands for the rest of the text.
fn substring(arguments: &[Value]) -> Option<Value> {
    let start = integer(&arguments[1])?.try_into().ok()?;
    let length = integer(&arguments[2])?.try_into().unwrap_or(usize::MAX);
    Some(String::from_iter(text(&arguments[0])?.chars().skip(start).take(length)).into())
}

/// Goes through the text once, so that no replacement is replaced again.
fn replace_several(arguments: &[Value]) -> Option<Value> {
    let pairs = arguments[0].as_object().ok()?.iter_sorted();
    let pairs = pairs
        .map(|(old, new)| text(old).zip(text(new)))
        .collect::<Option<Vec<_>>>()?;
    let (mut rest, mut result) = (text(&arguments[1])?, String::new());
    if pairs.iter().any(|(old, _)| old.is_empty()) {
        fail("strings.replace_n does not support an empty key");
    }
    while let Some(first) = rest.chars().next() {
        let found = pairs.iter().find(|(old, _)| rest.starts_with(old));
        let kept = &rest[..first.len_utf8()];
        let (old, new) = found.copied().unwrap_or((kept, kept));
        result += new;
        rest = &rest[old.len()..];
    }
    Some(result.into())
}

/// Go maps each character to one character, whatever stands around it.
fn lower(arguments: &[Value]) -> Option<Value> {
    let letters = text(&arguments[0])?.chars();
    Some(String::from_iter(letters.filter_map(|it| it.to_lowercase().next())).into())
}

fn upper(arguments: &[Value]) -> Option<Value> {
    let upper = |letter: char| match letter.to_uppercase() {
        mut one if one.len() == 1 => one.next(),
        _ => Some(letter),
    };
    Some(String::from_iter(text(&arguments[0])?.chars().filter_map(upper)).into())
}

/// The parts that order a version. Unlike the standard, OPA allows leading zeros, as in `22.04.0`,
/// and nothing after `-` or `+`.
fn version(value: &Value) -> Option<([i64; 3], Prerelease)> {
    let written = text(value)?;
    let written = written.strip_prefix('v').unwrap_or(written);
    let (written, build) = written.split_once('+').unwrap_or((written, ""));
    BuildMetadata::new(build).ok()?;
    let (release, prerelease) = written.split_once('-').unwrap_or((written, ""));
    let numbers = release.split('.').map(|it| it.parse().ok());
    let numbers: Vec<i64> = numbers.collect::<Option<_>>()?;
    let without_zeros = |it: &str| it.parse::<u64>().map_or(it.to_owned(), |n| n.to_string());
    let identifiers = Vec::from_iter(prerelease.split('.').map(without_zeros));
    let prerelease = Prerelease::new(&identifiers.join(".")).ok()?;
    Some((numbers.try_into().ok()?, prerelease))
}
