//! A Service of CoreDNS's namespace.

use serde_json::Value;

use super::installation::Installation;
use super::neighbours::{Neighbours, Written};
use crate::model::facts::DnsService;
use crate::policy::Scope;

pub struct Service<'a> {
    pub scope: &'a Scope<'a>,
    pub json: Value,
    /// Each CoreDNS behind it. Empty for most Services.
    pub installations: Vec<Installation>,
}

impl<'a> Service<'a> {
    pub fn of(json: Value, scope: &'a Scope<'a>) -> Self {
        let mut installations = Vec::new();
        if let Some(record) = DnsService::of(&json) {
            let neighbours = Neighbours {
                scope,
                written: Written::Service(&scope.subject.metadata.name, &record),
            };
            let mut runners = neighbours.runners();
            runners.retain(|runner| record.selects(&runner.pod_labels));
            for runner in runners {
                installations.extend(Installation::of_runner(runner, neighbours));
            }
        }
        Self {
            scope,
            json,
            installations,
        }
    }

    pub fn name(&self) -> &str {
        &self.scope.subject.metadata.name
    }
}
