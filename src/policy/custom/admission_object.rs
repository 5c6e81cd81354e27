//! The objects from which admission policies are loaded, read from files or a cluster.

use serde_json::Value;

use crate::model::digest::Digest;
use crate::model::kind::{Kind, Scope};
use crate::policy::fields::drop_nulls;

const GROUP: &str = "admissionregistration.k8s.io";
/// The kind of a validating policy. The kind of its bindings has `Binding` after that.
pub const VALIDATING: &str = "ValidatingAdmissionPolicy";
/// The same for a mutating policy.
pub const MUTATING: &str = "MutatingAdmissionPolicy";

/// A policy, a binding, or an object that may be a parameter, as the API server would have it.
#[derive(Clone)]
pub struct AdmissionObject {
    pub kind: Kind,
    pub whole: Value,
}

impl AdmissionObject {
    /// The kind, the name and a digest of the `spec` of a policy or a binding. `None` for a
    /// parameter.
    pub fn digest(&self) -> Option<String> {
        let digest = || Digest::of_json(self.whole["spec"].clone());
        let line = || format!("{} {}", self.title(), digest());
        Self::is_policy_or_binding(&self.kind).then(line)
    }

    /// The object's kind and name, separated by a space.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind, self.metadata("name"))
    }

    /// Whether this is the kind of a policy or of a binding, of either type.
    pub fn is_policy_or_binding(kind: &Kind) -> bool {
        let name = kind.name().strip_suffix("Binding").unwrap_or(kind.name());
        kind.group() == GROUP && [VALIDATING, MUTATING].contains(&name)
    }

    /// The kinds of validating policies and of their bindings, with what is needed to list them.
    pub fn kinds() -> [Kind; 2] {
        [
            (VALIDATING, "validatingadmissionpolicies"),
            (
                "ValidatingAdmissionPolicyBinding",
                "validatingadmissionpolicybindings",
            ),
        ]
        .map(|(name, plural)| {
            Kind::new(GROUP, "v1", name).refined(|definition| {
                definition.plural = plural.into();
                definition.scope = Scope::Cluster;
            })
        })
    }

    /// The `paramKind` of a policy. `None` if it has none, or if the object is not a policy.
    pub fn parameter_kind(&self) -> Option<Kind> {
        let written = &self.whole["spec"]["paramKind"];
        let kind = Kind::of(written["apiVersion"].as_str()?, written["kind"].as_str()?);
        (self.is(VALIDATING) || self.is(MUTATING)).then_some(kind)
    }

    /// Whether the object is of this kind in the group `admissionregistration.k8s.io`.
    pub(super) fn is(&self, kind: &str) -> bool {
        self.kind.name() == kind && self.kind.group() == GROUP
    }

    /// A string field of the object's `metadata`. Empty if the field is missing.
    pub(super) fn metadata(&self, field: &str) -> &str {
        self.whole["metadata"][field].as_str().unwrap_or_default()
    }

    /// A copy of the object's `spec` without null fields, which the API server reads as absent.
    pub(super) fn spec(&self) -> Value {
        let mut spec = self.whole["spec"].clone();
        drop_nulls(&mut spec);
        spec
    }
}
