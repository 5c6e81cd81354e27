//! Reads and writes the webhooks whose `rules` Plimsoll manages.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use kube::Client;
use kube::api::{Api, Patch, PatchParams};
use serde::Deserialize;
use serde_json::json;

use super::api::{api, call};
use super::error::Error;
use super::raw_object::RawObject;
use super::webhook_rules::{Managed, WebhookRule};
use crate::model::facts::Registration;
use crate::model::json::try_decode;

/// The chart sets these three on the ValidatingWebhookConfiguration, from its values.
const FILL_RULES: &str = "plimsoll.dev/fill-rules";
pub(super) const ALLOW_SECRETS: &str = "plimsoll.dev/allow-secrets";
pub(super) const MUTATE_PODS: &str = "plimsoll.dev/mutate-pods";
/// Lists the ids of the rules that some replica is about to remove.
const UNNEEDED_RULES: &str = "plimsoll.dev/unneeded-rules";
const DEADLINE: Duration = Duration::from_secs(10);

/// The part of the configuration that replicas write.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ManagedRules {
    pub rules: Vec<WebhookRule>,
    /// The ids of the rules that are marked for removal.
    pub marked: BTreeSet<String>,
}

/// The chart's values that decide what the webhooks can receive.
#[derive(Clone, Copy)]
pub(super) struct ChartValues {
    pub fills_rules: bool,
    pub allows_secrets: bool,
    pub are_pods_patched: bool,
}

/// What Plimsoll reads of a webhook configuration of either kind.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    metadata: Metadata,
    webhooks: Vec<Webhook>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    annotations: BTreeMap<String, String>,
    resource_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Webhook {
    name: String,
    rules: Vec<RuleWithOperations>,
}

/// The webhooks of one configuration, as the cluster has them.
pub(super) struct Webhooks {
    pub managed_rules: ManagedRules,
    /// Only the ValidatingWebhookConfiguration states these.
    pub values: ChartValues,
    /// The `resourceVersion` of the configuration.
    pub version: Option<String>,
    /// Why no rules can be added.
    obstacle: Option<String>,
    managed: &'static Managed,
    api: Api<RawObject>,
    name: String,
    /// The names of all the configuration's webhooks.
    order: Vec<String>,
}

impl Webhooks {
    /// Reads the configuration with this name. If it is missing, or lacks one of the three
    /// webhooks, that is no error, and its registration is `Unwritable`.
    pub async fn read(
        client: &Client,
        managed: &'static Managed,
        name: &str,
    ) -> Result<Self, Error> {
        let api = api(client, managed.kind, None);
        let action = || format!("read {} {name}", managed.kind);
        let found = call(action, DEADLINE, api.get_opt(name)).await?;
        let configuration = found.as_ref().and_then(|it| try_decode(it.json()).ok());
        let configuration: Configuration = configuration.unwrap_or_default();
        let managed_rules = managed_rules_of(&configuration, managed);
        let obstacle = match (found, &managed_rules) {
            (Some(_), Some(_)) => None,
            (Some(_), None) => Some("upgrade the chart, which lacks the webhooks for them".into()),
            // An administrator deletes the configuration to turn Plimsoll off, so it is never
            // created again.
            (None, _) => Some(format!("there is no webhook configuration {name}")),
        };
        let annotation = |key| {
            configuration
                .metadata
                .annotations
                .get(key)
                .map(String::as_str)
        };
        Ok(Self {
            managed_rules: managed_rules.unwrap_or_default(),
            values: ChartValues {
                fills_rules: annotation(FILL_RULES) != Some("false"),
                allows_secrets: annotation(ALLOW_SECRETS) == Some("true"),
                are_pods_patched: annotation(MUTATE_PODS) != Some("false"),
            },
            version: configuration.metadata.resource_version,
            obstacle,
            managed,
            api,
            name: name.to_owned(),
            order: configuration
                .webhooks
                .into_iter()
                .map(|it| it.name)
                .collect(),
        })
    }

    /// How the webhooks get their rules under the chart's values.
    pub fn registration(&self, values: ChartValues) -> Registration {
        let sent = self
            .managed_rules
            .rules
            .iter()
            .flat_map(WebhookRule::resources);
        match &self.obstacle {
            Some(cause) => Registration::Unwritable(cause.clone()),
            None if values.fills_rules => Registration::Managed {
                allows_secrets: values.allows_secrets,
            },
            None => Registration::Static(sent.collect()),
        }
    }

    /// Patches the rules and the marks into the configuration, and changes nothing else. Fails if
    /// the configuration has changed since it was read.
    pub async fn write(&self, managed_rules: &ManagedRules) -> Result<(), Error> {
        let webhook = |name: &String| {
            if !self.managed.names().contains(&name.as_str()) {
                return json!({"name": name});
            }
            let own = managed_rules.rules.iter().filter(|it| it.webhook == name);
            let own = Vec::from_iter(own.map(|it| &it.rule));
            // Null removes the field, which is how the chart ships these webhooks.
            json!({"name": name, "rules": (!own.is_empty()).then_some(own)})
        };
        // The webhooks take the patch's order, and GitOps tools would see a new order as drift.
        let webhooks: Vec<_> = self.order.iter().map(webhook).collect();
        let marked = Vec::from_iter(managed_rules.marked.iter().map(String::as_str)).join(",");
        let annotations = json!({UNNEEDED_RULES: (!marked.is_empty()).then_some(marked)});
        let patch = Patch::Strategic(json!({
            "metadata": {"resourceVersion": self.version, "annotations": annotations},
            "webhooks": webhooks,
        }));
        let parameters = PatchParams {
            field_manager: Some("plimsoll".to_owned()),
            ..Default::default()
        };
        let action = || format!("update {} {}", self.managed.kind, self.name);
        call(
            action,
            DEADLINE,
            self.api.patch(&self.name, &parameters, &patch),
        )
        .await?;

        if managed_rules.rules != self.managed_rules.rules {
            let sent = managed_rules.rules.iter().flat_map(WebhookRule::resources);
            let resources = Vec::from_iter(sent.map(|it| it.resource)).join(",");
            tracing::info!(
                configuration = %self.managed.kind,
                resources,
                "set the other resources that the webhook receives"
            );
        }
        Ok(())
    }
}

/// The managed rules of a configuration. `None` unless it has all three webhooks.
fn managed_rules_of(configuration: &Configuration, managed: &Managed) -> Option<ManagedRules> {
    let mut rules = Vec::new();
    for webhook in managed.names() {
        let found = configuration
            .webhooks
            .iter()
            .find(|it| it.name == webhook)?;
        rules.extend(
            found
                .rules
                .iter()
                .cloned()
                .map(|rule| WebhookRule { webhook, rule }),
        );
    }
    let marked = configuration.metadata.annotations.get(UNNEEDED_RULES);
    let marked = marked.into_iter().flat_map(|ids| ids.split(','));
    Some(ManagedRules {
        rules,
        marked: marked.map(str::to_owned).collect(),
    })
}
