//! What is remembered of CoreDNS: its Deployment and its Corefile.

use serde_json::Value;

use super::store::Facts;
use super::table::{Record, Table};
use crate::model::json::{FieldError, decode};
use crate::model::kind::Kind;
use crate::model::views::{ConfigMapObject, Object};

/// What the API server gives a pod that sets no `terminationGracePeriodSeconds`.
pub const DEFAULT_GRACE_SECONDS: u64 = 30;

/// The parts of CoreDNS's Deployment that its Corefile must agree with.
#[derive(Clone, Debug, PartialEq)]
pub struct DnsServer {
    /// The position of CoreDNS among the containers.
    pub container: usize,
    /// The ConfigMaps that the pod mounts. One of them holds the Corefile.
    pub config_maps: Vec<String>,
    pub probes: Vec<Probe>,
    pub grace_seconds: u64,
    pub pre_stop_seconds: u64,
}

/// An HTTP probe of `health` or `ready`.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub field: &'static str,
    pub plugin: &'static str,
    pub port: u64,
}

impl DnsServer {
    /// `None` if this is not CoreDNS's Deployment.
    pub(super) fn of(object: &Object) -> Option<Self> {
        if *object.kind() != Kind::Deployment {
            return None;
        }
        let index = object.pod().ok()??.coredns_container()?.index;
        let template: Value = decode(object.template_json().ok()?).ok()?;
        let spec = &template["spec"];
        let container = &spec["containers"][index];

        let config_maps =
            items(&spec["volumes"]).filter_map(|volume| volume["configMap"]["name"].as_str());
        let probe_fields = ["livenessProbe", "readinessProbe", "startupProbe"];
        let probes = probe_fields
            .into_iter()
            .filter_map(|field| Probe::of(container, field));
        let grace = spec["terminationGracePeriodSeconds"].as_u64();
        let pre_stop = container["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64();
        Some(Self {
            container: index,
            config_maps: config_maps.map(str::to_owned).collect(),
            probes: probes.collect(),
            grace_seconds: grace.unwrap_or(DEFAULT_GRACE_SECONDS),
            pre_stop_seconds: pre_stop.unwrap_or(0),
        })
    }
}

impl Probe {
    fn of(container: &Value, field: &'static str) -> Option<Self> {
        let request = &container[field]["httpGet"];
        let plugin = match request["path"].as_str()? {
            "/health" => "health",
            "/ready" => "ready",
            _ => return None,
        };
        let port_by_name = || {
            let port = items(&container["ports"]).find(|port| port["name"] == request["port"])?;
            port["containerPort"].as_u64()
        };
        let port = request["port"].as_u64().or_else(port_by_name)?;
        Some(Self {
            field,
            plugin,
            port,
        })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text under a ConfigMap's key `Corefile`.
#[derive(Clone)]
pub struct StoredCorefile {
    pub text: String,
}

impl Record for StoredCorefile {
    fn is_kept_of(kind: &Kind) -> bool {
        *kind == Kind::ConfigMap
    }

    fn read(object: &Object, _: &str) -> Result<Option<Self>, FieldError> {
        object.ensure_readable()?;
        let config_map: ConfigMapObject = object.decode()?;
        Ok(config_map.corefile().map(|text| Self {
            text: text.to_owned(),
        }))
    }
}

impl Facts {
    /// By the name of their ConfigMap.
    pub fn corefiles(&self) -> &Table<StoredCorefile> {
        self.table(&Kind::ConfigMap)
    }
}
