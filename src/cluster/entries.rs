//! The two webhook entries that the chart ships without rules, and the rules that they get.

use std::time::Duration;

use k8s_openapi::api::admissionregistration::v1::{
    RuleWithOperations as Rule, ValidatingWebhookConfiguration as Configuration,
};
use kube::api::{Api, Patch, PatchParams};
use kube::{Client, ResourceExt};
use serde_json::json;

use super::api::call;
use super::error::Error;
use crate::model::facts::{Registration, SentResource};
use crate::model::kind::Kind;
use crate::rules::demand::Wanted;
use crate::rules::terms::{Stake, Write};

const ENTRIES: [(Stake, &str); 2] = [
    (Stake::Security, "security.plimsoll.dev"),
    (Stake::Advice, "advice.plimsoll.dev"),
];
/// The chart sets these on the configuration, from its values.
const FILL_RULES: &str = "plimsoll.dev/fill-rules";
const ALLOW_SECRETS: &str = "plimsoll.dev/allow-secrets";
const DEADLINE: Duration = Duration::from_secs(10);

/// Rules, each with the stake of its entry.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Rules(Vec<(Stake, Rule)>);

impl Rules {
    /// `kind` is one that `wanted` names.
    pub fn add(&mut self, wanted: &Wanted, kind: &Kind) {
        let words = |words: &[&str]| Some(words.iter().map(|&word| word.to_owned()).collect());
        let resource = match wanted.subresource() {
            "" => kind.plural().to_owned(),
            subresource => format!("{}/{subresource}", kind.plural()),
        };
        let scope = if kind.is_namespaced() {
            "Namespaced"
        } else {
            "Cluster"
        };
        let rule = Rule {
            api_groups: words(&[kind.group()]),
            api_versions: words(&[wanted.version.as_deref().unwrap_or(kind.version())]),
            operations: match wanted.write {
                Write::Any => words(&["CREATE", "UPDATE"]),
                Write::Create => words(&["CREATE"]),
                Write::Update | Write::Resize => words(&["UPDATE"]),
                Write::Connection(_) => words(&["CONNECT"]),
            },
            resources: words(&[&resource]),
            scope: Some(scope.to_owned()),
        };
        self.insert((wanted.stake, rule));
    }

    /// These, then those of `others` that they lack.
    pub fn and(mut self, others: &Self) -> Self {
        others.0.iter().for_each(|rule| self.insert(rule.clone()));
        self
    }

    pub fn includes(&self, others: &Self) -> bool {
        others.0.iter().all(|rule| self.0.contains(rule))
    }

    fn insert(&mut self, rule: (Stake, Rule)) {
        if !self.0.contains(&rule) {
            self.0.push(rule);
        }
    }

    fn of_entry(&self, stake: Stake) -> Vec<&Rule> {
        let own = self.0.iter().filter(|(own, _)| *own == stake);
        own.map(|(_, rule)| rule).collect()
    }

    fn resources(&self) -> Vec<SentResource> {
        let mut sent = Vec::new();
        for (_, rule) in &self.0 {
            for group in rule.api_groups.iter().flatten() {
                let resources = rule.resources.iter().flatten();
                sent.extend(resources.map(|resource| SentResource {
                    group: group.clone(),
                    resource: resource.clone(),
                }));
            }
        }
        sent
    }
}

/// The entries as the cluster has them.
pub(super) struct Entries {
    pub rules: Rules,
    pub registration: Registration,
    api: Api<Configuration>,
    name: String,
    version: Option<String>,
    /// The names of all the configuration's entries.
    order: Vec<String>,
}

impl Entries {
    pub async fn read(client: &Client, name: &str) -> Result<Self, Error> {
        let api = Api::<Configuration>::all(client.clone());
        let action = || format!("read ValidatingWebhookConfiguration {name}");
        let found = call(action, DEADLINE, api.get_opt(name)).await?;

        let rules = found.as_ref().and_then(rules_of);
        let registration = match (&found, &rules) {
            (Some(configuration), Some(rules)) => registration_of(configuration, rules),
            (Some(_), None) => {
                Registration::Stuck("upgrade the chart, which lacks their entries".into())
            }
            // Deleting it is how an administrator turns Plimsoll off, so it is never made again.
            (None, _) => Registration::Stuck(format!("there is no webhook configuration {name}")),
        };
        let entries = found.iter().flat_map(|it| it.webhooks.iter().flatten());
        Ok(Self {
            order: entries.map(|entry| entry.name.clone()).collect(),
            rules: rules.unwrap_or_default(),
            registration,
            api,
            name: name.to_owned(),
            version: found.and_then(|configuration| configuration.resource_version()),
        })
    }

    /// It touches nothing but the rules, and fails if the configuration has changed meanwhile.
    pub async fn write(&self, rules: &Rules) -> Result<(), Error> {
        let entry = |name: &String| match ENTRIES.iter().find(|(_, own)| own == name) {
            Some(&(stake, _)) => {
                // A null takes the field away, as the chart has it.
                let own = Some(rules.of_entry(stake)).filter(|own| !own.is_empty());
                json!({"name": name, "rules": own})
            }
            None => json!({"name": name}),
        };
        // The entries take the patch's order, and GitOps tools would see a new one as drift.
        let entries: Vec<_> = self.order.iter().map(entry).collect();
        let patch = json!({"metadata": {"resourceVersion": self.version}, "webhooks": entries});
        let parameters = PatchParams {
            field_manager: Some("plimsoll".to_owned()),
            ..Default::default()
        };
        let action = || format!("fill in ValidatingWebhookConfiguration {}", self.name);
        let patch = Patch::Strategic(patch);
        call(
            action,
            DEADLINE,
            self.api.patch(&self.name, &parameters, &patch),
        )
        .await?;

        let resources: Vec<_> = rules
            .resources()
            .into_iter()
            .map(|it| it.resource)
            .collect();
        tracing::info!(
            resources = resources.join(","),
            "set the further kinds that are sent"
        );
        Ok(())
    }
}

/// `None` unless it has both entries.
fn rules_of(configuration: &Configuration) -> Option<Rules> {
    let mut rules = Rules::default();
    for (stake, name) in ENTRIES {
        let mut entries = configuration.webhooks.iter().flatten();
        let entry = entries.find(|entry| entry.name == name)?;
        let own = entry.rules.iter().flatten();
        rules.0.extend(own.map(|rule| (stake, rule.clone())));
    }
    Some(rules)
}

fn registration_of(configuration: &Configuration, rules: &Rules) -> Registration {
    let annotation = |key: &str| configuration.annotations().get(key).map(String::as_str);
    if annotation(FILL_RULES) == Some("false") {
        return Registration::Listed(rules.resources());
    }
    Registration::Filled {
        allows_secrets: annotation(ALLOW_SECRETS) == Some("true"),
    }
}
