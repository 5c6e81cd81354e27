//! Parses an expression with the `cel` crate. The crate expands no macro here, so `has` and the
//! loops stay calls.

use cel::common::ast::{IdedExpr, SourceInfo};
use cel::{Env, ParseError, ParseErrors};

use super::tree::Mistake;
use crate::model::words::clip;

/// The most bytes in an expression.
pub const LONGEST: usize = 32 << 10;
const DEEPEST: u16 = 100;
/// The `cel` crate's parser takes hundreds of KiB of stack for each level in a debug build. Only
/// the part of this stack that the parser touches uses memory.
const PARSER_STACK: usize = 128 << 20;

/// Runs some work on a stack that is large enough to parse an expression and to walk its tree.
/// `None` if the expression is too long.
pub fn with_stack<T>(source: &str, work: impl FnOnce() -> T) -> Option<T> {
    (source.len() <= LONGEST).then(|| stacker::grow(PARSER_STACK, work))
}

/// The syntax tree of an expression, and the places of its nodes in the source.
pub fn parse(source: &str) -> Result<(IdedExpr, Places<'_>), Mistake> {
    let parser = Env::default().parser().max_recursion_depth(DEEPEST);
    let parsed = parser
        .error_recovery_limit(1)
        .parse_with_source_info(source);
    let (tree, offsets) = parsed.map_err(|errors| mistake(source, &errors))?;
    let offsets = offsets.into();
    Ok((tree, Places { source, offsets }))
}

/// Finds the nodes of a syntax tree in the source.
pub struct Places<'a> {
    source: &'a str,
    offsets: std::sync::Arc<SourceInfo>,
}

impl Places<'_> {
    /// The offset of a node's name or operator. The parser places a call at its parenthesis, and a
    /// field at its dot.
    pub fn of(&self, id: u64) -> usize {
        let (start, _) = self.offsets.offset_for(id).unwrap_or_default();
        let start = self.source.floor_char_boundary(start as usize);
        let (before, after) = self.source.split_at(start);
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if after.starts_with('(') {
            return before.trim_end_matches(is_in_name).len();
        }
        self.source.len() - after.trim_start_matches(['.', '?', ' ']).len()
    }
}

fn mistake(source: &str, errors: &ParseErrors) -> Mistake {
    let is_too_deep = errors.errors.iter().any(|it| it.msg.contains("ecursion"));
    match errors.errors.iter().find(|error| error.pos.0 > 0) {
        Some(error) if !is_too_deep => Mistake {
            offset: offset_of(source, error),
            cause: plain_words(&error.msg),
        },
        _ => Mistake {
            offset: 0,
            cause: format!("it nests more than {DEEPEST} deep"),
        },
    }
}

/// The byte offset of a syntax error. The parser counts lines and characters from one.
fn offset_of(source: &str, error: &ParseError) -> usize {
    let (line, column) = (error.pos.0 as usize, error.pos.1.max(1) as usize);
    let start: usize = source
        .split_inclusive('\n')
        .take(line - 1)
        .map(str::len)
        .sum();
    let within = source[start..].char_indices().nth(column - 1);
    within.map_or(source.trim_end().len(), |(offset, _)| start + offset)
}

/// Shortens the parser's message, and drops its list of every token that could have come next.
fn plain_words(message: &str) -> String {
    let message = message.trim_start_matches("Syntax error: ");
    let message = message.split(" expecting {").next().unwrap_or(message);
    let message = message
        .replace("mismatched input", "unexpected")
        .replace("extraneous input", "unexpected")
        .replace("'<EOF>'", "end");
    format!("syntax error: {}", clip(&message, 200))
}
