//! Turns edits into the smallest changes of text, in the style of the surrounding YAML or JSON.

mod members;
mod writer;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use self::members::Members;
use self::writer::{Replacement, Writer};
use crate::manifest::tree::Node;
use crate::model::json::patch::{Edit, Operation};
use crate::model::json::{Path, Segment};

/// One change of a file's text.
pub struct Splice {
    change: Replacement,
    /// When two insertions have the same offset, the more deeply nested one goes first.
    depth: usize,
}

/// The text with every splice made, whatever their order.
pub fn apply<'a>(text: &str, splices: impl Iterator<Item = &'a Splice>) -> String {
    let mut splices: Vec<_> = splices.collect();
    splices.sort_by_key(|splice| (splice.change.range.start, Reverse(splice.depth)));
    let mut result = String::new();
    let mut copied_to = 0;
    for Splice { change, .. } in splices {
        if change.range.start > copied_to {
            result += &text[copied_to..change.range.start];
        }
        result += &change.text;
        copied_to = copied_to.max(change.range.end);
    }
    result + &text[copied_to..]
}

/// Whether an anchor, alias or merge key shares any node on the path with another place.
pub fn crosses_shared(root: &Node, path: &Path) -> bool {
    let mut node = root;
    for segment in path.segments() {
        if node.shared {
            return true;
        }
        let Some((child, _)) = node.child(segment) else {
            return false;
        };
        node = child;
    }
    node.shared
}

fn descend<'a>(root: &'a Node, segments: &[Segment]) -> Option<&'a Node> {
    let mut node = root;
    for segment in segments {
        (node, _) = node.child(segment)?;
    }
    Some(node)
}

/// The splices that make the edits of a `diff` in one document. An edit that cannot be made safely
/// is left out, and the caller notices when it parses the result.
pub fn for_edits(text: &str, root: &Node, edits: &[Edit]) -> Vec<Splice> {
    let writer = Writer::new(text, root);
    let mut by_parent: BTreeMap<&[Segment], Vec<&Edit>> = BTreeMap::new();
    for edit in edits {
        let parent = edit
            .path
            .segments()
            .split_last()
            .map_or(&[][..], |(_, parent)| parent);
        by_parent.entry(parent).or_default().push(edit);
    }
    let mut splices = Vec::new();
    for (path, edits) in by_parent {
        splices.extend(
            in_collection(&writer, root, path, edits)
                .into_iter()
                .flatten(),
        );
    }
    splices
}

/// The splices for the edits of one map or list.
fn in_collection(
    writer: &Writer,
    root: &Node,
    path: &[Segment],
    mut edits: Vec<&Edit>,
) -> Option<Vec<Splice>> {
    let parent = descend(root, path)?;
    let removals = edits.iter().filter(|it| it.operation == Operation::Remove);
    let removed = HashSet::from_iter(removals.filter_map(|it| it.path.segments().last()));
    let members = Members::of(writer, parent, &removed);
    // A block with no members would be null, so the collection is written anew.
    if !removed.is_empty() && members.are_all_removed() {
        let mut value = parent.to_value();
        for &edit in &edits {
            Edit {
                path: edit.path.segments()[path.len()..].into(),
                ..edit.clone()
            }
            .apply(&mut value);
        }
        let (last, above) = path.split_last()?;
        let change = writer.set(descend(root, above)?, last, &value, false)?;
        return Some(vec![Splice {
            change,
            depth: path.len(),
        }]);
    }

    // Of several items that are inserted at one index, the last edit's comes first.
    let inserts = Vec::from_iter(edits.extract_if(.., |it| it.operation == Operation::Insert));
    edits.extend(inserts.into_iter().rev());
    let splice = |(position, edit): (usize, &Edit)| {
        let last = edit.path.segments().last()?;
        let change = match edit.operation {
            Operation::Set => writer.set(parent, last, &edit.value, position > 0)?,
            Operation::Insert => members.insert_before(last, &edit.value)?,
            Operation::Remove => members.remove(last)?,
        };
        // A change to an existing value is one level deeper than an addition to its parent.
        let is_change = edit.operation == Operation::Set && parent.child(last).is_some();
        Some(Splice {
            change,
            depth: path.len() + usize::from(is_change),
        })
    };
    Some(edits.into_iter().enumerate().filter_map(splice).collect())
}
