//! Plimsoll's own objects, as a cluster stores them.

use serde_json::Value;

use super::raw_object::RawObject;
use crate::load;
use crate::model::json::{FieldError, decode_value};
use crate::model::kind::Kind;
use crate::policy::{Config, Resource};
use crate::rules::requirements::WebhookRequirements;

/// One Policy, Rule, Exception or PodSecurityPolicy that is stored in the cluster.
pub(super) struct Stored {
    /// The resource that is in force for the object. See `Resource::of_invalid` for invalid
    /// objects.
    pub resource: Option<Resource>,
    pub is_rule: bool,
    pub error: Option<FieldError>,
    /// What the object would require of the webhook if it were the only Policy or Rule.
    pub requirements: WebhookRequirements,
    pub uid: Value,
    pub generation: Value,
    /// The object's Ready condition, as the cluster has it.
    pub condition: Value,
}

impl Stored {
    /// Parses an object, and logs its error or warning if it has one.
    pub fn read(kind: &Kind, object: &RawObject) -> Self {
        let (resource, error) = object.resource(kind);
        if let Some(error) = &error {
            tracing::error!(%kind, name = object.name(), %error, "a stored resource is invalid");
        } else if let Some(warning) = resource.as_ref().and_then(Resource::warning) {
            tracing::warn!("{warning}");
        }
        for warning in resource.iter().flat_map(load::type_warnings) {
            tracing::warn!("{warning}");
        }
        let whole = decode_value(object.json()).unwrap_or_default();
        let requirements = match &resource {
            Some(own @ (Resource::Policy(_) | Resource::Rule(_))) => {
                WebhookRequirements::of(&Config::new([own]))
            }
            _ => WebhookRequirements::default(),
        };
        Self {
            resource,
            is_rule: *kind == Kind::Rule,
            requirements,
            error,
            uid: whole["metadata"]["uid"].clone(),
            generation: whole["metadata"]["generation"].clone(),
            condition: whole["status"]["conditions"][0].clone(),
        }
    }
}
