//! What is remembered of CoreDNS's Deployment, and of the nodes that it serves.

use serde_json::Value;

use super::pod::{Pod, PodObject};
use super::quantity::Quantity;
use super::table::Record;
use super::view::{decode, view};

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

pub const DEFAULT_GRACE_SECONDS: u64 = 30;

impl DnsServer {
    /// `None` if this pod template is not CoreDNS's.
    pub fn of(template_json: &str) -> Option<Self> {
        if !template_json.contains("coredns") {
            return None;
        }
        let object: PodObject = decode(template_json).ok()?;
        let name = &Pod::new(&object, "").coredns_container()?.spec.name;
        let index = object
            .spec
            .containers
            .iter()
            .position(|container| container.name == *name)?;
        let template: Value = decode(template_json).ok()?;
        let (spec, container) = (&template["spec"], &template["spec"]["containers"][index]);
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let probe = |field| {
            let request = &container[field]["httpGet"];
            let plugin = ["health", "ready"].into_iter().find(|plugin| {
                request["path"]
                    .as_str()
                    .and_then(|path| path.strip_prefix('/'))
                    == Some(plugin)
            })?;
            let named = || {
                items(&container["ports"])
                    .iter()
                    .find(|port| port["name"] == request["port"])?["containerPort"]
                    .as_u64()
            };
            Some(Probe {
                field,
                plugin,
                port: request["port"].as_u64().or_else(named)?,
            })
        };
        Some(Self {
            container: index,
            config_maps: items(&spec["volumes"])
                .iter()
                .filter_map(|volume| Some(volume["configMap"]["name"].as_str()?.to_owned()))
                .collect(),
            probes: ["livenessProbe", "readinessProbe", "startupProbe"]
                .into_iter()
                .filter_map(probe)
                .collect(),
            grace_seconds: spec["terminationGracePeriodSeconds"]
                .as_u64()
                .unwrap_or(DEFAULT_GRACE_SECONDS),
            pre_stop_seconds: container["lifecycle"]["preStop"]["sleep"]["seconds"]
                .as_u64()
                .unwrap_or(0),
        })
    }
}

view! {
    pub struct ConfigMapObject<'a> {
        metadata: super::metadata::Metadata<'a> = "metadata",
        data: super::view::Map<'a> = "data",
    }

    #[derive(Clone)]
    pub struct Node {
        spec: NodeSpec = "spec",
        status: NodeStatus = "status",
    }

    #[derive(Clone)]
    pub struct NodeSpec {
        unschedulable: bool = "unschedulable",
    }

    #[derive(Clone)]
    pub struct NodeStatus {
        capacity: Cores = "capacity",
        allocatable: Cores = "allocatable",
    }

    #[derive(Clone)]
    pub struct Cores {
        cpu: Option<Quantity> = "cpu",
    }
}

impl Record for Node {}
