//! What the chart gave the webhook beside the custom resources: its policy file, the
//! namespaces that it is never sent, and whether it patches pods.

use std::sync::Arc;

use kube::Client;
use serde_json::Value;

use super::api::{DISCOVERY_DEADLINE, api, call, list_selected};
use super::error::Error;
use super::raw_object::RawObject;
use super::webhooks::{ALLOW_SECRETS, MUTATE_PODS};
use crate::load::Loaded;
use crate::manifest::{self, InputError, InputRole, Inputs, Source};
use crate::model::json::decode_value;
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;

const OURS: &str = "app.kubernetes.io/name=plimsoll";
const PODS_WEBHOOK: &str = "pods.plimsoll.dev";
const POLICY_KEY: &str = "policy.yaml";

/// One installation of Plimsoll, as its ValidatingWebhookConfiguration describes it.
#[derive(Clone)]
pub(super) struct Installed {
    /// The name that the webhook configuration, the Service and the ConfigMap share.
    pub name: String,
    /// `None` for a webhook that is reached by a URL.
    pub namespace: Option<String>,
    pub excluded: Vec<String>,
    pub are_pods_patched: bool,
    pub allows_secrets: bool,
}

impl Installed {
    /// Finds every installation in the cluster, by the label on its webhook configuration.
    pub async fn all(client: &Client) -> Result<Vec<Self>, Error> {
        let group = "admissionregistration.k8s.io";
        let kind = Kind::new(group, "v1", "ValidatingWebhookConfiguration");
        let mut all = Vec::new();
        let keep = |object| all.extend(Self::of(&object));
        list_selected(client, &kind, None, Some(OURS), keep).await?;
        Ok(all)
    }

    fn of(configuration: &RawObject) -> Option<Self> {
        let whole = decode_value(configuration.json()).ok()?;
        let mut webhooks = whole["webhooks"].as_array()?.iter();
        let webhook = webhooks.find(|it| it["name"] == PODS_WEBHOOK)?;
        let requirements = webhook["namespaceSelector"]["matchExpressions"].as_array();
        let is_exclusion = |it: &&Value| it["key"] == NAMESPACE_NAME && it["operator"] == "NotIn";
        let exclusions = requirements.into_iter().flatten().filter(is_exclusion);
        let names = exclusions
            .filter_map(|it| it["values"].as_array())
            .flatten();
        let service = &webhook["clientConfig"]["service"];
        Some(Self {
            name: configuration.name().to_owned(),
            namespace: service["namespace"].as_str().map(str::to_owned),
            are_pods_patched: whole["metadata"]["annotations"][MUTATE_PODS] != "false",
            allows_secrets: whole["metadata"]["annotations"][ALLOW_SECRETS] == "true",
            excluded: names.filter_map(Value::as_str).map(str::to_owned).collect(),
        })
    }

    /// Loads the policy file from the installation's ConfigMap. The outer error is a failed API
    /// call, and the inner errors mean that the file is invalid.
    pub async fn policy_file(
        &self,
        client: &Client,
        namespace: &str,
    ) -> Result<Result<Loaded, Vec<InputError>>, Error> {
        let title = format!("ConfigMap {namespace}/{}", self.name);
        let maps = api(client, &Kind::ConfigMap, Some(namespace));
        let action = || format!("read {title}");
        let map = call(action, DISCOVERY_DEADLINE, maps.get(&self.name)).await?;
        let whole = decode_value(map.json()).unwrap_or_default();
        let text = whole["data"][POLICY_KEY].as_str().unwrap_or_default();
        Ok(load(title, text))
    }
}

fn load(title: String, text: &str) -> Result<Loaded, Vec<InputError>> {
    let source = Source::new(title, None, false, text.as_bytes()).map_err(|error| vec![error])?;
    let mut inputs = Inputs::default();
    manifest::parse(&Arc::new(source), InputRole::Configuration, &mut inputs);
    Loaded::from_inputs(&inputs, "default")
}
