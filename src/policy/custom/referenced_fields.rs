//! The fields of a request that the expressions of all Rules read. Only these fields are decoded.

use std::borrow::Cow;

use super::rule::CustomRule;
use crate::expression::{FieldMask, Input};
use crate::model::kind::Kind;

/// The path of each list of containers in a pod, and what a message calls a container in that list.
pub const CONTAINERS: [(&str, &str); 3] = [
    ("spec.initContainers", "init container"),
    ("spec.containers", "container"),
    ("spec.ephemeralContainers", "ephemeral container"),
];

/// The fields of the request, the object and its containers that some Rule reads.
#[derive(Default)]
pub struct ReferencedFields {
    pub request: FieldMask,
    /// For both the new and the old object, since an update is also checked with the old object in
    /// place of the new one.
    object: FieldMask,
    container: FieldMask,
    /// `object` combined with `container` for a Pod. It is computed once, as most requests are
    /// pods.
    pod: FieldMask,
}

impl ReferencedFields {
    /// Collects the fields that these Rules read.
    pub fn of<'a>(rules: impl Iterator<Item = &'a CustomRule>) -> Self {
        let mut seen = FieldMask::default();
        let mut referenced_fields = Self::default();
        for custom in rules {
            custom
                .programs
                .iter()
                .for_each(|it| seen.widen_by(&it.seen()));
            if !custom.constraints.object_selector.0.is_empty() {
                let labels = referenced_fields.object.at(&"metadata.labels".into());
                labels.widen_by(FieldMask::whole());
            }
        }
        referenced_fields
            .object
            .widen_by(seen.field(Input::Object.name()));
        referenced_fields
            .object
            .widen_by(seen.field(Input::OldObject.name()));
        referenced_fields
            .request
            .widen_by(seen.field(Input::Request.name()));
        referenced_fields
            .container
            .widen_by(seen.field(Input::Container.name()));
        // A finding names its container, and an Exception can match its image.
        referenced_fields.container.field("name");
        referenced_fields.container.field("image");
        referenced_fields.pod = referenced_fields.with_containers(&Kind::Pod);
        referenced_fields
    }

    /// The fields that Rules read in an object of this kind, including those in its containers.
    pub fn of_object(&self, kind: &Kind) -> Cow<'_, FieldMask> {
        match kind {
            Kind::Pod => Cow::Borrowed(&self.pod),
            _ if kind.pods().is_some() => Cow::Owned(self.with_containers(kind)),
            _ => Cow::Borrowed(&self.object),
        }
    }

    fn with_containers(&self, kind: &Kind) -> FieldMask {
        let mut object = self.object.clone();
        for (list, _) in CONTAINERS {
            let containers = object.at(&kind.pod_path().join(list));
            containers.items().widen_by(&self.container);
        }
        object
    }
}
