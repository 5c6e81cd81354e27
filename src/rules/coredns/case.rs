//! What the `coredns` rules read.

use serde_json::Value;

use super::config_map::ConfigMap;
use super::server::Server;
use crate::model::findings::Report;
use crate::model::json::FieldError;
use crate::model::kind::Kind;
use crate::model::views::Object;
use crate::policy::Scope;
use crate::rules::check;

pub type Check = check::Check<fn(&Case, &mut Report)>;

/// One of the three objects that make up CoreDNS.
pub enum Case<'a> {
    ConfigMap(ConfigMap<'a>),
    Server(Box<Server<'a>>),
    /// Any Service of the namespace: telling CoreDNS's from the others is a rule's work.
    Service(Value, &'a Scope<'a>),
}

impl<'a> Case<'a> {
    /// `None` for an object that has nothing to do with CoreDNS.
    pub fn of(
        object: &'a Object<'a>,
        old: Option<&Object>,
        scope: &'a Scope<'a>,
    ) -> Result<Option<Self>, FieldError> {
        Ok(match object.kind() {
            Kind::ConfigMap => ConfigMap::of(object, scope)?.map(Case::ConfigMap),
            Kind::Deployment => Server::of(object, old, scope)?
                .map(Box::new)
                .map(Case::Server),
            Kind::Service => Some(Case::Service(object.decode()?, scope)),
            _ => None,
        })
    }
}
