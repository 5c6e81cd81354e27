//! The objects that a Rule's lookup is answered from.

use std::fmt;

use crate::model::kind::Kind;
use crate::model::kind_name::KindName;

/// The objects of one resource, in one namespace or in all, and with one name or with any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LookupSource {
    pub group: String,
    pub plural: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

impl LookupSource {
    /// The name by which API discovery finds the resource.
    pub fn kind_name(&self) -> KindName {
        KindName {
            kind: self.plural.clone(),
            is_plural: true,
            group: Some(self.group.clone()),
        }
    }

    /// The resource as kubectl spells it, such as `ingresses.networking.k8s.io`.
    pub fn resource(&self) -> String {
        match &*self.group {
            "" => self.plural.clone(),
            group => format!("{}.{group}", self.plural),
        }
    }

    /// Whether objects of this kind may belong to the resource.
    pub fn is_of(&self, kind: &Kind) -> bool {
        kind.group() == self.group && kind.possible_plurals().iter().any(|it| *it == self.plural)
    }

    /// Whether an object of the resource is among these. `namespace` is empty if it has none.
    pub fn has(&self, namespace: &str, name: &str) -> bool {
        let is_in_namespace = |own: &String| namespace.is_empty() || own == namespace;
        self.namespace.as_ref().is_none_or(is_in_namespace)
            && self.name.as_ref().is_none_or(|own| own == name)
    }

    /// Whether the objects are Secrets.
    pub fn is_of_secrets(&self) -> bool {
        self.group.is_empty() && self.plural == "secrets"
    }
}

impl fmt::Display for LookupSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.resource())?;
        if let Some(name) = &self.name {
            write!(formatter, " named {name:?}")?;
        }
        match &self.namespace {
            Some(namespace) => write!(formatter, " in namespace {namespace}"),
            None => Ok(()),
        }
    }
}
