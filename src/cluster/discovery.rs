//! Finds out what a cluster calls the kinds that Policies name.

use kube::Client;
use kube::discovery::{self, Discovery};

use super::api::{DISCOVERY_DEADLINE, call};
use super::error::Error;
use crate::model::kind::{Kind, Scope};
use crate::model::kind_name::KindName;
use crate::policy::Config;

/// The kinds that the table lacks and a cluster serves, each with its version, plural and scope.
#[derive(Default)]
pub struct ServedKinds(Vec<Kind>);

impl ServedKinds {
    /// Makes no call if the table has all of these.
    pub async fn among(client: &Client, names: &[&KindName]) -> Result<Self, Error> {
        if names.iter().all(|name| name.built_in().is_some()) {
            return Ok(Self::default());
        }
        let action = || "discover the cluster's kinds".to_owned();
        let discovering = Discovery::new(client.clone()).run_aggregated();
        let discovered = call(action, DISCOVERY_DEADLINE, discovering).await?;

        let mut served = Vec::new();
        let resources = discovered
            .groups()
            .flat_map(|it| it.resources_by_stability());
        for (resource, capabilities) in resources {
            let kind = Kind::new(&resource.group, &resource.version, &resource.kind);
            let can_be_listed = capabilities.supports_operation(discovery::verbs::LIST);
            let kind = kind.refined(|definition| {
                definition.plural = resource.plural.into();
                definition.scope = match capabilities.scope {
                    discovery::Scope::Namespaced => Scope::Namespaced,
                    discovery::Scope::Cluster => Scope::Cluster,
                };
            });
            if can_be_listed && names.iter().any(|name| name.matches(&kind)) {
                served.push(kind);
            }
        }
        served.sort();
        served.dedup();
        Ok(Self(served))
    }

    /// The kinds that a name stands for, with any pod template that a Policy gives them. Empty
    /// until their definition is installed.
    pub fn named(&self, name: &KindName, config: &Config) -> Vec<Kind> {
        if let Some(kind) = name.built_in() {
            return vec![kind.clone()];
        }
        let matching = self.0.iter().filter(|kind| name.matches(kind));
        matching
            .map(|kind| config.define(kind).unwrap_or_else(|| kind.clone()))
            .collect()
    }
}
