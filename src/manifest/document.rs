//! One Kubernetes object in a file.

use std::sync::Arc;

use super::source::{InputError, Location, Source};
use super::tree::{Content, Fault, Node};
use crate::model::kind::{Kind, OWN_GROUP, group_of};
use crate::model::path::Path;
use crate::model::view::FieldError;
use crate::model::violation::Violation;
use crate::model::words::{nearest, unknown};

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub root: Node,
    pub json: String,
    pub api_version: String,
    pub kind_name: String,
    /// `None` for a kind that Plimsoll neither judges nor reads.
    pub kind: Option<Kind>,
    pub repeated_key: Option<Fault>,
}

impl Document {
    /// Unpacks lists. `implied` is the version and kind that a typed list gives its items.
    pub(super) fn unpack(
        source: &Arc<Source>,
        root: Node,
        implied: Option<(&str, &str)>,
        repeated_key: Option<&Fault>,
        into: &mut Vec<Result<Document, InputError>>,
    ) {
        let fault = |cause: String| {
            InputError::at(
                Location {
                    source: source.clone(),
                    span: root.span.start..root.span.start,
                },
                cause,
            )
        };
        let api_version = root
            .text_at("apiVersion")
            .or(implied.map(|(version, _)| version));
        let (Some(api_version), Some(kind_name)) = (
            api_version,
            root.text_at("kind").or(implied.map(|(_, kind)| kind)),
        ) else {
            let lack = if api_version.is_some() {
                "has no kind"
            } else {
                "has no apiVersion"
            };
            let lack = if matches!(root.content, Content::Map(_)) {
                lack
            } else {
                "is not a map"
            };
            return into.push(Err(fault(format!("not a Kubernetes object: it {lack}"))));
        };
        let (api_version, kind_name) = (api_version.to_owned(), kind_name.to_owned());
        if let Some(item_kind) = kind_name
            .strip_suffix("List")
            .filter(|_| root.entry("items").is_some())
        {
            let implied = (!item_kind.is_empty()).then_some((&*api_version, item_kind));
            let not_a_list = fault("items must be a list".to_owned());
            let Content::Map(entries) = root.content else {
                return;
            };
            for list in entries
                .into_iter()
                .filter(|entry| entry.key == "items")
                .map(|entry| entry.value)
            {
                match list.content {
                    Content::List(items) => items
                        .into_iter()
                        .for_each(|item| Self::unpack(source, item, implied, repeated_key, into)),
                    Content::Scalar(serde_json::Value::Null) => {}
                    _ => into.push(Err(not_a_list.clone())),
                }
            }
            return;
        }
        let mut value = root.to_value();
        value["apiVersion"] = api_version.clone().into();
        value["kind"] = kind_name.clone().into();
        let repeated_key = repeated_key
            .filter(|(at, _)| root.span.contains(at))
            .cloned();
        let kind = Kind::of(&api_version, &kind_name);
        let document = Self {
            source: source.clone(),
            json: value.to_string(),
            root,
            api_version,
            kind_name,
            kind,
            repeated_key,
        };
        into.push(match document.mistyped() {
            Some(error) => Err(document.error(error)),
            None => Ok(document),
        });
    }

    /// A slip in the version or kind would let the object pass unjudged, though no cluster accepts it.
    fn mistyped(&self) -> Option<FieldError> {
        let group = group_of(&self.api_version);
        if self.kind.is_some() || group.contains('.') && group != OWN_GROUP {
            return None;
        }
        if let Some(kind) = Kind::named(&self.kind_name) {
            return Some(FieldError::new(
                "apiVersion",
                format!(
                    "a {kind} is {}, not {}",
                    kind.api_version(),
                    self.api_version
                ),
            ));
        }
        let siblings = || {
            Kind::ALL
                .iter()
                .filter(|kind| kind.group() == group)
                .map(|kind| kind.name())
        };
        let is_slip = group == OWN_GROUP
            || nearest(&self.kind_name, siblings()).is_some_and(|(_, distance)| distance <= 1);
        is_slip.then(|| FieldError::new("kind", unknown("kind", &self.kind_name, siblings())))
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

    /// Empty for a cluster-scoped kind. Of other kinds' scope nothing is known, so they keep what they wrote.
    pub fn namespace<'a>(&'a self, default: &'a str) -> &'a str {
        match self.kind {
            Some(kind) if kind.is_namespaced() => self.metadata("namespace").unwrap_or(default),
            Some(_) => "",
            None => self.metadata("namespace").unwrap_or_default(),
        }
    }

    /// The field, or where it is missing, the nearest of its parents.
    pub fn locate(&self, path: &Path) -> Location {
        let (mut node, mut span) = (&self.root, self.root.span.start..self.root.span.start);
        for segment in path.segments() {
            let Some((child, key)) = node.child(segment) else {
                break;
            };
            let is_inline =
                (child.flow || matches!(child.content, Content::Scalar(_))) && !child.shared;
            span = match key {
                Some(key) if is_inline => key.start..child.span.end.max(key.end),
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
        let (text, location) = (&self.source.text, self.locate(&violation.path));
        let value = violation
            .path
            .segments()
            .iter()
            .try_fold(&self.root, |node, segment| Some(node.child(segment)?.0));
        let is_literal = value.is_some_and(|value| value.is_literal_block);
        let Some(line) = violation
            .line_in_value
            .filter(|_| is_literal && !value.is_some_and(|value| value.shared))
        else {
            return location;
        };
        let Some((newline, _)) = text[location.span.start..]
            .match_indices('\n')
            .nth(line - 1)
        else {
            return location;
        };
        let line = self.source.line_around(location.span.start + newline + 1);
        Location {
            span: line.end - text[line.clone()].trim_start().len()..line.end,
            ..location
        }
    }

    pub fn error(&self, error: FieldError) -> InputError {
        InputError::at(self.locate(&error.path), error)
    }
}
