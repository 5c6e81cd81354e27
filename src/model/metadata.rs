//! Object metadata and ownership.

use std::fmt;

use super::kind::Kind;
use super::view::{List, Map, Text, view};

/// Lists the rules that changed an object.
pub const PATCHED_ANNOTATION: &str = "plimsoll.dev/patched";

view! {
    pub struct Metadata<'a> {
        name: Text<'a> = "name",
        generate_name: Text<'a> = "generateName",
        namespace: Text<'a> = "namespace",
        labels: Map<'a> = "labels",
        annotations: Map<'a> = "annotations",
        owners: List<OwnerReference<'a>> = "ownerReferences",
        deletion_timestamp: Text<'a> = "deletionTimestamp",
    }

    pub struct OwnerReference<'a> {
        api_version: Text<'a> = "apiVersion",
        kind: Text<'a> = "kind",
        name: Text<'a> = "name",
        controller: bool = "controller",
    }

    /// Any object, seen only by its metadata.
    pub struct AnyObject<'a> {
        api_version: Text<'a> = "apiVersion",
        metadata: Metadata<'a> = "metadata",
    }
}

impl Metadata<'_> {
    /// The name, or its prefix while the API server has yet to generate it.
    pub fn display_name(&self) -> &str {
        self.name.non_empty().unwrap_or(&self.generate_name)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(|value| &**value)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(|value| &**value)
    }

    pub fn controller(&self) -> Option<Owner> {
        let reference = self.owners.iter().find(|owner| owner.controller)?;
        let known = Kind::of(&reference.api_version, &reference.kind);
        Some(Owner {
            known,
            kind: (*reference.kind).into(),
            name: (*reference.name).into(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    /// Set for Kubernetes' own kinds, and not for an operator's kind of the same name.
    pub known: Option<Kind>,
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl Owner {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            known: Some(kind),
            kind: kind.name().into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}
