//! Turns edits into the smallest changes of text, in the style of what surrounds them.

use std::cmp::Reverse;
use std::ops::Range;

use serde_json::Value;

use crate::manifest::emit;
use crate::manifest::tree::{Content, Entry, Node};
use crate::model::patch::Edit;
use crate::model::path::{Path, Segment};

pub struct Splice {
    range: Range<usize>,
    text: String,
    /// Of two insertions at one place, the deeper goes first.
    depth: usize,
}

pub fn apply<'a>(text: &str, splices: impl Iterator<Item = &'a Splice>) -> String {
    let mut splices: Vec<_> = splices.collect();
    splices.sort_by_key(|splice| (splice.range.start, Reverse(splice.depth)));
    let (mut result, mut copied) = (String::new(), 0);
    for splice in splices {
        result.extend([&text[copied..splice.range.start.max(copied)], &splice.text]);
        copied = copied.max(splice.range.end);
    }
    result + &text[copied..]
}

/// Whether the text on the way to a field also stands for other places.
pub fn crosses_shared(root: &Node, path: &Path) -> bool {
    let mut segments = path.segments().iter();
    std::iter::successors(Some(root), |node| Some(node.child(segments.next()?)?.0))
        .any(|node| node.shared)
}

/// Each edit's parent must exist. An edit that has no safe form is left out, which the caller's reparse notices.
pub fn for_edits(text: &str, root: &Node, edits: &[Edit]) -> Vec<Splice> {
    let is_json = root.flow
        && text[root.span.start..]
            .trim_start_matches('{')
            .trim_start()
            .starts_with('"');
    let writer = Writer {
        text,
        is_json,
        newline: if text[root.span.start..]
            .split_inclusive('\n')
            .next()
            .is_some_and(|line| line.ends_with("\r\n"))
        {
            "\r\n"
        } else {
            "\n"
        },
    };
    let splice = |(index, edit): (usize, &Edit)| {
        let (last, above) = edit.path.segments().split_last()?;
        let parent = above
            .iter()
            .try_fold(root, |node, segment| Some(node.child(segment)?.0))?;
        let follows_another = || {
            edits[..index].iter().any(|other| {
                other
                    .path
                    .segments()
                    .split_last()
                    .is_some_and(|(_, other)| other == above)
            })
        };
        let (range, text) = match last {
            Segment::Key(key) => match parent.entry(key) {
                Some(entry) => writer.replace(parent, entry, &edit.value)?,
                None if parent.flow => writer.extend_flow(
                    parent,
                    format!(
                        "{}: {}",
                        writer.inline(&(**key).into()),
                        writer.inline(&edit.value)
                    ),
                    follows_another,
                ),
                None => writer.lines_after(
                    parent.span.end,
                    writer.column(parent.span.start),
                    emit::entry(key, &edit.value),
                ),
            },
            _ if parent.flow => {
                writer.extend_flow(parent, writer.inline(&edit.value), follows_another)
            }
            _ => {
                let dash = text[..parent.span.start + 1].rfind('-')?;
                writer.lines_after(
                    parent.span.end,
                    writer.column(dash),
                    emit::item(&edit.value),
                )
            }
        };
        Some(Splice {
            range,
            text,
            depth: above.len() + usize::from(parent.child(last).is_some()),
        })
    };
    edits.iter().enumerate().filter_map(splice).collect()
}

struct Writer<'a> {
    text: &'a str,
    is_json: bool,
    newline: &'static str,
}

type Change = (Range<usize>, String);

impl Writer<'_> {
    fn inline(&self, value: &Value) -> String {
        if self.is_json {
            value.to_string()
        } else {
            emit::flow(value)
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    fn column(&self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// After the line on which the text before `offset` ends, and so after that line's comment.
    fn lines_after(&self, offset: usize, column: usize, lines: Vec<String>) -> Change {
        let content_end = self.text[..offset].trim_end().len();
        let end = self.text[content_end..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |at| content_end + at);
        (
            end..end,
            lines
                .iter()
                .map(|line| format!("{}{:column$}{line}", self.newline, ""))
                .collect(),
        )
    }

    fn extend_flow(
        &self,
        parent: &Node,
        item: String,
        follows_another: impl Fn() -> bool,
    ) -> Change {
        let spans: Vec<_> = match &parent.content {
            Content::Map(entries) => entries
                .iter()
                .map(|entry| entry.key_span.start..entry.value.span.end)
                .collect(),
            Content::List(items) => items.iter().map(|item| item.span.clone()).collect(),
            Content::Scalar(_) => Vec::new(),
        };
        let Some(last) = spans
            .into_iter()
            .filter(|span| parent.span.contains(&span.start))
            .max_by_key(|span| span.start)
        else {
            let at = parent.span.start + 1;
            return (
                at..at,
                format!("{}{item}", if follows_another() { ", " } else { "" }),
            );
        };
        // An alias has the span of its anchor, so the last value may seem to end before it starts.
        let at = if last.end < last.start {
            self.text[..parent.span.end - 1].trim_end().len()
        } else {
            last.end
        };
        let before = &self.text[self.line_start(last.start)..last.start];
        let separator = if before.trim().is_empty() {
            format!("{}{before}", self.newline)
        } else {
            " ".to_owned()
        };
        (at..at, format!(",{separator}{item}"))
    }

    fn replace(
        &self,
        parent: &Node,
        Entry {
            key_span,
            value: old,
            ..
        }: &Entry,
        value: &Value,
    ) -> Option<Change> {
        if old.is_literal_block {
            return self.add_lines_to_block(
                key_span.start,
                old.to_value().as_str()?,
                value.as_str()?,
            );
        }
        if !old.span.is_empty() && (old.flow || matches!(old.content, Content::Scalar(_))) {
            return (!old.flow || !self.text[old.span.clone()].contains('#'))
                .then(|| (old.span.clone(), self.inline(value)));
        }
        let after_colon = key_span.end + self.text[key_span.end..].find(':')? + 1;
        if old.span.is_empty() && !parent.flow && value.is_object() {
            return Some(self.lines_after(
                after_colon,
                self.column(key_span.start) + 2,
                emit::block(value),
            ));
        }
        let range = after_colon..old.span.end.max(after_colon);
        (!self.text[range.clone()].contains('#'))
            .then(|| (range, format!(" {}", self.inline(value))))
    }

    /// For a literal block that gains whole lines in one place.
    fn add_lines_to_block(&self, key: usize, old: &str, new: &str) -> Option<Change> {
        let kept = old
            .lines()
            .zip(new.lines())
            .take_while(|(old, new)| old == new)
            .count();
        let added = new
            .lines()
            .skip(kept)
            .take(new.lines().count().checked_sub(old.lines().count())?);
        let start_of =
            |line: usize| Some(key + self.text[key..].match_indices('\n').nth(line)?.0 + 1);
        let first = &self.text[start_of(old.lines().position(|line| !line.trim().is_empty())?)?..];
        let (indentation, at) = (
            &first[..first.len() - first.trim_start_matches(' ').len()],
            start_of(kept)?,
        );
        Some((
            at..at,
            added
                .flat_map(|line| [indentation, line, self.newline])
                .collect(),
        ))
    }
}
