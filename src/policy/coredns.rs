//! The `coreDNS` section of a Policy. Its names are those of the CoreDNS Helm chart.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Affinity, Toleration, TopologySpreadConstraint};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::selector::checked;
use super::spec::{Word, require};
use crate::model::budget::Amount;
use crate::model::labels::Requirement;
use crate::model::path::Path;
use crate::model::quantity::Quantity;
use crate::model::view::FieldError;
use crate::model::words::{is_dns_label, is_dns_subdomain};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct CoreDns {
    /// The only namespaces in which the coredns rules run. Built in: kube-system.
    pub namespaces: Option<Vec<String>>,
    /// The plugins that a custom build adds.
    pub extra_plugins: Option<Vec<String>>,
    /// Add missing recommended plugins to the Corefile, leaving every other byte as it was. Built in: false.
    pub add_plugins: Option<bool>,
    /// The container's requests and limits. Built in: requests of 100m CPU and 70Mi memory.
    #[serde(default)]
    pub resources: Resources,
    /// The pods' priority class. Built in: system-cluster-critical. "" sets none.
    pub priority_class_name: Option<String>,
    /// The pods' affinity. Without a podAntiAffinity or topologySpreadConstraints, they prefer separate nodes.
    pub affinity: Option<Map<String, Value>>,
    /// The pods' spread constraints. One without a labelSelector gets the Deployment's.
    pub topology_spread_constraints: Option<Vec<Map<String, Value>>>,
    /// Tolerations to add. The list replaces the built-in one, which is CriticalAddonsOnly.
    pub tolerations: Option<Vec<Map<String, Value>>>,
    /// Node labels to require.
    pub node_selector: Option<BTreeMap<String, String>>,
    /// Annotations for the pods.
    pub pod_annotations: Option<BTreeMap<String, String>>,
    /// Replaces the API server's default of 25% for each field.
    #[serde(default)]
    pub rolling_update: RollingUpdate,
    /// Replaces the API server's default of 30.
    pub termination_grace_period_seconds: Option<u32>,
    /// Seconds to sleep before CoreDNS is stopped. It must be less than the grace period.
    pub pre_stop_sleep: Option<u32>,
    /// A probe of /health, added once the stored Corefile has the health plugin.
    pub liveness_probe: Option<Probe>,
    /// A probe of /ready, added once the stored Corefile has the ready plugin.
    pub readiness_probe: Option<Probe>,
    /// How Prometheus finds CoreDNS.
    #[serde(default)]
    pub prometheus: Prometheus,
    /// The replica count that audit and check advise where they can see Nodes. Replicas are never patched.
    pub autoscaler: Option<Autoscaler>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct Resources {
    /// Requests, by resource. One is set only where the container has neither a request nor a limit.
    pub requests: Option<BTreeMap<String, Quantity>>,
    /// Limits, by resource. One is set only where it is not below the request.
    pub limits: Option<BTreeMap<String, Quantity>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct RollingUpdate {
    /// A count or a percentage.
    #[schemars(with = "Option<Word>")]
    pub max_unavailable: Option<Amount>,
    /// A count or a percentage.
    #[schemars(with = "Option<Word>")]
    pub max_surge: Option<Amount>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct Probe {
    /// Default true.
    #[serde(skip_serializing)]
    pub enabled: Option<bool>,
    /// Seconds before the first probe.
    initial_delay_seconds: Option<u16>,
    /// Seconds between probes.
    period_seconds: Option<std::num::NonZeroU16>,
    /// Seconds to wait for an answer.
    timeout_seconds: Option<std::num::NonZeroU16>,
    /// Failures in a row that count.
    failure_threshold: Option<std::num::NonZeroU16>,
    /// Successes in a row that count. It must be 1 for liveness.
    success_threshold: Option<std::num::NonZeroU16>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct Prometheus {
    /// Annotations on CoreDNS's Service.
    #[serde(default)]
    pub service: Scrape,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct Scrape {
    /// Built in: true.
    pub enabled: Option<bool>,
    /// Built in: prometheus.io/scrape, and prometheus.io/port with the Corefile's port.
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct Autoscaler {
    /// Default true.
    pub enabled: Option<bool>,
    /// Default 256. Zero leaves cores out.
    pub cores_per_replica: Option<u32>,
    /// Default 16. Zero leaves nodes out.
    pub nodes_per_replica: Option<u32>,
    /// The fewest replicas. Default 1.
    pub min: Option<u32>,
    /// The most replicas. Default 0, which is no limit.
    pub max: Option<u32>,
    /// At least two replicas when there are several nodes. Default true.
    pub prevent_single_point_failure: Option<bool>,
}

impl CoreDns {
    pub(super) fn validate(&self) -> Result<(), FieldError> {
        let at = |field| Path::from("spec.coreDNS").join(field);
        require(
            self.namespaces
                .iter()
                .flatten()
                .all(|name| is_dns_label(name)),
            at("namespaces"),
            "must be names of namespaces",
        )?;
        let is_class = self
            .priority_class_name
            .as_ref()
            .is_none_or(|name| name.is_empty() || is_dns_subdomain(name));
        require(
            is_class,
            at("priorityClassName"),
            "is not the name of a priority class",
        )?;
        let is_single = self
            .liveness_probe
            .as_ref()
            .and_then(|probe| probe.success_threshold)
            .is_none_or(|count| count.get() == 1);
        require(is_single, at("livenessProbe.successThreshold"), "must be 1")?;
        for name in self
            .resources
            .requests
            .iter()
            .chain(&self.resources.limits)
            .flat_map(BTreeMap::keys)
        {
            let known = ["cpu", "memory", "ephemeral-storage"];
            require(
                known.contains(&&**name),
                at("resources"),
                crate::model::words::unknown("resource", name, known),
            )?;
        }
        for (key, value) in self.node_selector.iter().flatten() {
            checked(Requirement::equals(key, value), at("nodeSelector"))?;
        }
        for key in self
            .pod_annotations
            .iter()
            .chain(&self.prometheus.service.annotations)
            .flat_map(BTreeMap::keys)
        {
            checked(Requirement::equals(key, ""), at("")).map_err(|error| {
                FieldError::new(error.path, format!("{key:?} is not a valid annotation key"))
            })?;
        }
        self.affinity
            .iter()
            .try_for_each(|affinity| fits::<Affinity>(affinity, at("affinity"), &[]))?;
        for (index, constraint) in self
            .topology_spread_constraints
            .iter()
            .flatten()
            .enumerate()
        {
            require(
                constraint
                    .get("maxSkew")
                    .is_none_or(|skew| skew.as_u64() > Some(0)),
                at("topologySpreadConstraints").index(index),
                "maxSkew must be at least 1",
            )?;
            fits::<TopologySpreadConstraint>(
                constraint,
                at("topologySpreadConstraints").index(index),
                &[("whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"])],
            )?;
        }
        for (index, toleration) in self.tolerations.iter().flatten().enumerate() {
            let is_set = |field| toleration.get(field).is_some_and(|value| value != "");
            let consistent = if toleration
                .get("operator")
                .is_some_and(|operator| operator == "Exists")
            {
                !is_set("value")
            } else {
                is_set("key")
            };
            require(
                consistent,
                at("tolerations").index(index),
                "the operator Exists takes no value, and Equal needs a key",
            )?;
            let timed = !is_set("tolerationSeconds")
                || toleration
                    .get("effect")
                    .is_some_and(|effect| effect == "NoExecute");
            require(
                timed,
                at("tolerations").index(index).key("tolerationSeconds"),
                "needs the effect NoExecute",
            )?;
            let choices: Choices = &[
                ("operator", &["Exists", "Equal"]),
                ("effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
            ];
            fits::<Toleration>(toleration, at("tolerations").index(index), choices)?;
        }
        Ok(())
    }
}

type Choices = &'static [(&'static str, &'static [&'static str])];

/// A patch with a wrong type would fail every write of CoreDNS's Deployment, and a mistyped field would do nothing.
/// The Kubernetes type drops unknown fields and fills in required ones, so a round trip through it shows both.
fn fits<T: DeserializeOwned + Serialize>(
    fields: &Map<String, Value>,
    path: Path,
    choices: Choices,
) -> Result<(), FieldError> {
    for (field, valid) in choices {
        if let Some(word) = fields
            .get(*field)
            .and_then(Value::as_str)
            .filter(|word| !valid.contains(word))
        {
            return Err(FieldError::new(
                path.key(*field),
                crate::model::words::unknown("value", word, valid.iter().copied()),
            ));
        }
    }
    let written = Value::Object(fields.clone());
    let typed: T = serde_path_to_error::deserialize(&written)
        .map_err(FieldError::from)
        .map_err(|error| FieldError::new(error.path.below(&path), error.cause))?;
    same(
        &written,
        &serde_json::to_value(typed).unwrap_or_default(),
        path,
    )
}

fn same(written: &Value, understood: &Value, path: Path) -> Result<(), FieldError> {
    for (key, value) in written.as_object().into_iter().flatten() {
        require(
            understood.get(key).is_some(),
            path.clone().key(key.clone()),
            format!("unknown field {key:?}; see kubectl explain pod.spec"),
        )?;
        same(value, &understood[key], path.clone().key(key.clone()))?;
    }
    for key in understood.as_object().into_iter().flat_map(Map::keys) {
        require(
            written.get(key).is_some(),
            path.clone(),
            format!("missing field {key:?}"),
        )?;
    }
    let mut items = written.as_array().into_iter().flatten().enumerate();
    items.try_for_each(|(index, item)| same(item, &understood[index], path.clone().index(index)))
}
