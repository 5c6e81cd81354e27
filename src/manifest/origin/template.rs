//! Finds the line of a chart's template that made a field of a rendered object.

use std::ops::Range;
use std::sync::Arc;

use crate::manifest::source::{Location, Source};
use crate::manifest::split;
use crate::manifest::template::has_action;
use crate::manifest::tree::Node;
use crate::model::json::Path;

/// The part of a template that makes one object.
#[derive(Clone, Debug)]
pub struct TemplatePart {
    source: Arc<Source>,
    part: Range<usize>,
}

impl TemplatePart {
    /// The part that made `built`. `None` if the template makes several objects, and the part
    /// cannot be told.
    pub fn of(source: &Arc<Source>, built: &Node) -> Option<Self> {
        let kind = built.text_at("kind").unwrap_or_default();
        let name = built
            .entry("metadata")
            .and_then(|entry| entry.value.text_at("name"));
        let has = |part: &Range<usize>, key: &str, value: &str| {
            let mut lines = source.text[part.clone()].lines();
            lines.any(|line| value_after(line, key) == Some(value))
        };
        let mut parts = split::documents(&source.text);
        parts.retain(|part| source.text[part.clone()].contains("kind:"));
        if parts.len() > 1 {
            parts.retain(|part| has(part, "kind", kind));
        }
        if parts.len() > 1 {
            parts.retain(|part| has(part, "name", name.unwrap_or_default()));
        }
        let [part] = &parts[..] else {
            return None;
        };
        Some(Self {
            source: source.clone(),
            part: part.clone(),
        })
    }

    /// The line for the deepest key of the path that can be identified in the template, or else the
    /// line of `kind`. `output` is the text that `built` was parsed from.
    pub(super) fn locate(&self, output: &str, built: &Node, path: &Path) -> Location {
        let template = self.text();
        let mut deepest_first = keys_along(built, path).into_iter().rev();
        let found = deepest_first.find_map(|key| same_key(template, output, built, key));
        let kind = || occurrences(template, "kind").next().map(|at| at..at);
        let span = found.or_else(kind).unwrap_or(0..0);
        Location {
            source: self.source.clone(),
            span: self.part.start + span.start..self.part.start + span.end,
        }
    }

    /// The text of the line that made this very field, if that can be identified.
    pub(super) fn line_of(&self, output: &str, built: &Node, path: &Path) -> Option<&str> {
        let key = keys_along(built, path).pop()?;
        Some(&self.text()[same_key(self.text(), output, built, key)?])
    }

    fn text(&self) -> &str {
        &self.source.text[self.part.clone()]
    }
}

/// The span of each key on a path, as far as the object has the path.
fn keys_along<'a>(mut node: &'a Node, path: &Path) -> Vec<&'a Range<usize>> {
    let mut keys = Vec::new();
    for segment in path.segments() {
        let Some((child, key)) = node.child(segment) else {
            break;
        };
        keys.extend(key);
        node = child;
    }
    keys
}

/// Finds the template's line that produced a key. If the key occurs equally often in the template
/// and in the output, the nth occurrence in the template is taken to have produced the nth in the
/// output.
fn same_key(template: &str, text: &str, built: &Node, key: &Range<usize>) -> Option<Range<usize>> {
    let name = text.get(key.clone())?;
    let output = text.get(built.span.clone())?;
    let in_output: Vec<_> = occurrences(output, name).collect();
    let in_template: Vec<_> = occurrences(template, name).collect();
    if in_output.len() != in_template.len() {
        return None;
    }
    let nth = in_output
        .iter()
        .position(|at| built.span.start + at == key.start)?;
    let start = in_template[nth];
    let line = template[start..].lines().next()?.trim_end();
    let is_its_source = has_action(line) || text[key.start..].starts_with(line);
    is_its_source.then_some(start..start + line.len())
}

/// The offsets at which a word stands as a key.
fn occurrences<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = text.match_indices(key).map(|(at, _)| at);
    starts.filter(move |&at| {
        let is_whole_word = at == 0 || text[..at].ends_with([' ', '\n', '{', ',']);
        is_whole_word && text[at + key.len()..].starts_with(':')
    })
}

fn value_after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let value = line.trim_start().strip_prefix(key)?.strip_prefix(':')?;
    Some(value.trim().trim_matches(['"', '\'']))
}
