//! HorizontalPodAutoscalers.

use super::store::Facts;
use super::table::{Record, Table, Tag, tag};
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::{AutoscalerObject, Object};

/// How low an autoscaler may take its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    /// A workload, or an operator's resource that owns one.
    pub target_kind: Box<str>,
    pub target_name: Box<str>,
    pub floor: u32,
}

impl Autoscaler {
    pub fn scales(&self, kind: &str, name: &str) -> bool {
        &*self.target_kind == kind && &*self.target_name == name
    }
}

impl Record for Autoscaler {
    fn is_kept_of(kind: &Kind) -> bool {
        *kind == Kind::HorizontalPodAutoscaler
    }

    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        object.ensure_readable()?;
        let spec = object.decode::<AutoscalerObject>()?.spec;
        Ok(Some(Self {
            target_kind: (*spec.target.kind).into(),
            target_name: (*spec.target.name).into(),
            // A workload scaled to zero blocks nothing, so what matters is the lowest count above.
            floor: spec.min_replicas.unwrap_or(1).max(1),
        }))
    }

    fn tags(&self, namespace: &str) -> Vec<Tag> {
        vec![tag(namespace, &self.target_kind, &self.target_name)]
    }
}

impl Facts {
    pub fn autoscalers(&self) -> &Table<Autoscaler> {
        self.table(&Kind::HorizontalPodAutoscaler)
    }
}
