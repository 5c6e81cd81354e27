//! What a cluster's API discovery says of the resources that Policies and Rules name.

use std::sync::Arc;

use crate::model::json::Path;
use crate::model::kind::Kind;
use crate::model::schema::Definition;

/// One API resource that a cluster serves.
#[derive(Clone, Debug, PartialEq)]
pub struct ServedResource {
    /// Its kind, in the version that the cluster prefers.
    pub kind: Kind,
    pub versions: Vec<String>,
    pub has_status: bool,
    /// Set if the resource has a `scale` subresource.
    pub scale: Option<ScaleSubresource>,
    /// Whether its versions may differ in more than their `apiVersion`.
    pub needs_conversion: bool,
    /// The versions in which the webhook is registered to receive the resource. `*` means any.
    pub sent_versions: Vec<String>,
    /// The schemas from its CRD, if a Rule matches the resource or looks it up.
    pub definition: Option<Arc<Definition>>,
}

/// How a write to a resource's `scale` maps to the object itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleSubresource {
    pub replicas_path: Path,
    /// Whether RBAC lets Plimsoll read the object that is scaled.
    pub is_readable: bool,
}

impl ServedResource {
    /// Whether this is the resource of an API group and a plural.
    pub fn is(&self, group: &str, plural: &str) -> bool {
        self.kind.group() == group && self.kind.plural() == plural
    }

    /// Whether the cluster serves the resource in this version.
    pub fn serves(&self, version: &str) -> bool {
        self.versions.iter().any(|served| served == version)
    }

    /// Whether the webhook can receive the resource in this version.
    pub fn is_sent_as(&self, version: &str) -> bool {
        let mut sent = self.sent_versions.iter();
        self.serves(version) && sent.any(|sent| sent == "*" || sent == version)
    }
}
