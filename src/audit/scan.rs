//! The steps of a scan: the configuration, then the facts, then the verdicts.

use jiff::Timestamp;
use kube::Client;

use super::exceptions;
use super::lister::{Extent, Lister, Listing};
use super::plan::Plan;
use super::results::Results;
use crate::cluster::{self, Error, RawObject, ServedKinds};
use crate::engine::Snapshot;
use crate::load::Resources;
use crate::model::facts::{Fact, Facts};
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::report::{Report, Scanned};
use crate::rules::demand::Demand;

pub struct Audit<'a> {
    pub client: Client,
    /// `None` scans all.
    pub namespace: Option<&'a str>,
    pub excluded: &'a [String],
    pub select: &'a [String],
    pub team_label: Option<&'a str>,
}

impl Audit<'_> {
    /// `configure` turns the cluster's own resources into the configuration to judge by.
    pub async fn run(&self, configure: impl FnOnce(Resources) -> Config) -> Result<Report, Error> {
        let mut lister = Lister::new(&self.client, self.namespace);
        let stored =
            lister.unless_refused("policies", cluster::stored_resources(&self.client).await)?;
        let config = configure(stored.unwrap_or_default());
        let demand = Demand::of(&config);
        let served = ServedKinds::among(&self.client, &demand.kinds()).await;
        let plan = Plan {
            config: &config,
            demand: &demand,
            served: lister
                .unless_refused("discovery", served)?
                .unwrap_or_default(),
        };
        let needed = plan.needed();
        let mut judged = plan.judged();
        judged.retain(|listing| listing.kind.is_namespaced() || self.namespace.is_none());
        lister.expect_lists(needed.len() + judged.len());

        let facts = self.read_facts(&needed, &config, &mut lister).await?;
        let snapshot = Snapshot::new(&config, &facts, self.excluded, Timestamp::now());
        let mut results = Results::new(snapshot, self.select, self.team_label);
        for listing in &judged {
            let judge = |object| results.judge(listing, &object);
            lister.list(listing, &config, judge).await?;
        }

        let exceptions = exceptions::notes(&snapshot, self.namespace, &results.used_exceptions);
        let scanned = Scanned {
            drain_blockers: results.drains.into_blockers(),
            exceptions,
            bootstrap_roles: results.bootstrap_roles,
        };
        Ok(Report {
            objects: results.objects.into_values().collect(),
            errors: lister.into_gaps(),
            scanned: Some(scanned),
            ..Report::default()
        })
    }

    async fn read_facts(
        &self,
        needed: &[Listing],
        config: &Config,
        lister: &mut Lister<'_>,
    ) -> Result<Facts, Error> {
        let mut facts = Facts::of_cluster();
        for listing in needed {
            let kind = &listing.kind;
            // Whoever scans one namespace may have no right to list the others.
            if let (Kind::Namespace, Some(name)) = (kind, self.namespace) {
                let read = self.read_namespace(name, &mut facts).await;
                if lister.unless_refused(&kind.resource(), read)?.is_none() {
                    facts.unknown.insert(kind.clone());
                }
                continue;
            }
            let record = |object: RawObject| {
                facts.set(kind, object.namespace(), object.name(), object.fact(kind))
            };
            let listed = lister.list(listing, config, record).await?;
            if listing.extent == Extent::CoreDnsNamespaces {
                facts.read_by_namespace(kind);
                for namespace in listed.iter().flatten() {
                    facts.set_known_within(kind, namespace, true);
                }
            } else if listed.is_empty() {
                facts.unknown.insert(kind.clone());
            }
        }
        if let Some(name) = self.namespace
            && facts.knows(&Kind::Namespace)
            && facts.namespace(name).is_none()
        {
            lister.note_gap(name, "no such namespace");
        }
        Ok(facts)
    }

    async fn read_namespace(&self, name: &str, facts: &mut Facts) -> Result<(), Error> {
        let fetched = cluster::fetch_namespace(&self.client, name).await?;
        facts.set(&Kind::Namespace, "", name, fetched.map(Fact::new));
        Ok(())
    }
}
