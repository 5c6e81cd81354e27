//! Go's regular expressions, respelt for Rust's parser.

use regex::bytes::RegexBuilder;
use regex_syntax::ast::parse::ParserBuilder;
use regex_syntax::ast::{self, Ast, ErrorKind, RepetitionKind, RepetitionRange, Visitor};

const MOST_REPEATS: u32 = 1000;
/// Bounds the memory and time of compiling one pattern.
const LARGEST_PROGRAM: usize = 256 << 10;

/// A pattern that Go may accept.
pub struct Pattern {
    respelt: String,
    /// The number of its capturing groups. `None` where it is beyond Rust's parser.
    pub groups: Option<usize>,
}

impl Pattern {
    /// Fails with the cause only where Go is sure to fail too.
    pub fn parse(text: &str) -> Result<Self, String> {
        let respelt = respell(text);
        let groups = match ParserBuilder::new().octal(true).build().parse(&respelt) {
            Ok(tree) => Some(ast::visit(&tree, Groups(0))?),
            Err(error) if go_agrees(error.kind()) => return Err(error.kind().to_string()),
            Err(_) => None,
        };
        Ok(Self { respelt, groups })
    }

    /// Whether it matches anywhere in an ASCII name. `None` where that cannot be told.
    pub fn matches(&self, name: &str) -> Option<bool> {
        let mut builder = RegexBuilder::new(&self.respelt);
        builder.unicode(false).size_limit(LARGEST_PROGRAM);
        Some(builder.build().ok()?.is_match(name.as_bytes()))
    }
}

fn go_agrees(kind: &ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::GroupUnclosed
            | ErrorKind::GroupUnopened
            | ErrorKind::GroupNameEmpty
            | ErrorKind::GroupNameUnexpectedEof
            | ErrorKind::ClassUnclosed
            | ErrorKind::ClassRangeInvalid
            | ErrorKind::EscapeUnexpectedEof
            | ErrorKind::EscapeUnrecognized
            | ErrorKind::FlagUnexpectedEof
            | ErrorKind::FlagUnrecognized
            | ErrorKind::RepetitionCountInvalid
            | ErrorKind::RepetitionMissing
            | ErrorKind::UnsupportedLookAround
    )
}

/// Escapes what Go takes literally and Rust does not.
fn respell(pattern: &str) -> String {
    let mut respelt = String::new();
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '\\' => respell_escape(after, &mut respelt),
            '[' => respell_class(after, &mut respelt),
            '{' if !starts_count(after) => {
                respelt.push_str("\\{");
                after
            }
            _ => {
                respelt.push(first);
                after
            }
        };
    }
    respelt
}

/// Reads from after a backslash, and returns what is left.
fn respell_escape<'a>(text: &'a str, respelt: &mut String) -> &'a str {
    if let Some(quoted) = text.strip_prefix('Q') {
        let (literal, rest) = quoted.split_once("\\E").unwrap_or((quoted, ""));
        regex_syntax::escape_into(literal, respelt);
        return rest;
    }
    let length = match text.as_bytes() {
        [b'p' | b'P' | b'x', b'{', ..] => text.find('}').map_or(text.len(), |end| end + 1),
        _ => text.chars().next().map_or(0, char::len_utf8),
    };
    let (escaped, rest) = text.split_at(length);
    // In Rust, these two would be the edges of a word.
    if !matches!(escaped, "<" | ">") {
        respelt.push('\\');
    }
    respelt.push_str(escaped);
    rest
}

/// Reads from after an opening bracket, and returns what is left.
fn respell_class<'a>(text: &'a str, respelt: &mut String) -> &'a str {
    let members = text.strip_prefix('^').unwrap_or(text);
    respelt.push_str(if members.len() < text.len() {
        "[^"
    } else {
        "["
    });
    let mut rest = members;
    while let Some(first) = rest.chars().next() {
        let is_leading = rest.len() == members.len();
        if let Some(length) = named_class_length(rest) {
            respelt.push_str(&rest[..length]);
            rest = &rest[length..];
            continue;
        }
        rest = &rest[first.len_utf8()..];
        match first {
            ']' if !is_leading => {
                respelt.push(']');
                break;
            }
            '\\' => rest = respell_escape(rest, respelt),
            // In Rust, these nest classes and combine them.
            '[' | ']' | '&' | '~' => respelt.extend(['\\', first]),
            '-' if is_leading || respelt.ends_with('-') => respelt.push_str("\\-"),
            _ => respelt.push(first),
        }
    }
    rest
}

/// The length of a leading `[:alpha:]`.
fn named_class_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix("[:")?;
    let rest = inside.trim_start_matches(|it: char| it.is_ascii_lowercase() || it == '^');
    Some(text.len() - rest.strip_prefix(":]")?.len())
}

/// Whether the text after a brace is `2}`, `2,}` or `2,5}`.
fn starts_count(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let after_min = text.trim_start_matches(is_digit);
    let after_max = match after_min.strip_prefix(',') {
        Some(max) => max.trim_start_matches(is_digit),
        None => after_min,
    };
    after_min.len() < text.len() && after_max.starts_with('}')
}

/// Counts the groups, and refuses what only Rust allows.
struct Groups(usize);

impl Visitor for Groups {
    type Output = usize;
    type Err = String;

    fn finish(self) -> Result<usize, String> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), String> {
        match node {
            Ast::Group(group) if group.is_capturing() => self.0 += 1,
            Ast::Repetition(outer) if matches!(*outer.ast, Ast::Repetition(_)) => {
                return Err("one repetition follows another".to_owned());
            }
            Ast::Repetition(repetition) if count_of(&repetition.op.kind) > MOST_REPEATS => {
                return Err(format!("a count is above {MOST_REPEATS}"));
            }
            Ast::Literal(literal) if is_backreference(literal) => {
                return Err("backreferences are not supported".to_owned());
            }
            _ => {}
        }
        Ok(())
    }
}

fn count_of(kind: &RepetitionKind) -> u32 {
    use RepetitionRange::{AtLeast, Bounded, Exactly};
    match kind {
        RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => *count,
        _ => 1,
    }
}

/// Go reads `\0` and `\12` as octal, but not `\1`.
fn is_backreference(literal: &ast::Literal) -> bool {
    let length = literal.span.end.offset - literal.span.start.offset;
    literal.kind == ast::LiteralKind::Octal && length == 2 && literal.c != '\0'
}
