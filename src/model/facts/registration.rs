//! Which other resources the API server sends to Plimsoll, beyond those in the chart's fixed
//! webhooks.

use crate::model::kind::Kind;
use crate::model::kind_name::KindName;

/// The registration of both webhook configurations.
#[derive(Clone, Debug, PartialEq)]
pub struct Registrations {
    pub validating: Registration,
    pub mutating: Registration,
    /// Whether the chart has `webhook.mutatePods`.
    pub are_pods_patched: bool,
}

impl Registrations {
    /// The registration if no rules can be added to either configuration.
    pub fn unwritable(cause: String) -> Self {
        Self {
            validating: Registration::Unwritable(cause.clone()),
            mutating: Registration::Unwritable(cause),
            are_pods_patched: true,
        }
    }
}

/// How the webhooks that receive the other resources get their `rules`.
#[derive(Clone, Debug, PartialEq)]
pub enum Registration {
    /// Plimsoll writes the rules itself.
    Managed { allows_secrets: bool },
    /// The rules are fixed by the chart's values, and cover these resources.
    Static(Vec<SentResource>),
    /// No rules can be added. The text gives the reason.
    Unwritable(String),
}

/// A resource that one of a webhook's `rules` matches.
#[derive(Clone, Debug, PartialEq)]
pub struct SentResource {
    pub group: String,
    /// The plural, followed by a slash and the subresource if there is one.
    pub resource: String,
    pub operations: Vec<String>,
    pub versions: Vec<String>,
    /// Whether the rule is in a webhook that follows the chart's `failurePolicy`.
    pub fails_closed: bool,
    /// Whether the rule is in the webhook that receives only changes to a pod's tolerations.
    pub is_for_tolerations: bool,
}

impl SentResource {
    /// Whether the rule matches an operation, such as `CREATE`.
    pub fn has_operation(&self, operation: &str) -> bool {
        (self.operations.iter()).any(|own| own == "*" || own == operation)
    }

    /// Whether the rule matches one of the `accepted` versions. An empty list, or `*`, accepts any
    /// version.
    pub fn has_version_among(&self, accepted: &[String]) -> bool {
        let is_accepted = |own: &String| own == "*" || accepted.contains(own);
        accepted.is_empty() || accepted == ["*"] || self.versions.iter().any(is_accepted)
    }

    /// Whether the rule is for this kind and subresource. `subresource` is empty for the object
    /// itself.
    pub fn is_of(&self, name: &KindName, subresource: &str) -> bool {
        let (plural, own_subresource) = self
            .resource
            .split_once('/')
            .unwrap_or((&self.resource, ""));
        let is_its_plural = match name.built_in() {
            Some(kind) => kind.plural() == plural,
            None if name.is_plural => name.kind == plural,
            None => Kind::new("", "", &name.kind)
                .possible_plurals()
                .contains(&plural.into()),
        };
        is_its_plural && own_subresource == subresource && name.may_be_in(&self.group)
    }
}
