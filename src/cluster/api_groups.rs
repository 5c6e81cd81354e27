//! The API groups of a cluster, as its aggregated discovery lists them.

use kube::Client;
use kube::core::discovery::v2::APIGroupDiscovery;

use super::api::{DISCOVERY_DEADLINE, call};
use super::error::Error;
use crate::model::kind::Kind;

/// The API groups that a cluster serves, with their versions and resources.
#[derive(Default)]
pub struct ApiGroups(Vec<APIGroupDiscovery>);

impl ApiGroups {
    /// Reads the groups from aggregated discovery.
    pub async fn read(client: &Client) -> Result<Self, Error> {
        let action = || "discover the cluster's API groups".to_owned();
        let listed = call(
            action,
            DISCOVERY_DEADLINE,
            client.list_api_groups_aggregated(),
        )
        .await?;
        Ok(Self(listed.items))
    }

    /// The version in which kubectl lists a kind. Any other version may need a conversion webhook.
    pub fn preferred_version(&self, kind: &Kind) -> Option<&str> {
        let mut versions = self.named(kind.group())?.versions.iter();
        let serving = versions.find(|version| {
            let mut resources = version.resources.iter();
            resources.any(|it| it.resource.as_deref() == Some(kind.plural()))
        });
        serving?.version.as_deref()
    }

    /// Each served version and each kind in it, as `apps/v1` and `apps/v1/Deployment`.
    pub fn api_versions(&self) -> Vec<String> {
        let mut names = Vec::new();
        for group in &self.0 {
            let name = group.metadata.as_ref().and_then(|it| it.name.as_deref());
            for served in &group.versions {
                let version = served.version.as_deref().unwrap_or_default();
                let version = format!("{}/{version}", name.unwrap_or_default());
                let kinds = served.resources.iter();
                let kinds = kinds.filter_map(|it| it.response_kind.as_ref()?.kind.as_ref());
                names.extend(kinds.map(|kind| format!("{version}/{kind}")));
                names.push(version);
            }
        }
        names
    }

    /// Whether the server of an aggregated API is down, so that its kinds may not be listed.
    pub fn is_stale(&self, group: &str) -> bool {
        let mut versions = self.named(group).into_iter().flat_map(|it| &it.versions);
        versions.any(|it| it.freshness.as_deref() == Some("Stale"))
    }

    fn named(&self, group: &str) -> Option<&APIGroupDiscovery> {
        self.0.iter().find(|it| {
            let name = it.metadata.as_ref().and_then(|it| it.name.as_deref());
            name == Some(group)
        })
    }
}
