//! CoreDNS's Deployment. It is written rarely and patched in many places, so rules read it whole.

use serde_json::Value;

use crate::corefile::{Corefile, Surroundings};
use crate::model::facts::{DnsServer, Record, Workload};
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::Object;
use crate::policy::Scope;
use crate::policy::spec::CoreDns;

pub struct Server<'a> {
    pub scope: &'a Scope<'a>,
    pub settings: &'a CoreDns,
    pub deployment: Value,
    /// The stored Deployment, on an update.
    pub old: Option<Value>,
    pub pod_labels: Labels,
    is_count_defaulted: bool,
    pub record: DnsServer,
    /// The Corefile that the cluster holds for it, if that is known and sound.
    pub corefile: Option<Corefile>,
}

impl<'a> Server<'a> {
    /// `None` for any other Deployment.
    pub fn of(
        object: &Object,
        old: Option<&Object>,
        scope: &'a Scope<'a>,
    ) -> Result<Option<Self>, FieldError> {
        let Some(Workload {
            dns_server: Some(record),
            pod_labels,
            is_count_defaulted,
            ..
        }) = Workload::read(object, scope.namespace)?
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            scope,
            settings: &scope.settings.spec.core_dns,
            deployment: object.decode()?,
            old: old.map(Object::decode).transpose()?,
            pod_labels,
            is_count_defaulted,
            corefile: stored_corefile(&record, scope),
            record: *record,
        }))
    }

    /// The `spec` of its pods.
    pub fn pod(&self) -> &Value {
        &self.deployment["spec"]["template"]["spec"]
    }

    pub fn container(&self) -> &Value {
        &self.pod()["containers"][self.record.container]
    }

    pub fn pod_path(&self, fields: &'static str) -> Path {
        Path::from("spec.template.spec").join(fields)
    }

    pub fn container_path(&self, fields: &'static str) -> Path {
        self.pod_path("containers")
            .index(self.record.container)
            .join(fields)
    }

    pub fn written_replicas(&self) -> Option<u64> {
        self.deployment["spec"]["replicas"].as_u64()
    }

    /// The lowest count that an autoscaler of this Deployment gives it.
    pub fn autoscaled_floor(&self) -> Option<u32> {
        let Scope {
            facts,
            namespace,
            subject,
            ..
        } = self.scope;
        let autoscalers = facts.autoscalers_of(namespace, subject.kind, &subject.metadata.name);
        autoscalers
            .iter()
            .map(|(_, autoscaler)| autoscaler.floor)
            .min()
    }

    /// Whether its count is the API server's default, which an autoscaler may be about to replace.
    pub fn awaits_autoscaler(&self) -> bool {
        self.is_count_defaulted && self.autoscaled_floor().is_none()
    }

    /// The fewest replicas that it runs. `None` where a DNS autoscaler sets them by the cluster's
    /// size.
    pub fn replicas(&self) -> Option<u64> {
        let Scope {
            facts, namespace, ..
        } = self.scope;
        if let Some(floor) = self.autoscaled_floor() {
            return Some(floor.into());
        }
        let mut deployments = facts.workloads(&Kind::Deployment).within(namespace);
        if deployments.any(|(name, _)| name.contains("dns") && name.contains("autoscaler")) {
            return None;
        }
        Some(self.written_replicas().unwrap_or(1))
    }
}

/// The Corefile that a server mounts, if it is known and sound.
pub fn stored_corefile(server: &DnsServer, scope: &Scope) -> Option<Corefile> {
    if !scope.facts.knows(&Kind::ConfigMap) {
        return None;
    }
    let corefiles = scope.facts.corefiles();
    let stored = server
        .config_maps
        .iter()
        .find_map(|name| corefiles.get(scope.namespace, name))?;
    let surroundings = Surroundings {
        files: &[],
        extra_plugins: scope.settings.spec.core_dns.extra_plugins.items(),
    };
    let corefile = Corefile::parse(&stored.text, surroundings);
    corefile.starts().then_some(corefile)
}
