//! Writes a value into a map or a list, in the style of the surrounding YAML or JSON.

use std::ops::Range;

use serde_json::Value;

use crate::manifest::emit;
use crate::manifest::tree::{Content, Entry, Node};
use crate::model::json::Segment;

/// Text that replaces a range of bytes.
pub struct Replacement {
    pub range: Range<usize>,
    pub text: String,
}

impl Replacement {
    /// Text that replaces nothing.
    pub fn insert(at: usize, text: String) -> Self {
        Self {
            range: at..at,
            text,
        }
    }
}

/// The span of the entry or item that is written last in a collection.
fn last_member(parent: &Node) -> Option<Range<usize>> {
    let spans: Vec<_> = match &parent.content {
        Content::Map(entries) => entries
            .iter()
            .map(|entry| entry.key_span.start..entry.value.span.end)
            .collect(),
        Content::List(items) => items.iter().map(|item| item.span.clone()).collect(),
        Content::Scalar(_) => Vec::new(),
    };
    // A member that comes from an alias or a merge key may be written outside the collection.
    spans
        .into_iter()
        .filter(|span| parent.span.contains(&span.start))
        .max_by_key(|span| span.start)
}

fn add_scalars(node: &Node, spans: &mut Vec<Range<usize>>) {
    match &node.content {
        Content::Scalar(_) => spans.push(node.span.clone()),
        Content::List(items) => items.iter().for_each(|it| add_scalars(it, spans)),
        Content::Map(entries) => {
            for entry in entries {
                spans.push(entry.key_span.clone());
                add_scalars(&entry.value, spans);
            }
        }
    }
}

/// A file's text, and the style of one document in it.
pub struct Writer<'a> {
    pub text: &'a str,
    is_json: bool,
    pub newline: &'static str,
}

impl<'a> Writer<'a> {
    /// Finds the style of the document at `root`.
    pub fn new(text: &'a str, root: &Node) -> Self {
        let document = &text[root.span.start..];
        let from_first_key = document.trim_start_matches('{').trim_start();
        let first_line = document.split_inclusive('\n').next().unwrap_or_default();
        Self {
            text,
            is_json: root.flow && from_first_key.starts_with('"'),
            newline: if first_line.ends_with("\r\n") {
                "\r\n"
            } else {
                "\n"
            },
        }
    }

    /// Sets a field or an item of `parent`, or appends to it. `follows_another` says whether an
    /// earlier edit changes the same collection.
    pub fn set(
        &self,
        parent: &Node,
        step: &Segment,
        value: &Value,
        follows_another: bool,
    ) -> Option<Replacement> {
        Some(match step {
            Segment::Key(key) => match parent.entry(key) {
                Some(entry) => self.replace(parent, entry, value)?,
                None if parent.flow => {
                    self.extend_flow(parent, self.inline_entry(key, value), follows_another)
                }
                None => self.extend_block_map(parent, key, value),
            },
            Segment::Index(_) => {
                let (old, _) = parent.child(step)?;
                let range = old.span.start..self.content_end(old);
                let comments = self.comments(&range, old);
                let comments = self.lines(self.column(range.start), &comments);
                let text = self.inline(value) + &comments;
                (!parent.flow || comments.is_empty()).then_some(Replacement { range, text })?
            }
            Segment::End if parent.flow => {
                self.extend_flow(parent, self.inline(value), follows_another)
            }
            Segment::End => self.extend_block_list(parent, value)?,
        })
    }

    /// A value on one line.
    pub fn inline(&self, value: &Value) -> String {
        if self.is_json {
            value.to_string()
        } else {
            emit::flow(value)
        }
    }

    fn inline_entry(&self, key: &str, value: &Value) -> String {
        format!("{}: {}", self.inline(&key.into()), self.inline(value))
    }

    /// Where the line that holds an offset starts.
    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    fn column(&self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// Where the line that holds an offset ends, before its line break.
    pub fn line_end(&self, offset: usize) -> usize {
        let found = self.text[offset..].find(['\r', '\n']);
        found.map_or(self.text.len(), |at| offset + at)
    }

    /// Where the last character of a value is followed by space or a comment.
    pub fn content_end(&self, node: &Node) -> usize {
        self.text[..node.span.end]
            .trim_end()
            .len()
            .max(node.span.start)
    }

    /// Where the dash of the item that starts at an offset is. A comment can stand between them.
    pub fn dash_before(&self, offset: usize) -> Option<usize> {
        let mut dashes = self.text[..offset].rmatch_indices('-').map(|(at, _)| at);
        dashes.find(|&at| !self.text[self.line_start(at)..at].contains('#'))
    }

    /// The comments in a range of the text, which holds no scalars but those of `node`.
    pub fn comments(&self, range: &Range<usize>, node: &Node) -> Vec<&'a str> {
        let mut scalars = Vec::new();
        add_scalars(node, &mut scalars);
        scalars.sort_by_key(|span| span.start);
        let (mut comments, mut done) = (Vec::new(), range.start);
        for (offset, _) in self.text[range.clone()].match_indices('#') {
            let at = range.start + offset;
            let before = scalars[..scalars.partition_point(|span| span.start <= at)].last();
            let is_in_scalar = before.is_some_and(|span| span.contains(&at));
            if at >= done && !is_in_scalar && self.text[..at].ends_with(char::is_whitespace) {
                done = self.line_end(at);
                comments.push(&self.text[at..done]);
            }
        }
        comments
    }

    /// Some lines, each after a line break and indented to a column.
    pub fn lines(&self, column: usize, lines: &[impl AsRef<str>]) -> String {
        let indentation = " ".repeat(column);
        lines
            .iter()
            .flat_map(|line| [self.newline, &indentation, line.as_ref()])
            .collect()
    }

    /// Inserts lines below the last text before `offset`, and so after any comment on that line.
    fn lines_after(&self, offset: usize, column: usize, lines: Vec<String>) -> Replacement {
        let line_end = self.line_end(self.text[..offset].trim_end().len());
        Replacement::insert(line_end, self.lines(column, &lines))
    }

    fn extend_block_map(&self, map: &Node, key: &str, value: &Value) -> Replacement {
        let column = self.column(map.span.start);
        self.lines_after(map.span.end, column, emit::entry(key, value))
    }

    fn extend_block_list(&self, list: &Node, value: &Value) -> Option<Replacement> {
        let first_dash = self.text[..=list.span.start].rfind('-')?;
        let column = self.column(first_dash);
        Some(self.lines_after(list.span.end, column, emit::item(value)))
    }

    /// Appends a member to a flow collection. `follows_another` says whether an earlier edit adds
    /// to the same collection, in which case even an empty collection needs a comma.
    fn extend_flow(&self, parent: &Node, member: String, follows_another: bool) -> Replacement {
        let Some(last) = last_member(parent) else {
            let after_bracket = parent.span.start + 1;
            let separator = if follows_another { ", " } else { "" };
            return Replacement::insert(after_bracket, format!("{separator}{member}"));
        };
        // An alias has the span of its anchor, so the last value may seem to end before it starts.
        let at = if last.end < last.start {
            let closing_bracket = parent.span.end - 1;
            self.text[..closing_bracket].trim_end().len()
        } else {
            last.end
        };
        let before_last = &self.text[self.line_start(last.start)..last.start];
        let last_starts_its_line = before_last.trim().is_empty();
        let text = if last_starts_its_line {
            format!(",{}{before_last}{member}", self.newline)
        } else {
            format!(", {member}")
        };
        Replacement::insert(at, text)
    }

    fn replace(&self, parent: &Node, entry: &Entry, value: &Value) -> Option<Replacement> {
        let key = &entry.key_span;
        let old = &entry.value;
        let extended =
            || self.add_lines_to_block(key.start, old.to_value().as_str()?, value.as_str()?);
        if let Some(change) = old.is_literal_block.then(extended).flatten() {
            return Some(change);
        }

        let after_colon = key.end + self.text[key.end..].find(':')? + 1;
        let is_left_out = old.span.is_empty();
        let is_block = self.text[after_colon..]
            .trim_start()
            .starts_with(['|', '>']);
        let is_inline = old.flow || matches!(old.content, Content::Scalar(_)) && !is_block;
        if is_inline && !is_left_out {
            // A fix must never delete a comment.
            if !self.comments(&old.span, old).is_empty() {
                return None;
            }
            return Some(Replacement {
                range: old.span.clone(),
                text: self.inline(value),
            });
        }

        if is_left_out && !parent.flow && value.is_object() {
            let column = self.column(key.start) + 2;
            return Some(self.lines_after(after_colon, column, emit::block(value)));
        }
        let range = after_colon..if is_block {
            self.content_end(old)
        } else {
            old.span.end.max(after_colon)
        };
        let comments = self.comments(&range, old);
        let text = format!(
            " {}{}",
            self.inline(value),
            self.lines(self.column(key.start), &comments)
        );
        Some(Replacement { range, text })
    }

    /// Inserts lines into a literal block whose new value only adds whole lines in one place.
    fn add_lines_to_block(&self, key_start: usize, old: &str, new: &str) -> Option<Replacement> {
        let lines_before = old
            .lines()
            .zip(new.lines())
            .take_while(|(old, new)| old == new)
            .count();
        let added_count = new.lines().count().checked_sub(old.lines().count())?;
        let added = new.lines().skip(lines_before).take(added_count);
        let rest = new.lines().skip(lines_before + added_count);
        if !rest.eq(old.lines().skip(lines_before)) {
            return None;
        }

        // The first line that is not blank sets a block's indentation.
        let first_filled = old.lines().position(|line| !line.trim().is_empty())?;
        let indentation = self.indentation(self.block_line_start(key_start, first_filled)?);
        let text = added
            .flat_map(|line| [indentation, line, self.newline])
            .collect();
        let at = self.block_line_start(key_start, lines_before)?;
        Some(Replacement::insert(at, text))
    }

    /// Where a literal block's line starts. Line 0 is the one below its key.
    fn block_line_start(&self, key_start: usize, line: usize) -> Option<usize> {
        let (newline, _) = self.text[key_start..].match_indices('\n').nth(line)?;
        Some(key_start + newline + 1)
    }

    fn indentation(&self, line_start: usize) -> &str {
        let rest = &self.text[line_start..];
        let width = rest.len() - rest.trim_start_matches(' ').len();
        &rest[..width]
    }
}
