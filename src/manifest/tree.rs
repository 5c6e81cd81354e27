//! One YAML document as a tree that knows each value's place.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Options, Parser, ScalarStyle, StructureStyle};
use serde_json::Value;

use super::scalar;
use crate::model::path::Segment;

const DEEPEST: usize = 100;
/// What a node weighs against the limit on aliases, beside its text.
const NODE_WEIGHT: usize = 64;

#[derive(Clone, Debug)]
pub struct Node {
    pub content: Content,
    pub span: Range<usize>,
    pub flow: bool,
    /// A scalar written with `|`, whose lines are the file's lines.
    pub is_literal_block: bool,
    /// Anchored, aliased or merged in: its text stands for more than one place.
    pub shared: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Range<usize>,
    pub value: Node,
}

impl Node {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Content::Map(entries) = &self.content else {
            return None;
        };
        entries.iter().find(|entry| entry.key == key)
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        let Content::Scalar(value) = &self.entry(key)?.value.content else {
            return None;
        };
        value.as_str().filter(|text| !text.is_empty())
    }

    /// The child, and the span of its key if it has one.
    pub fn child(&self, segment: &Segment) -> Option<(&Node, Option<&Range<usize>>)> {
        match (segment, &self.content) {
            (Segment::Key(key), _) => self
                .entry(key)
                .map(|entry| (&entry.value, Some(&entry.key_span))),
            (Segment::Index(index), Content::List(items)) => Some((items.get(*index)?, None)),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Node::to_value).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.to_value()))
                .collect(),
        }
    }

    /// Its weight against the limit on aliases, and its depth.
    fn measure(&self) -> (usize, usize) {
        let join = |(weight, depth): (usize, usize), (more, below): (usize, usize)| {
            (weight + more, depth.max(below + 1))
        };
        match &self.content {
            Content::Scalar(value) => (NODE_WEIGHT + value.as_str().map_or(0, str::len), 0),
            Content::List(items) => items.iter().map(Node::measure).fold((NODE_WEIGHT, 1), join),
            Content::Map(entries) => {
                let keys = entries.iter().map(|entry| entry.key.len()).sum::<usize>();
                entries
                    .iter()
                    .map(|entry| entry.value.measure())
                    .fold((NODE_WEIGHT + keys, 1), join)
            }
        }
    }
}

/// A cause, and its offset in the file.
pub type Fault = (usize, String);

/// Builds the trees of one file, whose documents share one allowance for aliases.
pub struct Builder {
    allowance: usize,
    /// A key that the last document wrote twice. The later value won.
    pub repeated_key: Option<Fault>,
}

/// A collection whose end is still to come.
struct Open {
    node: Node,
    anchor: usize,
    key: Option<(String, Range<usize>, bool)>,
    positions: HashMap<String, usize>,
}

impl Builder {
    pub fn new(file_size: usize) -> Self {
        Self {
            allowance: (16 << 20) + 100 * file_size,
            repeated_key: None,
        }
    }

    /// Parses `text[range]`. `None` means that it holds only comments.
    pub fn parse(&mut self, text: &str, range: Range<usize>) -> Result<Option<Node>, Fault> {
        let mut options = Options::default();
        options.set_emit_comments(false);
        let (mut stack, mut anchors) = (Vec::<Open>::new(), HashMap::<usize, Node>::new());
        let (mut root, mut last_end) = (None, range.start);
        self.repeated_key = None;
        for parsed in Parser::new_from_str_with_options(&text[range.clone()], options) {
            let (event, span) = parsed.map_err(|error| {
                (
                    range.start + error.marker().byte_offset().unwrap_or(0),
                    error.info(),
                )
            })?;
            let span = span.byte_range().map_or(last_end..last_end, |span| {
                range.start + span.start..range.start + span.end
            });
            let at = span.start;
            let (mut is_merge_key, is_list) = (false, matches!(event, Event::SequenceStart { .. }));
            let (mut node, anchor) = match event {
                Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    tag,
                    ..
                } => {
                    let is_plain = matches!(style, ScalarStyle::Plain { .. });
                    let typed = tag.map_or(is_plain, |tag| {
                        matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"))
                    });
                    is_merge_key = is_plain && value == "<<";
                    let value = if typed {
                        scalar::resolve(&value).map_err(|cause| (at, cause))?
                    } else {
                        (*value).into()
                    };
                    let span = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                        last_end..last_end
                    } else {
                        span
                    };
                    last_end = span.end;
                    (
                        Node {
                            content: Content::Scalar(value),
                            span,
                            flow: false,
                            is_literal_block: matches!(style, ScalarStyle::Literal { .. }),
                            shared: false,
                        },
                        anchor_id,
                    )
                }
                Event::Alias { anchor_id, .. } => {
                    let target = anchors
                        .get(&anchor_id)
                        .ok_or((at, "an alias refers to a value that contains it".to_owned()))?;
                    last_end = span.end;
                    (self.copy(target, stack.len(), at)?, 0)
                }
                Event::SequenceStart {
                    style, anchor_id, ..
                }
                | Event::MappingStart {
                    style, anchor_id, ..
                } => {
                    if stack.len() >= DEEPEST {
                        return Err(too_deep(at));
                    }
                    let content = if is_list {
                        Content::List(Vec::new())
                    } else {
                        Content::Map(Vec::new())
                    };
                    let node = Node {
                        content,
                        span,
                        flow: style == StructureStyle::Flow,
                        is_literal_block: false,
                        shared: false,
                    };
                    stack.push(Open {
                        node,
                        anchor: anchor_id,
                        key: None,
                        positions: HashMap::new(),
                    });
                    last_end = at;
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let Some(Open {
                        mut node, anchor, ..
                    }) = stack.pop()
                    else {
                        continue;
                    };
                    // A block ends with its last value, before any comments that follow.
                    last_end = if node.flow {
                        (at + 1).min(span.end.max(at))
                    } else {
                        last_end
                    };
                    node.span.end = last_end;
                    (node, anchor)
                }
                _ => continue,
            };
            if anchor != 0 {
                node.shared = true;
                anchors.insert(anchor, self.copy(&node, 0, at)?);
            }
            match stack.last_mut() {
                Some(parent) => self.attach(parent, node, is_merge_key)?,
                None if root.is_none() => root = Some(node),
                None => {
                    return Err((
                        node.span.start,
                        "a second document must follow a line of only ---".to_owned(),
                    ));
                }
            }
        }
        Ok(root.filter(|node| !matches!(node.content, Content::Scalar(Value::Null))))
    }

    fn copy(&mut self, node: &Node, depth: usize, at: usize) -> Result<Node, Fault> {
        let (weight, height) = node.measure();
        let cause = "aliases expand to more than 16 MiB plus 100 times the file's size";
        self.allowance = self
            .allowance
            .checked_sub(weight)
            .ok_or((at, cause.to_owned()))?;
        if depth + height > DEEPEST {
            Err(too_deep(at))
        } else {
            Ok(node.clone())
        }
    }

    fn attach(&mut self, parent: &mut Open, node: Node, is_merge_key: bool) -> Result<(), Fault> {
        let entries = match &mut parent.node.content {
            Content::Map(entries) => entries,
            Content::List(items) => {
                items.push(node);
                return Ok(());
            }
            Content::Scalar(_) => return Ok(()),
        };
        let Some((key, key_span, merges)) = parent.key.take() else {
            let key = match node.content {
                Content::Scalar(Value::String(text)) => text,
                Content::Scalar(value) if !value.is_null() => value.to_string(),
                _ => return Err((node.span.start, "a key must be a string".to_owned())),
            };
            parent.key = Some((key, node.span, is_merge_key));
            return Ok(());
        };
        let added = if merges {
            merged_entries(node, key_span.start)?
        } else {
            vec![Entry {
                key,
                key_span,
                value: node,
            }]
        };
        // As in kubectl the later entry wins, even when it is merged in.
        for entry in added {
            let position = *parent
                .positions
                .entry(entry.key.clone())
                .or_insert(entries.len());
            match entries.get_mut(position) {
                None => entries.push(entry),
                Some(earlier) => {
                    if !merges && !earlier.value.shared {
                        self.repeated_key.get_or_insert((
                            entry.key_span.start,
                            format!("the key {:?} appears twice", entry.key),
                        ));
                    }
                    *earlier = entry;
                }
            }
        }
        Ok(())
    }
}

fn too_deep(at: usize) -> Fault {
    (at, format!("values are nested more than {DEEPEST} deep"))
}

/// In rising precedence: of a list of maps, the first wins.
fn merged_entries(node: Node, at: usize) -> Result<Vec<Entry>, Fault> {
    let maps = if let Content::List(maps) = node.content {
        maps
    } else {
        vec![node]
    };
    let mut merged = Vec::new();
    for map in maps.into_iter().rev() {
        let Content::Map(entries) = map.content else {
            return Err((at, "<< needs a map or a list of maps".to_owned()));
        };
        merged.extend(entries.into_iter().map(|entry| Entry {
            value: Node {
                shared: true,
                ..entry.value
            },
            ..entry
        }));
    }
    Ok(merged)
}
