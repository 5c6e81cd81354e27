//! One Kubernetes object in a file.

use std::sync::Arc;

use serde_json::Value;

use super::source::{InputError, Location, Source};
use super::tree::{Content, Fault, Node};
use crate::model::findings::Violation;
use crate::model::json::{FieldError, Path};
use crate::model::kind::{Kind, OWN_GROUP, Scope};
use crate::model::words::{nearest, unknown};

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub root: Node,
    pub json: String,
    /// As written, which may be an older one than its kind's.
    pub api_version: String,
    pub kind: Kind,
    repeated_key: Option<Fault>,
}

/// The objects that one YAML document holds, which for a list are its items.
pub(super) fn unpack(
    source: &Arc<Source>,
    root: Node,
    repeated_key: Option<&Fault>,
) -> Vec<Result<Document, InputError>> {
    let mut unpacker = Unpacker {
        source,
        repeated_key,
        unpacked: Vec::new(),
    };
    unpacker.unpack(root, None);
    unpacker.unpacked
}

struct Unpacker<'a> {
    source: &'a Arc<Source>,
    repeated_key: Option<&'a Fault>,
    unpacked: Vec<Result<Document, InputError>>,
}

/// An object's `apiVersion` and `kind`.
struct TypeName {
    api_version: String,
    kind: String,
}

impl Unpacker<'_> {
    /// `implied` is what a typed list gives its items.
    fn unpack(&mut self, root: Node, implied: Option<&TypeName>) {
        let name = match TypeName::of(&root, implied) {
            Ok(name) => name,
            Err(lack) => {
                return self.refuse(
                    root.span.start,
                    &format!("not a Kubernetes object: it {lack}"),
                );
            }
        };
        match name.kind.strip_suffix("List") {
            Some(item_kind) if root.entry("items").is_some() => {
                let of_items = TypeName {
                    kind: item_kind.to_owned(),
                    ..name
                };
                self.unpack_list(root, (!of_items.kind.is_empty()).then_some(&of_items));
            }
            _ => self.add(root, name),
        }
    }

    fn unpack_list(&mut self, root: Node, implied: Option<&TypeName>) {
        let Content::Map(entries) = root.content else {
            return;
        };
        for entry in entries.into_iter().filter(|entry| entry.key == "items") {
            match entry.value.content {
                Content::List(items) => {
                    for item in items {
                        self.unpack(item, implied);
                    }
                }
                Content::Scalar(Value::Null) => {}
                _ => self.refuse(root.span.start, "items must be a list"),
            }
        }
    }

    fn add(&mut self, root: Node, name: TypeName) {
        let mut value = root.to_value();
        value["apiVersion"] = name.api_version.as_str().into();
        value["kind"] = name.kind.as_str().into();
        let repeated_key = self
            .repeated_key
            .filter(|fault| root.span.contains(&fault.at));
        let document = Document {
            source: self.source.clone(),
            json: value.to_string(),
            root,
            kind: Kind::of(&name.api_version, &name.kind),
            api_version: name.api_version,
            repeated_key: repeated_key.cloned(),
        };
        self.unpacked.push(match document.mistyped() {
            Some(error) => Err(document.error(error)),
            None => Ok(document),
        });
    }

    fn refuse(&mut self, at: usize, cause: &str) {
        self.unpacked.push(Err(error_at(self.source, at, cause)));
    }
}

impl TypeName {
    /// Fails with what the node lacks.
    fn of(node: &Node, implied: Option<&TypeName>) -> Result<Self, &'static str> {
        let api_version = node
            .text_at("apiVersion")
            .or(implied.map(|name| &*name.api_version));
        let kind = node.text_at("kind").or(implied.map(|name| &*name.kind));
        match (api_version, kind) {
            _ if !matches!(node.content, Content::Map(_)) => Err("is not a map"),
            (None, _) => Err("has no apiVersion"),
            (_, None) => Err("has no kind"),
            (Some(api_version), Some(kind)) => Ok(Self {
                api_version: api_version.to_owned(),
                kind: kind.to_owned(),
            }),
        }
    }
}

fn error_at(source: &Arc<Source>, at: usize, cause: &str) -> InputError {
    let location = Location {
        source: source.clone(),
        span: at..at,
    };
    InputError::at(location, cause)
}

impl Document {
    /// A slip in the version or kind would let the object pass unjudged, though no cluster accepts
    /// it.
    fn mistyped(&self) -> Option<FieldError> {
        let group = self.kind.group();
        let is_operators = group.contains('.') && group != OWN_GROUP;
        if self.kind.is_built_in() || is_operators {
            return None;
        }
        let name = self.kind.name();
        if let Some(kind) = Kind::named(name) {
            let cause = format!(
                "a {kind} is {}, not {}",
                kind.api_version(),
                self.api_version
            );
            return Some(FieldError::new("apiVersion", cause));
        }
        let siblings = Kind::BUILT_IN
            .iter()
            .filter(|kind| kind.group() == group)
            .map(Kind::name);
        let is_near = nearest(name, siblings.clone()).is_some_and(|(_, distance)| distance <= 1);
        let is_slip = is_near || group == OWN_GROUP;
        is_slip.then(|| FieldError::new("kind", unknown("kind", name, siblings)))
    }

    /// kubectl lets the last of a repeated key win, but in configuration that loses a setting.
    pub fn refuse_repeated_key(&self) -> Result<(), InputError> {
        match &self.repeated_key {
            Some(fault) => Err(error_at(&self.source, fault.at, &fault.cause)),
            None => Ok(()),
        }
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        self.root.entry("metadata")?.value.text_at(key)
    }

    /// Empty when it has only a `generateName`.
    pub fn name(&self) -> &str {
        self.metadata("name").unwrap_or_default()
    }

    pub fn display_name(&self) -> &str {
        self.metadata("name")
            .or(self.metadata("generateName"))
            .unwrap_or_default()
    }

    /// `default` is for an object that needs one and names none.
    pub fn namespace<'a>(&'a self, default: &'a str) -> &'a str {
        let written = self.metadata("namespace");
        match self.kind.scope() {
            Scope::Namespaced => written.unwrap_or(default),
            Scope::Cluster => "",
            Scope::Unknown => written.unwrap_or_default(),
        }
    }

    /// The field, or where it is missing, the nearest of its parents.
    pub fn locate(&self, path: &Path) -> Location {
        let mut node = &self.root;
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

    /// Like `locate`, and for a line of a literal block, that line.
    pub fn locate_violation(&self, violation: &Violation) -> Location {
        let field = self.locate(&violation.path);
        match violation.line_in_value {
            Some(line) if self.is_own_literal_block(&violation.path) => {
                self.line_below(&field, line).unwrap_or(field)
            }
            _ => field,
        }
    }

    /// Whether the value's lines are the file's lines, written at this very place.
    fn is_own_literal_block(&self, path: &Path) -> bool {
        let value = path
            .segments()
            .iter()
            .try_fold(&self.root, |node, segment| Some(node.child(segment)?.0));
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

    pub fn error(&self, error: FieldError) -> InputError {
        InputError::at(self.locate(&error.path), error)
    }
}
