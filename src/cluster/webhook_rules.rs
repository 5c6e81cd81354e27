//! The `rules` of the webhooks that the chart ships without any.

use std::collections::BTreeSet;

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;

use super::discovery::ServedKinds;
use crate::model::digest::Digest;
use crate::model::facts::{Registrations, SentResource};
use crate::model::kind::{Kind, Scope};
use crate::policy::Config;
use crate::rules::activation::{FailureMode, MatchedOperation};
use crate::rules::indirect_writes;
use crate::rules::requirements::{RequiredOperation, WebhookRequirements};

/// The names of the three managed webhooks of one configuration.
pub(super) struct Managed {
    pub kind: &'static Kind,
    /// The webhook that follows the chart's `failurePolicy`.
    security: &'static str,
    /// Like `security`, but its match condition sends only some updates of pods.
    pod_updates: &'static str,
    /// The webhook that always fails open.
    advice: &'static str,
}

/// Its `pod_updates` gets the updates that change a pod's tolerations.
pub(super) static VALIDATING: Managed = Managed {
    kind: &Kind::ValidatingWebhookConfiguration,
    security: "security.plimsoll.dev",
    pod_updates: "pod-tolerations.plimsoll.dev",
    advice: "advice.plimsoll.dev",
};

/// Its `pod_updates` gets the updates that change a pod's spec.
pub(super) static MUTATING: Managed = Managed {
    kind: &Kind::MutatingWebhookConfiguration,
    security: "mutate-security.plimsoll.dev",
    pod_updates: "mutate-pod-updates.plimsoll.dev",
    advice: "mutate-advice.plimsoll.dev",
};

impl Managed {
    /// The three names.
    pub fn names(&self) -> [&'static str; 3] {
        [self.security, self.pod_updates, self.advice]
    }
}

/// One item in the `rules` of a managed webhook.
#[derive(Clone, PartialEq)]
pub(super) struct WebhookRule {
    pub webhook: &'static str,
    pub rule: RuleWithOperations,
}

impl WebhookRule {
    /// A short id for the rule, which is the same on every replica.
    pub fn id(&self) -> String {
        let digest = Digest::of_json(serde_json::json!([self.webhook, self.rule]));
        digest.to_string()[..12].to_owned()
    }

    /// Each resource that the rule makes the API server send.
    pub fn resources(&self) -> impl Iterator<Item = SentResource> {
        let Self { webhook, rule } = self;
        let groups = rule.api_groups.iter().flatten();
        groups.flat_map(move |group| {
            rule.resources
                .iter()
                .flatten()
                .map(move |resource| SentResource {
                    group: group.clone(),
                    resource: resource.clone(),
                    operations: rule.operations.clone().unwrap_or_default(),
                    versions: rule.api_versions.clone().unwrap_or_default(),
                    fails_closed: ![VALIDATING.advice, MUTATING.advice].contains(webhook),
                    is_for_tolerations: [VALIDATING.pod_updates, MUTATING.pod_updates]
                        .contains(webhook),
                })
        })
    }
}

/// The webhook rules that make the API server send every request that a configuration checks
/// or mutates.
pub(super) fn wanted(
    config: &Config,
    requirements: &WebhookRequirements,
    served: &ServedKinds,
    registrations: &Registrations,
) -> Vec<WebhookRule> {
    let indirect = indirect_writes::of(config, requirements, &served.0);
    let writes = BTreeSet::from_iter(requirements.writes.iter().chain(&indirect));
    let mut rules = Vec::new();
    for wanted in writes
        .into_iter()
        .filter(|it| !it.has_fixed_webhook() && it.obstacle(Some(registrations)).is_none())
    {
        for resource in resources_of(wanted, config, served) {
            let rule = rule_for(wanted, resource);
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
    }
    rules
}

/// A resource, in the terms of a webhook rule.
struct Resource {
    group: String,
    plural: String,
    versions: Vec<String>,
    scope: Scope,
}

fn resources_of(
    wanted: &RequiredOperation,
    config: &Config,
    served: &ServedKinds,
) -> Vec<Resource> {
    let name = &wanted.kind;
    let versions_of = |kind: &Kind| match served.get(kind).map(|it| &it.sent_versions) {
        // Plimsoll itself converts between the versions of the Kubernetes kinds that it knows.
        _ if kind.is_of_kubernetes() => vec![kind.version().to_owned()],
        Some(chosen) if !chosen.is_empty() => chosen.clone(),
        _ if !wanted.versions.is_empty() => wanted.versions.clone(),
        // Many clusters serve Gateway API only in older versions, which have the same host fields.
        _ if kind.group() == Kind::HttpRoute.group() => vec!["*".to_owned()],
        _ => vec![kind.version().to_owned()],
    };
    let kinds = served.named(name, config);

    // A Rule's resource is registered as it is written, whether or not its CRD is installed, so
    // that no object passes between that installation and the next discovery.
    if let (true, Some(group)) = (name.is_plural, &name.group) {
        let only_kind = kinds.first().filter(|_| !name.is_wildcard());
        return vec![Resource {
            group: group.clone(),
            plural: name.kind.clone(),
            versions: only_kind.map_or(wanted.versions.clone(), versions_of),
            scope: Scope::Unknown,
        }];
    }
    let describe = |kind: &Kind| Resource {
        group: kind.group().to_owned(),
        plural: kind.plural().to_owned(),
        versions: versions_of(kind),
        scope: kind.scope(),
    };
    kinds.iter().map(describe).collect()
}

fn rule_for(wanted: &RequiredOperation, resource: Resource) -> WebhookRule {
    let path = match wanted.subresource() {
        "" => resource.plural,
        subresource => format!("{}/{subresource}", resource.plural),
    };
    let scope = match resource.scope {
        Scope::Namespaced => "Namespaced",
        Scope::Cluster => "Cluster",
        Scope::Unknown => "*",
    };
    let operations = wanted.operations().iter().map(|&it| it.to_owned());
    let managed = if wanted.is_mutation {
        &MUTATING
    } else {
        &VALIDATING
    };
    WebhookRule {
        webhook: match (wanted.failure_mode, wanted.write) {
            (FailureMode::Open, _) => managed.advice,
            (_, MatchedOperation::Tolerations | MatchedOperation::PodSpec) => managed.pod_updates,
            (FailureMode::Closed, _) => managed.security,
        },
        rule: RuleWithOperations {
            api_groups: Some(vec![resource.group]),
            api_versions: Some(resource.versions),
            operations: Some(operations.collect()),
            resources: Some(vec![path]),
            scope: Some(scope.to_owned()),
        },
    }
}
