//! Removes entries and items from the text of a map or a list, and inserts items into a list.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::Value;

use super::writer::{Replacement, Writer};
use crate::manifest::emit;
use crate::manifest::tree::{Content, Node};
use crate::model::json::Segment;

/// The entries or items of one collection, in the order in which they are written.
pub struct Members<'a> {
    writer: &'a Writer<'a>,
    is_flow: bool,
    all: Vec<Member<'a>>,
    positions: HashMap<Segment, usize>,
    /// The position of the last member that is not removed.
    last_kept: Option<usize>,
}

struct Member<'a> {
    /// From the key, or in a block from the dash, to the end of the value.
    span: Range<usize>,
    value: &'a Node,
}

impl<'a> Members<'a> {
    /// Finds the members of `parent`. `removed` has the keys or indexes that will be removed.
    pub fn of(writer: &'a Writer<'a>, parent: &'a Node, removed: &HashSet<&Segment>) -> Self {
        let member = |start: usize, value| {
            let span = start..writer.content_end(value).max(start);
            Member { span, value }
        };
        let start_of = |item: &Node| match parent.flow {
            true => item.span.start,
            false => writer
                .dash_before(item.span.start)
                .unwrap_or(item.span.start),
        };
        let (steps, all): (Vec<_>, Vec<_>) = match &parent.content {
            Content::Map(entries) => (entries.iter())
                .map(|it| {
                    (
                        Segment::Key(it.key.clone().into()),
                        member(it.key_span.start, &it.value),
                    )
                })
                .unzip(),
            Content::List(items) => (items.iter().enumerate())
                .map(|(index, it)| (Segment::Index(index), member(start_of(it), it)))
                .unzip(),
            Content::Scalar(_) => Default::default(),
        };
        Self {
            writer,
            is_flow: parent.flow,
            all,
            last_kept: steps.iter().rposition(|step| !removed.contains(step)),
            positions: steps.into_iter().zip(0..).collect(),
        }
    }

    /// Whether no member is kept.
    pub fn are_all_removed(&self) -> bool {
        self.last_kept.is_none()
    }

    /// Removes a member. In a block, its comments stay, on lines of their own.
    pub fn remove(&self, step: &Segment) -> Option<Replacement> {
        let (writer, position) = (self.writer, *self.positions.get(step)?);
        let Member { span, value } = &self.all[position];
        let line_start = writer.line_start(span.start);
        let starts_its_line = writer.text[line_start..span.start].trim().is_empty();
        if starts_its_line && !self.is_flow {
            let line_break = writer.text[..line_start]
                .trim_end_matches(['\r', '\n'])
                .len();
            let range = line_break..writer.line_end(span.end);
            let text = writer.lines(span.start - line_start, &writer.comments(&range, value));
            return Some(Replacement { range, text });
        }
        // The member takes one separator with it: the one after it, unless nothing is kept there.
        let range = match Some(position) < self.last_kept {
            true => span.start..self.all[position + 1].span.start,
            false => self.all[position.checked_sub(1)?].span.end..span.end,
        };
        // A member that comes from an alias or a merge key may be written anywhere.
        writer.text.get(range.clone())?;
        let indentation = writer.lines(span.start - line_start, &[""]);
        let comments = writer.comments(&range, value).into_iter();
        let text = comments.flat_map(|it| [if self.is_flow { " " } else { "" }, it, &indentation]);
        Some(Replacement {
            text: text.collect(),
            range,
        })
    }

    /// Inserts an item before another, and before the comments above that item.
    pub fn insert_before(&self, step: &Segment, item: &Value) -> Option<Replacement> {
        let (writer, start) = (self.writer, self.all[*self.positions.get(step)?].span.start);
        if self.is_flow {
            return Some(Replacement::insert(
                start,
                format!("{}, ", writer.inline(item)),
            ));
        }
        let mut at = writer.line_start(start);
        let indentation = &writer.text[at..start];
        while let Some(above) = at.checked_sub(1).map(|end| writer.line_start(end))
            && writer.text[above..at].starts_with(&format!("{indentation}#"))
        {
            at = above;
        }
        let lines = emit::item(item);
        let text = lines
            .iter()
            .flat_map(|line| [indentation, line, writer.newline]);
        Some(Replacement::insert(at, text.collect()))
    }
}
