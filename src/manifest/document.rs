//! One Kubernetes object in a file.

use std::sync::Arc;

use serde_json::Value;

use super::caveats::Caveats;
use super::origin::BuildOrigin;
use super::place::Locate;
use super::source::{InputError, Location, Source};
use super::source_object::SourceObject;
use super::template::has_action;
use super::tree::{Content, Fault, Node, Scalar};
use crate::model::findings::Violation;
use crate::model::json::{FieldError, Path, decode_value};
use crate::model::kind::{Kind, OWN_GROUP, Scope};
use crate::model::words::{nearest, unknown};

/// One Kubernetes object that was read from a file, as JSON and as a tree with source positions.
#[derive(Clone, Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub root: Arc<Node>,
    pub json: String,
    /// The `apiVersion` as written, which may be older than the version that `kind` has.
    pub api_version: String,
    pub kind: Kind,
    /// Set if the object was built. Its locations are then traced to the files that it was built
    /// from.
    pub origin: Option<BuildOrigin>,
    /// The address of the Terraform resource that manages the object.
    pub address: Option<String>,
    pub caveats: Caveats,
    /// For a manifest that is fixed, the namespace into which a build puts it.
    pub deployed_to: Option<String>,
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
    /// `implied` is the `apiVersion` and `kind` that a typed list, such as a PodList, gives its
    /// items.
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
            None if let Some(items) = root.entry("items")
                && matches!(items.value.content, Content::List(_)) =>
            {
                let cause = format!(
                    "kubectl would send what is under items, in place of this {}; remove the \
                     field, or write kind: List",
                    name.kind
                );
                self.refuse(items.key_span.start, &cause);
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
                Content::Scalar(Scalar::Null) => {}
                _ => self.refuse(root.span.start, "items must be a list"),
            }
        }
    }

    fn add(&mut self, root: Node, name: TypeName) {
        let repeated_key = self
            .repeated_key
            .filter(|fault| root.span.contains(&fault.at));
        let document = Document {
            source: self.source.clone(),
            json: name.json_of(&root),
            root: Arc::new(root),
            origin: None,
            address: None,
            deployed_to: None,
            caveats: Caveats::default(),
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
    /// The object as JSON. An item of a typed list is given the `apiVersion` and `kind` that it
    /// lacks.
    fn json_of(&self, root: &Node) -> String {
        if Self::of(root, None).is_ok() {
            // Its keys are strings, so this cannot fail.
            return serde_json::to_string(root).unwrap_or_default();
        }
        let mut value = root.to_value();
        value["apiVersion"] = self.api_version.as_str().into();
        value["kind"] = self.kind.as_str().into();
        value.to_string()
    }

    /// Reads a node's `apiVersion` and `kind`. The error says what the node lacks.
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
    InputError::at(Location::at(source, at), cause)
}

impl Document {
    /// Reports a typo in `apiVersion` or `kind`. Such an object would otherwise pass unchecked,
    /// though no cluster accepts it.
    fn mistyped(&self) -> Option<FieldError> {
        let group = self.kind.group();
        let is_operators = group.contains('.') && group != OWN_GROUP;
        // A template that was never rendered gets a message of its own.
        if self.kind.is_built_in() || is_operators || has_action(&self.api_version) {
            return None;
        }
        let name = self.kind.name();
        if let Some(kind) = Kind::named(name) {
            let cause = format!(
                "the kind {kind} is in {}, not in {}",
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
        let is_typo = is_near || group == OWN_GROUP;
        is_typo.then(|| FieldError::new("kind", unknown("kind", name, siblings)))
    }

    /// Whether the object is a workload that lacks its selector or containers, as a patch does.
    pub fn is_partial(&self) -> bool {
        if self.kind.pods().is_none() {
            return false;
        }
        let lacks = |path: Path| {
            let node = self.root.at(&path);
            node.is_none_or(|node| matches!(node.content, Content::Scalar(Scalar::Null)))
        };
        let needs_selector = self.api_version == "apps/v1";
        let has_own_template = lacks("spec.workloadRef".into());
        has_own_template && lacks(self.kind.pod_path().join("spec.containers"))
            || needs_selector && lacks("spec.selector".into())
    }

    /// Removes an annotation from `json`, and returns its value. The tree in `root` keeps it.
    pub fn take_annotation(&mut self, key: &'static str) -> Option<String> {
        let annotations = self.root.at(&"metadata.annotations".into())?;
        let text = annotations.text_at(key)?.to_owned();
        let mut value = decode_value(&self.json).ok()?;
        let metadata = value.get_mut("metadata")?.as_object_mut()?;
        let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
        annotations.shift_remove(key);
        if annotations.is_empty() {
            metadata.shift_remove("annotations");
        }
        self.json = value.to_string();
        Some(text)
    }

    /// Fails if the object repeats a key. kubectl lets the last value win, but in Plimsoll's
    /// configuration that would silently lose a setting.
    pub fn refuse_repeated_key(&self) -> Result<(), InputError> {
        match &self.repeated_key {
            Some(fault) => Err(error_at(&self.source, fault.at, &fault.cause)),
            None => Ok(()),
        }
    }

    /// The object as a JSON value.
    pub fn to_value(&self) -> Value {
        decode_value(&self.json).unwrap_or_default()
    }

    /// A field of `metadata`, if it is a text that is not empty.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.root.entry("metadata")?.value.text_at(key)
    }

    /// The items of an annotation that lists them with commas. Empty if the object lacks it.
    pub fn annotation_items(&self, key: &str) -> Vec<&str> {
        let annotations = self.root.at(&"metadata.annotations".into());
        let text = annotations.and_then(|it| it.text_at(key));
        text.iter()
            .flat_map(|it| it.split(','))
            .map(str::trim)
            .collect()
    }

    /// The object's `metadata.name`. Empty if it has only a `generateName`.
    pub fn name(&self) -> &str {
        self.metadata("name").unwrap_or_default()
    }

    /// The object's name for messages: `metadata.name`, or else `generateName`.
    pub fn display_name(&self) -> &str {
        self.metadata("name")
            .or(self.metadata("generateName"))
            .unwrap_or_default()
    }

    /// The object's namespace. `kind` is the object's kind, with whatever Policies declare about
    /// it. `default` is for a namespaced object that names no namespace.
    pub fn namespace<'a>(&'a self, kind: &Kind, default: &'a str) -> &'a str {
        let written = self.deployed_to.as_deref().or(self.metadata("namespace"));
        match kind.scope() {
            Scope::Namespaced => written.unwrap_or(default),
            Scope::Cluster => "",
            Scope::Unknown => written.unwrap_or_default(),
        }
    }

    /// The object's tree, with the text that it was parsed from.
    pub fn written(&self) -> SourceObject {
        SourceObject {
            source: self.source.clone(),
            root: self.root.clone(),
        }
    }

    /// The location of a field or, if the field is missing, of its nearest parent.
    pub fn locate(&self, path: &Path) -> Location {
        self.locate_line(path, None)
    }

    /// The location of a violation. If it is about one line of a literal block, the location is
    /// that line.
    pub fn locate_violation(&self, violation: &Violation) -> Location {
        self.locate_line(&violation.path, violation.line_in_value)
    }

    /// Turns an error at one of the object's fields into an error at a place in a file.
    pub fn error(&self, error: FieldError) -> InputError {
        InputError {
            excerpt: error.excerpt.clone(),
            ..InputError::at(self.locate(&error.path), error)
        }
    }
}

impl Locate for Document {
    fn locate_line(&self, path: &Path, line: Option<usize>) -> Location {
        match &self.origin {
            Some(origin) => origin.trace(&self.written(), path, line),
            None => self.written().locate_line(path, line),
        }
    }
}
