//! Helpers for messages that quote users' text.

use std::borrow::Cow;
use std::fmt::Display;

const LONGEST_MESSAGE: usize = 1000;
const MOST_SHOWN: usize = 10;

/// Makes a text into one line of bounded length, with control characters escaped, so that it is
/// safe in a terminal, log or HTTP warning.
pub fn printable(text: impl Into<String>) -> String {
    printable_up_to(text.into(), LONGEST_MESSAGE)
}

/// Like `printable`, but cuts the text to `limit` characters before escaping it.
pub fn printable_up_to(text: String, limit: usize) -> String {
    if text.len() <= limit && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text;
    }
    let mut line = String::new();
    for character in clip(&text, limit).chars() {
        if character.is_control() || is_deceptive(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Whether JSON leaves this character unescaped, although a terminal obeys it, or it reorders or
/// breaks a line.
pub fn is_deceptive(character: char) -> bool {
    matches!(
        character,
        '\u{7f}'..='\u{9f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{fffe}'
            | '\u{ffff}'
    )
}

/// Escapes each character for which `is_deceptive` is true, in the form `\u009b`. JSON and YAML
/// read such an escape back as the same character.
pub fn escape_deceptive(text: &[u8]) -> Cow<'_, [u8]> {
    if text.iter().all(|&byte| byte < 0x7f) {
        return text.into();
    }
    let mut escaped = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match is_deceptive(character) {
                true => escaped.extend(format!("\\u{:04x}", u32::from(character)).bytes()),
                false => escaped.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        escaped.extend(chunk.invalid());
    }
    escaped.into()
}

/// Replaces each run of whitespace, including line breaks, with one space, and trims the ends.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The line of a text that holds `offset`, and below it a caret at that place.
pub fn excerpt(text: &str, offset: usize) -> [String; 2] {
    const CONTEXT: usize = 60;
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let before = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let after = after.lines().next().unwrap_or_default();
    let reversed = |text: &str| String::from_iter(text.chars().rev());
    let shown = |text: String| printable(text.replace('\t', " "));
    let before = shown(reversed(&clip(&reversed(before), CONTEXT)));
    let caret = format!("{}^", " ".repeat(before.chars().count()));
    [before + &shown(clip(after, CONTEXT)), caret]
}

/// At most `limit` characters, ending in `...` where some were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(3))
        .chain("...".chars())
        .collect()
}

/// The candidate with the fewest edits from `word`, ignoring case, and that number.
pub fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(&'a str, usize)> {
    let word = clip(word, 100).to_lowercase();
    let distances = candidates
        .into_iter()
        .map(|name| (name, strsim::osa_distance(&word, &name.to_lowercase())));
    distances.min_by_key(|(_, distance)| *distance)
}

/// The message `unknown WHAT "word"`. It suggests the candidate of which `word` may be a typo, or
/// else lists all candidates if they are few.
pub fn unknown<'a>(
    what: &str,
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    const MOST_LISTED: usize = 20;
    let candidates = Vec::from_iter(candidates);
    let hint = match near_miss(word, &candidates) {
        Some(name) => format!("; did you mean {name:?}?"),
        None if (1..=MOST_LISTED).contains(&candidates.len()) => {
            format!("; expected one of: {}", candidates.join(", "))
        }
        None => String::new(),
    };
    format!("unknown {what} {:?}{hint}", clip(word, 100))
}

/// The candidate that a word misspells, shortens or lengthens.
fn near_miss<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let (name, edits) = nearest(word, candidates.iter().copied())?;
    if edits <= (word.len().max(name.len()) / 3).clamp(1, 4) {
        return Some(name);
    }
    let word = clip(word, 100).to_lowercase();
    let shares_start = |name: &&str| {
        let name = name.to_lowercase();
        word.len().min(name.len()) >= 3 && (name.starts_with(&word) || word.starts_with(&name))
    };
    let sharing = candidates.iter().copied().filter(shares_start);
    nearest(&word, sharing).map(|(name, _)| name)
}

/// Items separated by commas: the first ten, then a count of the rest.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(MOST_SHOWN).collect();
    let count = first.len() + items.count();
    listed_of(first, count)
}

/// Like `listed`, for a caller that has only the first few of `count` items.
pub fn listed_of<T: Display>(first: impl IntoIterator<Item = T>, count: usize) -> String {
    let shown = first.into_iter().take(MOST_SHOWN);
    let shown: Vec<_> = shown.map(|item| item.to_string()).collect();
    match (count.saturating_sub(shown.len()), shown.join(", ")) {
        (0, shown) if shown.is_empty() => "none".to_owned(),
        (0, shown) => shown,
        (rest, shown) => format!("{shown} and {rest} more"),
    }
}

/// A count with its noun in the singular or plural, such as `1 pod` or `2 pods`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!(
        "{count} {noun}{}",
        if count == N::from(1) { "" } else { "s" }
    )
}

/// Whether a name consists of lower-case DNS labels separated by dots, as the names of most
/// Kubernetes objects must.
pub fn is_dns_subdomain(name: &str) -> bool {
    let is_label = |label: &str| {
        let allowed = label
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        allowed && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// Whether a name is a single lower-case DNS label, as the name of a namespace must be.
pub fn is_dns_label(name: &str) -> bool {
    name.len() <= 63 && !name.contains('.') && is_dns_subdomain(name)
}

/// Two hexadecimal digits for each byte, in lower case.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
