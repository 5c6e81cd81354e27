//! Finds the place of a field in a file's text.

use std::sync::Arc;

use super::place::Locate;
use super::source::{Location, Source};
use super::tree::{Content, Node};
use crate::model::json::Path;

/// An object as it is written in one file: its tree, and the file's text.
#[derive(Clone, Debug)]
pub struct SourceObject {
    pub source: Arc<Source>,
    pub root: Arc<Node>,
}

impl Locate for SourceObject {
    fn locate_line(&self, path: &Path, line: Option<usize>) -> Location {
        let field = self.locate_field(path);
        match line {
            Some(line) if self.is_own_literal_block(path) => {
                self.line_below(&field, line).unwrap_or(field)
            }
            _ => field,
        }
    }
}

impl SourceObject {
    fn locate_field(&self, path: &Path) -> Location {
        let mut node = &*self.root;
        let mut span = node.span.start..node.span.start;
        for segment in path.segments() {
            let Some((child, key)) = node.child(segment) else {
                break;
            };
            let is_one_line = child.flow || matches!(child.content, Content::Scalar(_));
            span = match key {
                Some(key) if is_one_line && !child.shared => key.start..child.span.end.max(key.end),
                Some(key) => key.clone(),
                None => child.span.clone(),
            };
            node = child;
        }
        Location {
            source: self.source.clone(),
            span,
        }
    }

    /// Whether the value is a literal block that is written at this path, and is not shared through
    /// an anchor or a merge.
    fn is_own_literal_block(&self, path: &Path) -> bool {
        let value = self.root.at(path);
        value.is_some_and(|value| value.is_literal_block && !value.shared)
    }

    /// The text of the line that lies `count` below a key, without its indentation.
    fn line_below(&self, key: &Location, count: usize) -> Option<Location> {
        let text = &self.source.text;
        let mut newlines = text[key.span.start..].match_indices('\n');
        let (newline, _) = newlines.nth(count.checked_sub(1)?)?;
        let line = self.source.line_around(key.span.start + newline + 1);
        let start = line.end - text[line.clone()].trim_start().len();
        Some(Location {
            source: self.source.clone(),
            span: start..line.end,
        })
    }
}
