//! An object of any kind as undecoded JSON, so that only slim records are ever built from it.

use std::borrow::Cow;

use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use serde::{Deserialize, Deserializer};

use crate::expression::Data;
use crate::model::facts::Fact;
use crate::model::json::{FieldError, Text, Verbatim, decode_value, view};
use crate::model::kind::Kind;
use crate::policy::Resource;
use crate::policy::custom::Projection;
use crate::rules::custom::presentation;
use crate::rules::table::{self, CATALOG};

/// An object from the API server, as JSON text with its name, namespace and `resourceVersion`.
#[derive(Clone, Debug)]
pub struct RawObject {
    /// Only what a watch needs.
    meta: ObjectMeta,
    json: Box<str>,
}

impl RawObject {
    /// The whole object, as the API server sent it.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The object's `metadata.name`.
    pub fn name(&self) -> &str {
        self.meta.name.as_deref().unwrap_or_default()
    }

    /// The object's `metadata.namespace`. Empty for a cluster-scoped object.
    pub fn namespace(&self) -> &str {
        self.meta.namespace.as_deref().unwrap_or_default()
    }

    /// The object's `metadata.resourceVersion`.
    pub(super) fn version(&self) -> &str {
        self.meta.resource_version.as_deref().unwrap_or_default()
    }

    /// The record that rules need of this object, if any. An unreadable object is logged and left
    /// out, so that it does not make its whole kind unavailable.
    pub fn fact(&self, kind: &Kind) -> Option<Fact> {
        let namespace = self.namespace();
        table::fact_of(kind, self.json(), namespace).unwrap_or_else(|error| {
            tracing::warn!(%kind, namespace, name = self.name(), %error, "cannot read an object");
            None
        })
    }

    /// The fields of the object that Rules read when they look it up.
    pub fn looked_up(&self, kind: &Kind, projection: &Projection) -> Data<'static> {
        let mut whole = decode_value(self.json()).unwrap_or_default();
        presentation::name_kind(&mut whole, kind);
        Data::copy_of(&whole, &projection.fields)
    }

    /// Parses one of Plimsoll's own objects. Returns the resource that is in force for the object,
    /// and the error if the object is invalid.
    pub fn resource(&self, kind: &Kind) -> (Option<Resource>, Option<FieldError>) {
        match Resource::parse(kind, self.json(), &CATALOG) {
            Ok(resource) => (Some(resource), None),
            Err(error) => {
                let in_force = Resource::of_invalid(kind, self.name(), self.json(), error.clone());
                (in_force, Some(error))
            }
        }
    }
}

view! {
    struct Head<'a> {
        metadata: HeadMetadata<'a> = "metadata",
    }

    struct HeadMetadata<'a> {
        name: Text<'a> = "name",
        namespace: Text<'a> = "namespace",
        version: Text<'a> = "resourceVersion",
    }
}

/// Accepts any JSON, so that no single object can break the list or the watch of its kind.
impl<'a> Deserialize<'a> for RawObject {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Verbatim::deserialize(deserializer)?.get();
        let head: Head = serde_json::from_str(json).unwrap_or_default();
        let owned = |text: &Text| text.non_empty().map(str::to_owned);
        let meta = ObjectMeta {
            name: owned(&head.metadata.name),
            namespace: owned(&head.metadata.namespace),
            resource_version: owned(&head.metadata.version),
            ..Default::default()
        };
        Ok(Self {
            meta,
            json: json.into(),
        })
    }
}

impl serde::Serialize for RawObject {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = decode_value(&self.json).map_err(serde::ser::Error::custom)?;
        value.serialize(serializer)
    }
}

impl kube::Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.kind).into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.group).into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.version).into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.plural).into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
