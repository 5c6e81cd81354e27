//! The steps of a scan: read the facts, check the objects, then gather evidence for an auditor.

use std::sync::Arc;

use jiff::{Timestamp, Unit};
use kube::Client;

use super::context::Context;
use super::lister::Lister;
use super::plan::Plan;
use super::results::Results;
use super::{controls, exceptions};
use crate::cluster::{Error, InForce};
use crate::engine::Snapshot;
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::registry::Verifier;
use crate::report::{Evidence, Report, Scanned};

/// The inputs of one scan of a cluster.
pub struct Audit<'a> {
    pub client: &'a Client,
    /// What reports call the cluster.
    pub cluster: &'a str,
    pub policy: &'a InForce,
    /// What objects are checked against: `policy`, plus whatever the command line adds.
    pub config: &'a Config,
    pub digest: String,
    /// What the command line adds, apart from the resources in `policy`, that the cluster lacks.
    pub not_applied: Vec<String>,
    /// The namespace to scan. `None` scans all namespaces.
    pub namespace: Option<&'a String>,
    pub select: &'a [String],
    pub team_label: Option<&'a str>,
    /// `None` if no registry is to be asked.
    pub verifier: Option<&'a Arc<Verifier>>,
}

impl Audit<'_> {
    /// Scans the cluster. A resource that may not be listed becomes an error in the report, and
    /// does not end the scan.
    pub async fn run(&self) -> Result<Report, Error> {
        let began = Timestamp::now();
        let config = self.config;
        let mut lister = Lister::new(self.client, self.namespace.map(std::slice::from_ref));
        let plan = Plan::new(config, &mut lister).await?;
        let needed = plan.needed();
        let mut checked = plan.checked();
        checked.retain(|listing| listing.kind.is_namespaced() || self.namespace.is_none());
        lister.expect_lists(needed.len() + checked.len());

        let Context {
            facts,
            cluster_id,
            kubernetes_version,
        } = Context::read(&plan, &needed, &mut lister).await?;
        if let Some(name) = self.namespace
            && facts.knows(&Kind::Namespace)
            && facts.namespace(name).is_none()
        {
            lister.note_gap(name, "no such namespace");
        }
        let mut snapshot = Snapshot::new(config, &facts, &self.policy.excluded, began);
        snapshot.are_pods_patched = self.policy.are_pods_patched;
        snapshot.selected = self.select;
        let mut results = Results::new(snapshot, self.select, self.team_label, self.verifier);
        for listing in &checked {
            let check = |object| results.add(listing, object);
            lister.list(listing, config, check).await?;
            results.check_waiting(listing);
        }

        let mut report = Report {
            objects: results.objects.into_values().collect(),
            errors: [self.policy.errors.clone(), lister.into_gaps()].concat(),
            notices: self.policy.notices.clone(),
            ..Report::default()
        };
        let only = self.namespace.map(String::as_str);
        let applied = Config::new(self.policy.applied.values());
        let of_files = self.policy.not_applied.iter();
        let of_files = of_files.map(|(kind, name)| format!("{kind} {name}"));
        report.scanned = Some(Scanned {
            drain_blockers: results.drains.into_blockers(&facts, self.team_label),
            exceptions: exceptions::notes(&snapshot, only, &results.used_exceptions),
            bootstrap_roles: results.bootstrap_roles,
            controls: controls::states(&snapshot, &applied, self.select, only.is_none(), &report),
            evidence: Evidence {
                time: began.round(Unit::Second).unwrap_or(began).to_string(),
                cluster: self.cluster.to_owned(),
                cluster_id,
                kubernetes_version,
                plimsoll_version: env!("CARGO_PKG_VERSION"),
                policy_digest: self.digest.clone(),
                not_applied: of_files.chain(self.not_applied.clone()).collect(),
                webhook: self.policy.webhook.clone(),
                namespace: self.namespace.cloned(),
                selected: self.select.to_vec(),
                excluded_namespaces: self.policy.excluded.clone(),
                exceptions: exceptions::in_force(&snapshot, self.policy),
                not_judged: report.gaps().collect(),
            },
        });
        Ok(report)
    }
}
