//! Finds out how a cluster serves the kinds that Policies and Rules name.

use kube::Client;
use kube::api::ListParams;
use kube::discovery::{self, ApiCapabilities, ApiGroup, ApiResource, Discovery};
use serde_json::Value;

use super::api::{DISCOVERY_DEADLINE, api, call};
use super::error::Error;
use super::fetch;
use crate::model::apis;
use crate::model::facts::{Crd, LookupSource, Record, ScaleSubresource, ServedResource};
use crate::model::json::{Path, decode_value};
use crate::model::kind::{Kind, Scope};
use crate::model::kind_name::KindName;
use crate::model::views::Object;
use crate::policy::Config;
use crate::rules::requirements::WebhookRequirements;

/// The served resources that match some kind names, and the other resources of their API groups.
#[derive(Clone, Default, PartialEq)]
pub struct ServedKinds(pub Vec<ServedResource>);

impl ServedKinds {
    /// Discovers the resources for these names. Makes no call if there are no names.
    pub async fn among(client: &Client, names: &[KindName]) -> Result<Self, Error> {
        if names.is_empty() {
            return Ok(Self::default());
        }
        let action = || "discover the cluster's kinds".to_owned();
        let discovering = Discovery::new(client.clone()).run_aggregated();
        let discovered = call(action, DISCOVERY_DEADLINE, discovering).await?;

        let is_near = |kind: &Kind| {
            let is_in_group = |name: &KindName| name.group.as_deref() == Some(kind.group());
            names
                .iter()
                .any(|name| name.matches(kind) || is_in_group(name))
        };
        let mut served = Vec::from_iter(discovered.groups().flat_map(resources_of));
        served.retain(|resource| is_near(&resource.kind));
        served.sort_by(|left, right| left.kind.cmp(&right.kind));
        served.dedup_by(|left, right| left.kind == right.kind);
        Ok(Self(served))
    }

    /// The kinds that a name matches, with any pod template that a Policy gives them. Empty until
    /// their CRD is installed.
    pub fn named(&self, name: &KindName, config: &Config) -> Vec<Kind> {
        if let Some(kind) = name.built_in() {
            return vec![kind.clone()];
        }
        let kinds = self.0.iter().map(|resource| &resource.kind);
        let matching = kinds.filter(|kind| name.matches(kind));
        matching
            .map(|kind| config.define(kind).unwrap_or_else(|| kind.clone()))
            .collect()
    }

    /// The discovered resource of a kind.
    pub fn get(&self, kind: &Kind) -> Option<&ServedResource> {
        self.0.iter().find(|resource| resource.kind == *kind)
    }

    /// The kind of a lookup's objects, or the message that the cluster serves none.
    pub fn of_source(&self, source: &LookupSource) -> Result<&Kind, String> {
        let found = self
            .0
            .iter()
            .find(|it| it.is(&source.group, &source.plural));
        let absent = || format!("the cluster serves no resource {}", source.resource());
        found.map(|resource| &resource.kind).ok_or_else(absent)
    }

    /// Records the versions in which Rules need each resource. The resource's kind is set to one of
    /// these versions, so that its objects are also read in that version.
    pub fn choose_versions(&mut self, requirements: &WebhookRequirements) {
        for resource in &mut self.0 {
            resource.sent_versions = requirements.versions_of(&resource.kind, &resource.versions);
            let mut versions = resource.versions.iter();
            if !resource.is_sent_as(resource.kind.version())
                && let Some(version) = versions.find(|it| resource.is_sent_as(it))
            {
                resource.kind = resource
                    .kind
                    .refined(|it| it.version = version.clone().into());
            }
        }
    }

    /// Adds what discovery does not tell, for the resources that Rules name: their schemas, how
    /// their versions are converted, which field their `scale` writes, and whether Plimsoll may
    /// read them.
    pub async fn add_details(&mut self, client: &Client, requirements: &WebhookRequirements) {
        for resource in &mut self.0 {
            let is_matched = !resource.sent_versions.is_empty();
            let mut lookups = requirements.lookups.iter();
            if !is_matched && !lookups.any(|it| resource.is(&it.group, &it.plural)) {
                continue;
            }
            let json = crd_of(client, &resource.kind).await.unwrap_or_default();
            let record = Crd::read(&Object::new(Kind::crd(), &json), "").unwrap_or_default();
            resource.definition = record.map(|it| it.definition());
            let crd = decode_value(&json).unwrap_or_default();
            let spec = &crd["spec"];
            resource.needs_conversion &= spec["conversion"]["strategy"] != "None";
            if let Some(scale) = resource.scale.as_mut().filter(|_| is_matched) {
                if let Some(path) = replicas_path(spec, resource.kind.version()) {
                    scale.replicas_path = path;
                }
                scale.is_readable = may_list(client, &resource.kind).await;
            }
        }
    }
}

fn resources_of(group: &ApiGroup) -> Vec<ServedResource> {
    let by_version = group
        .versions()
        .map(|it| (it, group.versioned_resources(it)));
    let by_version = Vec::from_iter(by_version);
    let describe = |(resource, capabilities): (ApiResource, ApiCapabilities)| {
        let has_it = |all: &[(ApiResource, _)]| all.iter().any(|it| it.0.plural == resource.plural);
        let versions = by_version.iter().filter(|(_, all)| has_it(all));
        let versions = Vec::from_iter(versions.map(|(version, _)| version.to_string()));
        let has_subresource = |name| {
            capabilities
                .subresources
                .iter()
                .any(|it| it.0.plural == name)
        };
        let kind = Kind::new(&resource.group, &resource.version, &resource.kind);
        let kind = kind.refined(|crd| {
            crd.plural = resource.plural.clone().into();
            crd.scope = match capabilities.scope {
                discovery::Scope::Namespaced => Scope::Namespaced,
                discovery::Scope::Cluster => Scope::Cluster,
            };
        });
        ServedResource {
            needs_conversion: versions.len() > 1 && kind != Kind::HorizontalPodAutoscaler,
            kind,
            versions,
            has_status: has_subresource("status"),
            scale: has_subresource("scale").then(|| ScaleSubresource {
                replicas_path: "spec.replicas".into(),
                is_readable: true,
            }),
            sent_versions: Vec::new(),
            definition: None,
        }
    };
    let all = group.resources_by_stability().into_iter();
    let listable = all.filter(|(_, it)| it.supports_operation(discovery::verbs::LIST));
    listable.map(describe).collect()
}

/// The JSON of a kind's CRD. `None` if the kind has no CRD, or if the CRD cannot be read.
async fn crd_of(client: &Client, kind: &Kind) -> Option<String> {
    if apis::is_built_in_group(kind.group()) {
        return None;
    }
    fetch::crd(client, &kind.resource()).await.ok()?
}

fn replicas_path(crd_spec: &Value, version: &str) -> Option<Path> {
    let mut versions = crd_spec["versions"].as_array()?.iter();
    let scale = &versions.find(|it| it["name"] == version)?["subresources"]["scale"];
    let dotted = scale["specReplicasPath"].as_str()?.trim_start_matches('.');
    Some(
        dotted
            .split('.')
            .map(str::to_owned)
            .fold(Path::default(), Path::key),
    )
}

async fn may_list(client: &Client, kind: &Kind) -> bool {
    let (objects, parameters) = (api(client, kind, None), ListParams::default().limit(1));
    let listed = call(
        String::new,
        DISCOVERY_DEADLINE,
        objects.list_metadata(&parameters),
    )
    .await;
    !listed.is_err_and(|error| error.code() == Some(403))
}
