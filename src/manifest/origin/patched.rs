//! Finds the manifest or the patch that gave a field of a built object its value.

use std::sync::Arc;

use serde_json::Value;

use crate::manifest::place::Locate;
use crate::manifest::source::Location;
use crate::manifest::source_object::SourceObject;
use crate::manifest::tree::{Content, Node};
use crate::model::json::{Path, Segment};

/// A manifest, and the patches that may have changed it, with the last to apply first.
#[derive(Clone, Debug)]
pub struct Patched {
    pub base: SourceObject,
    pub patches: Vec<SourceObject>,
    /// JSON patches, in the same order. Each is a list of operations, and may be meant for another
    /// object.
    pub json_patches: Vec<SourceObject>,
}

/// A strategic merge patch or a JSON patch that is written within an object.
#[derive(Debug)]
pub struct InlinePatch {
    pub root: Arc<Node>,
    pub written: Arc<dyn Locate>,
    /// The kind and the name of its target, where it has them and they are no patterns.
    pub kind: Option<String>,
    pub name: Option<String>,
}

impl Patched {
    /// The origin of an object that no patch file changed.
    pub fn by_nothing(base: SourceObject) -> Self {
        Self {
            base,
            patches: Vec::new(),
            json_patches: Vec::new(),
        }
    }

    /// The file's object that set the field at `path` of `built`, and the field's path in there.
    pub(super) fn trace(&self, built: &Node, path: &Path) -> (&SourceObject, Path) {
        // The base wins if it has the value, since the JSON patch may be for another object.
        let is_in_base = follow(&self.base.root, built, path).has_value;
        let mut json_patches = self.json_patches.iter();
        match json_patches.find_map(|it| Some((it, operation_for(&it.root, built, path)?))) {
            Some(traced) if !is_in_base => traced,
            _ => trace_patched(&self.base, &self.patches, built, path),
        }
    }
}

impl InlinePatch {
    /// The line of this patch that sets the field at `path` of `built`, if it does set that field.
    pub(super) fn locate(&self, built: &Node, path: &Path) -> Option<Location> {
        let kind = built.text_at("kind")?;
        let name = name_of(&built.entry("metadata")?.value)?;
        // A prefix or a suffix may have been added to the name since.
        let is_for_another = self.kind.as_ref().is_some_and(|it| it != kind)
            || self.name.as_ref().is_some_and(|it| !name.contains(it));
        if is_for_another || path.is_root() {
            return None;
        }
        let followed = follow(&self.root, built, path);
        let merged = followed.has_value.then_some(followed.path);
        let field = merged.or_else(|| operation_for(&self.root, built, path))?;
        Some(self.written.locate_line(&field, None))
    }
}

/// How far a path of a built object can be followed in a manifest.
struct Followed {
    path: Path,
    /// Whether the manifest has the field with the very value that was built.
    has_value: bool,
    /// Whether the manifest has a value there that the build replaced.
    is_overridden: bool,
}

fn trace_patched<'a>(
    base: &'a SourceObject,
    patches: &'a [SourceObject],
    built: &Node,
    path: &Path,
) -> (&'a SourceObject, Path) {
    let in_base = follow(&base.root, built, path);
    if path.is_root() {
        return (base, in_base.path);
    }
    let mut best = (base, in_base);
    for patch in patches {
        let followed = follow(&patch.root, built, path);
        if followed.has_value {
            return (patch, followed.path);
        }
        let is_deeper = followed.path.segments().len() > best.1.path.segments().len();
        if is_deeper && !followed.is_overridden {
            best = (patch, followed);
        }
    }
    match best {
        // The field's line shows another value than the finding does, so point at the object.
        (_, followed) if followed.is_overridden => (base, Path::default()),
        (written, followed) => (written, followed.path),
    }
}

/// The path of the last operation that sets this field, or a parent, to what was built.
fn operation_for(patch: &Node, built: &Node, path: &Path) -> Option<Path> {
    let Content::List(operations) = &patch.content else {
        return None;
    };
    let pointer = path.pointer();
    let sets_it = |operation: &Node| {
        let target: Vec<_> = operation.text_at("path")?.split('/').skip(1).collect();
        let mut steps = target.iter().zip(pointer.tokens());
        let is_on_path = steps.all(|(step, own)| *step == own.encoded() || *step == "-");
        let field = built.at(&path.segments().get(..target.len())?.into())?;
        Some(is_on_path && field.to_value() == operation.entry("value")?.value.to_value())
    };
    let index = operations
        .iter()
        .rposition(|operation| sets_it(operation) == Some(true))?;
    Some(Path::default().index(index).key("value"))
}

fn follow(mut written: &Node, mut built: &Node, path: &Path) -> Followed {
    let mut steps = Vec::new();
    for segment in path.segments() {
        let Some((built_child, _)) = built.child(segment) else {
            break;
        };
        let step = match segment {
            Segment::Index(_) => position_of(built_child, written).map(Segment::Index),
            _ => Some(segment.clone()),
        };
        let Some((child, _)) = step.as_ref().and_then(|step| written.child(step)) else {
            break;
        };
        steps.extend(step);
        (written, built) = (child, built_child);
    }
    let is_whole = steps.len() == path.segments().len();
    let has_value = is_whole && can_become(&written.to_value(), &built.to_value());
    Followed {
        path: steps[..].into(),
        has_value,
        is_overridden: is_whole && !has_value && matches!(built.content, Content::Scalar(_)),
    }
}

/// Whether a written value is the built one, or holds a variable that Flux may have replaced.
fn can_become(written: &Value, built: &Value) -> bool {
    written == built || written.as_str().is_some_and(|text| text.contains("${"))
}

/// The index of a built `item` in a manifest's `list`. A merge reorders lists, so the item is
/// matched by its name, or else by its value.
fn position_of(item: &Node, list: &Node) -> Option<usize> {
    let Content::List(items) = &list.content else {
        return None;
    };
    let identity = |node: &Node| name_of(node).map_or_else(|| node.to_value(), Value::from);
    let wanted = identity(item);
    let same = items.iter().position(|other| identity(other) == wanted);
    same.or_else(|| (items.iter()).position(|other| can_become(&identity(other), &wanted)))
}

fn name_of(node: &Node) -> Option<&str> {
    node.text_at("name")
}
