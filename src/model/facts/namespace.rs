//! Namespaces, of which only the metadata that rules read is kept.

use super::store::Facts;
use super::table::Record;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{LAST_APPLIED_ANNOTATION, Object};

/// What is remembered of a Namespace.
#[derive(Clone)]
pub struct Namespace {
    pub labels: Labels,
    /// All annotations except kubectl's last-applied one, which holds a copy of the whole object.
    pub annotations: Labels,
    pub is_terminating: bool,
}

impl Record for Namespace {
    fn is_kept_of(kind: &Kind) -> bool {
        *kind == Kind::Namespace
    }

    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        object.ensure_readable()?;
        let metadata = object.metadata();
        let annotations = metadata.annotations.iter().map(|(key, it)| (key, &**it));
        Ok(Some(Self {
            labels: Labels::of_namespace(&metadata.name, &metadata.labels),
            is_terminating: !metadata.deletion_timestamp.is_empty(),
            annotations: Labels::new(
                annotations.filter(|(key, _)| *key != LAST_APPLIED_ANNOTATION),
            ),
        }))
    }
}

impl Facts {
    /// The team that owns a namespace: the value of its label `label`, if such a label is
    /// configured.
    pub fn team_of(&self, namespace: &str, label: Option<&str>) -> Option<&str> {
        self.namespace(namespace)?.get(label?)
    }

    /// The labels and annotations of a namespace.
    pub fn namespace_record(&self, name: &str) -> Option<&Namespace> {
        self.table(&Kind::Namespace).get("", name)
    }

    /// The labels of a namespace.
    pub fn namespace(&self, name: &str) -> Option<&Labels> {
        self.namespace_record(name).map(|it| &it.labels)
    }
}
