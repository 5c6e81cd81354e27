//! Reads and writes the webhooks whose `rules` Plimsoll manages.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration as Configuration;
use kube::api::{Api, Patch, PatchParams};
use kube::{Client, ResourceExt};
use serde_json::json;

use super::api::call;
use super::error::Error;
use super::webhook_rules::{ADVICE, SECURITY, TOLERATIONS, WebhookRule};
use crate::model::facts::Registration;

const WEBHOOKS: [&str; 3] = [SECURITY, TOLERATIONS, ADVICE];
/// The chart sets these two on the configuration, from its values.
const FILL_RULES: &str = "plimsoll.dev/fill-rules";
pub(super) const ALLOW_SECRETS: &str = "plimsoll.dev/allow-secrets";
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

/// The webhooks as the cluster has them.
pub(super) struct Webhooks {
    pub managed_rules: ManagedRules,
    pub registration: Registration,
    /// Whether the chart has `webhook.allowSecrets`.
    pub allows_secrets: bool,
    /// The `resourceVersion` of the configuration.
    pub version: Option<String>,
    api: Api<Configuration>,
    name: String,
    /// The names of all the configuration's webhooks.
    order: Vec<String>,
}

impl Webhooks {
    /// Reads the ValidatingWebhookConfiguration with this name. If it is missing, or lacks one of
    /// the three webhooks, that is no error, and `registration` is `Unwritable`.
    pub async fn read(client: &Client, name: &str) -> Result<Self, Error> {
        let api = Api::<Configuration>::all(client.clone());
        let action = || format!("read ValidatingWebhookConfiguration {name}");
        let found = call(action, DEADLINE, api.get_opt(name)).await?;

        let managed_rules = found.as_ref().and_then(managed_rules_of);
        let registration = match (&found, &managed_rules) {
            (Some(configuration), Some(managed_rules)) => {
                registration_of(configuration, managed_rules)
            }
            (Some(_), None) => Registration::Unwritable(
                "upgrade the chart, which lacks the webhooks for them".into(),
            ),
            // An administrator deletes the configuration to turn Plimsoll off, so it is never
            // created again.
            (None, _) => {
                Registration::Unwritable(format!("there is no webhook configuration {name}"))
            }
        };
        let webhooks = found.iter().flat_map(|it| it.webhooks.iter().flatten());
        Ok(Self {
            order: webhooks.map(|webhook| webhook.name.clone()).collect(),
            managed_rules: managed_rules.unwrap_or_default(),
            registration,
            allows_secrets: found.as_ref().is_some_and(allows_secrets),
            api,
            name: name.to_owned(),
            version: found.and_then(|configuration| configuration.resource_version()),
        })
    }

    /// Patches the rules and the marks into the configuration, and changes nothing else. Fails if
    /// the configuration has changed since it was read.
    pub async fn write(&self, managed_rules: &ManagedRules) -> Result<(), Error> {
        let webhook = |name: &String| {
            if !WEBHOOKS.contains(&name.as_str()) {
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
        let action = || format!("update ValidatingWebhookConfiguration {}", self.name);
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
                resources,
                "set the other resources that the webhook receives"
            );
        }
        Ok(())
    }
}

/// The managed rules of a configuration. `None` unless it has all three webhooks.
fn managed_rules_of(configuration: &Configuration) -> Option<ManagedRules> {
    let mut rules = Vec::new();
    for webhook in WEBHOOKS {
        let mut webhooks = configuration.webhooks.iter().flatten();
        let found = webhooks.find(|it| it.name == webhook)?;
        let own = found.rules.iter().flatten().cloned();
        rules.extend(own.map(|rule| WebhookRule { webhook, rule }));
    }
    let marked = configuration.annotations().get(UNNEEDED_RULES);
    let marked = marked.into_iter().flat_map(|ids| ids.split(','));
    Some(ManagedRules {
        rules,
        marked: marked.map(str::to_owned).collect(),
    })
}

fn registration_of(configuration: &Configuration, managed_rules: &ManagedRules) -> Registration {
    let annotation = |key: &str| configuration.annotations().get(key).map(String::as_str);
    if annotation(FILL_RULES) == Some("false") {
        let sent = managed_rules.rules.iter().flat_map(WebhookRule::resources);
        return Registration::Static(sent.collect());
    }
    Registration::Managed {
        allows_secrets: allows_secrets(configuration),
    }
}

fn allows_secrets(configuration: &Configuration) -> bool {
    configuration
        .annotations()
        .get(ALLOW_SECRETS)
        .is_some_and(|it| it == "true")
}
