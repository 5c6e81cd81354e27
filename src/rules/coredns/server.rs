//! CoreDNS's Deployment. It is written rarely and patched in many places, so rules read it whole.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::corefile::{Corefile, Surroundings};
use crate::model::dns_server::DnsServer;
use crate::model::kind::Kind;
use crate::model::path::Path;
use crate::model::violation::Report;
use crate::model::workload::Workload;
use crate::policy::Scope;
use crate::policy::coredns::CoreDns;

pub struct Server<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) settings: &'a CoreDns,
    pub(super) deployment: &'a Value,
    /// The stored Deployment, on an update.
    pub(super) old: Option<&'a Value>,
    pub(super) workload: &'a Workload,
    pub(super) record: &'a DnsServer,
    /// The Corefile that the cluster holds for it, if that is known and sound.
    pub(super) corefile: Option<Corefile>,
}

impl<'a> Server<'a> {
    pub fn of(
        deployment: &'a Value,
        old: Option<&'a Value>,
        workload: &'a Workload,
        scope: &'a Scope<'a>,
    ) -> Option<Self> {
        let record = workload.dns_server.as_deref()?;
        Some(Self {
            scope,
            settings: &scope.settings.spec.core_dns,
            deployment,
            old,
            workload,
            record,
            corefile: stored_corefile(record, scope),
        })
    }

    pub(super) fn pod(&self) -> &'a Value {
        &self.deployment["spec"]["template"]["spec"]
    }

    pub(super) fn container(&self) -> &'a Value {
        &self.pod()["containers"][self.record.container]
    }

    pub(super) fn pod_path(&self, fields: &'static str) -> Path {
        Path::from("spec.template.spec").join(fields)
    }

    pub(super) fn container_path(&self, fields: &'static str) -> Path {
        self.pod_path("containers")
            .index(self.record.container)
            .join(fields)
    }

    /// The replicas that it asks for. `None` where it leaves the count to an autoscaler.
    pub(super) fn replicas(&self) -> Option<u64> {
        let (facts, name) = (self.scope.facts, &self.deployment["metadata"]["name"]);
        let floor = facts
            .autoscalers
            .within(self.scope.namespace)
            .find(|(_, found)| name == &*found.target_name)
            .map(|(_, found)| found.floor.into());
        let mut deployments = facts
            .workloads
            .get(&Kind::Deployment)
            .into_iter()
            .flat_map(|table| table.within(self.scope.namespace));
        let proportional =
            deployments.any(|(name, _)| name.contains("dns") && name.contains("autoscaler"));
        floor.or_else(|| {
            (!proportional).then(|| self.deployment["spec"]["replicas"].as_u64().unwrap_or(1))
        })
    }
}

pub(super) fn stored_corefile(server: &DnsServer, scope: &Scope) -> Option<Corefile> {
    let stored = scope
        .facts
        .corefiles
        .get(scope.namespace)
        .filter(|_| scope.facts.knows(Kind::ConfigMap))?;
    let text = server
        .config_maps
        .iter()
        .find_map(|name| stored.get(name))?;
    let extra_plugins = scope
        .settings
        .spec
        .core_dns
        .extra_plugins
        .as_deref()
        .unwrap_or_default();
    Some(Corefile::parse(
        text,
        Surroundings {
            files: &[],
            extra_plugins,
        },
    ))
    .filter(Corefile::starts)
}

/// Null, an empty string, list or map.
pub(super) fn is_unset(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|map| map.is_empty())
}

/// Fills in the keys that a map of strings lacks.
pub(super) fn fill_keys(
    present: &Value,
    path: Path,
    wanted: &BTreeMap<String, String>,
    report: &mut Report,
) {
    for (key, value) in wanted.iter().filter(|(key, _)| present.get(key).is_none()) {
        report.fill(
            path.clone().key(key.clone()),
            format!("CoreDNS lacks {key:?}"),
            value.as_str(),
        );
    }
}
