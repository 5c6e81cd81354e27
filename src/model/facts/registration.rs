//! What the API server sends to the webhook, beyond the chart's fixed entries.

use crate::model::kind::Kind;
use crate::model::kind_name::KindName;

/// How the entries that carry further kinds get their rules.
#[derive(Clone, Debug, PartialEq)]
pub enum Registration {
    /// Plimsoll fills them in.
    Filled { allows_secrets: bool },
    /// The chart's values list these.
    Listed(Vec<SentResource>),
    /// Nothing can be added, for this reason.
    Stuck(String),
}

/// A resource that an entry has a rule for.
#[derive(Clone, Debug, PartialEq)]
pub struct SentResource {
    pub group: String,
    /// Its plural, and after a slash any subresource.
    pub resource: String,
}

impl SentResource {
    /// `subresource` is empty for the object itself.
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
