//! Finds the `{{ }}` variables in a text.

use std::ops::Range;

/// The place of the first variable that has no other within it. `\{{` starts no variable, and a
/// variable may hold one level of braces.
pub fn first(text: &str) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let end_from = |mut at: usize| loop {
        let next = |from: usize| Some(from + text[from..].find(['{', '}'])?);
        at = next(at)?;
        if bytes[at] == b'}' {
            return (bytes.get(at + 1) == Some(&b'}')).then_some(at + 2);
        }
        at = next(at + 1).filter(|&it| bytes[it] == b'}')? + 1;
    };
    let is_start = |&at: &usize| bytes[at..].starts_with(b"{{") && !bytes[..at].ends_with(b"\\");
    let mut starts = text.match_indices('{').map(|(at, _)| at).filter(is_start);
    starts.find_map(|start| Some(start..end_from(start + 2)?))
}

/// The JMESPath of a variable, without its braces and without the `-` of a shallow one.
pub fn query_of(variable: &str) -> &str {
    let inner = variable[2..variable.len() - 2].trim();
    inner.strip_prefix('-').unwrap_or(inner).trim()
}

/// The JMESPath of each variable in a text. Within another variable, a variable is replaced by a
/// name, and that other one is marked as computed.
pub fn queries_in(text: &str) -> Vec<(String, bool)> {
    const STAND_IN: &str = "_computed_";
    let (mut text, mut queries) = (text.to_owned(), Vec::new());
    while let Some(place) = first(&text) {
        let query = query_of(&text[place.clone()]);
        queries.push((query.to_owned(), query.contains(STAND_IN)));
        text.replace_range(place, STAND_IN);
    }
    queries
}
