//! Reads the cluster's objects that rules look up while they check another object.

use std::collections::BTreeSet;

use kube::Client;

use super::lister::{Lister, Listing, NamespaceSet};
use super::plan::Plan;
use crate::cluster::{self, Error, RawObject};
use crate::manifest::InputError;
use crate::model::facts::{Fact, Facts, LookupSource};
use crate::model::json::decode_value;
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::policy::custom::Projection;
use crate::rules::custom::lookups::LookedUp;

/// What was read from a cluster before any object is checked.
pub struct Context {
    pub facts: Facts,
    /// The uid of kube-system, if kube-system was among the namespaces that were listed.
    pub(super) cluster_id: Option<String>,
    pub(super) kubernetes_version: String,
}

impl Context {
    /// Reads the context for objects that are about to be created in `namespaces`, or in any
    /// namespace for `None`. Also returns a notice if some resources could not be read.
    pub async fn around(
        client: &Client,
        config: &Config,
        namespaces: Option<&[String]>,
    ) -> Result<(Self, Option<InputError>), Error> {
        let mut lister = Lister::new(client, namespaces);
        let plan = Plan::new(config, &mut lister).await?;
        let needed = plan.needed();
        lister.expect_lists(needed.len());
        let context = Self::read(&plan, &needed, &mut lister).await?;
        let unread = BTreeSet::from_iter(lister.into_gaps().into_iter().map(|gap| gap.file));
        let notice = (!unread.is_empty()).then(|| {
            let resources = Vec::from_iter(unread).join(", ");
            let cause =
                format!("cannot read {resources}, so findings that depend on them may be wrong");
            InputError::in_file("the cluster", cause)
        });
        Ok((context, notice))
    }

    /// Reads the Kubernetes version, and records each object of the `needed` listings as a fact.
    pub(super) async fn read(
        plan: &Plan<'_>,
        needed: &[Listing],
        lister: &mut Lister<'_>,
    ) -> Result<Self, Error> {
        let mut context = Self {
            facts: Facts::of_cluster(),
            cluster_id: None,
            kubernetes_version: cluster::kubernetes_version(lister.client).await?,
        };
        let minor = context.kubernetes_version.split('.').nth(1);
        context.facts.kubernetes_minor = minor.and_then(|it| it.parse().ok());
        if !plan.served.0.is_empty() {
            context.facts.served = Some(plan.served.0.clone().into());
        }
        for listing in needed {
            match (&listing.kind, lister.only) {
                // A user who scans only some namespaces may have no permission to list all
                // Namespaces.
                (Kind::Namespace, Some(names)) => context.fetch_namespaces(names, lister).await?,
                _ => context.list(listing, plan.config, lister).await?,
            }
        }
        let lookups = plan.config.custom_rules.lookups.iter();
        for (source, projection) in lookups.filter(|it| plan.requirements.lookups.contains(it.0)) {
            *context.facts.looked_up_mut(source) =
                look_up(source, projection, plan, lister).await?;
        }
        Ok(context)
    }

    async fn list(
        &mut self,
        listing: &Listing,
        config: &Config,
        lister: &mut Lister<'_>,
    ) -> Result<(), Error> {
        let Self {
            facts, cluster_id, ..
        } = self;
        let kind = &listing.kind;
        let record = |object: RawObject| {
            if *kind == Kind::Namespace && object.name() == "kube-system" {
                let whole = decode_value(object.json()).unwrap_or_default();
                *cluster_id = whole["metadata"]["uid"].as_str().map(str::to_owned);
            }
            facts.set(kind, object.namespace(), object.name(), object.fact(kind));
        };
        let listed = lister.list(listing, config, record).await?;
        if listing.namespaces == NamespaceSet::CoreDnsNamespaces {
            facts.read_by_namespace(kind);
            for namespace in &listed.namespaces {
                facts.set_known_within(kind, namespace, true);
            }
        } else if listed.has_gap {
            facts.unknown.insert(kind.clone());
        }
        Ok(())
    }

    async fn fetch_namespaces(
        &mut self,
        names: &[String],
        lister: &mut Lister<'_>,
    ) -> Result<(), Error> {
        let kind = &Kind::Namespace;
        for name in names {
            let read = cluster::fetch_namespace(lister.client, name).await;
            match lister.unless_refused(&kind.resource(), read)? {
                Some(fetched) => self.facts.set(kind, "", name, fetched.map(Fact::new)),
                None => self.facts.unknown.extend([kind.clone()]),
            }
        }
        Ok(())
    }
}

/// Lists the objects of a lookup. Only the scanned namespaces are listed, unless some Rule looks
/// beyond the namespace of its object.
async fn look_up(
    source: &LookupSource,
    projection: &Projection,
    plan: &Plan<'_>,
    lister: &mut Lister<'_>,
) -> Result<LookedUp, Error> {
    if source.is_of_secrets()
        && let Some(cause) = cluster::obstacle_to_secrets(lister.client).await
    {
        return Ok(LookedUp::failed(cause));
    }
    let kind = match plan.served.of_source(source) {
        Ok(kind) => kind.clone(),
        Err(cause) => return Ok(LookedUp::failed(cause)),
    };
    let mut lookups = plan.config.custom_rules.iter().flat_map(|it| &it.lookups);
    let namespaces = match &source.namespace {
        Some(name) => NamespaceSet::One(name.clone()),
        None if lookups.any(|it| it.source == *source && it.is_of_all_namespaces) => {
            NamespaceSet::Cluster
        }
        None => NamespaceSet::Scanned,
    };
    let listing = Listing { kind, namespaces };
    let mut table = LookedUp::new(projection);
    let record = |it: RawObject| {
        if source.has(it.namespace(), it.name()) {
            table.set(
                it.namespace(),
                it.name(),
                Some(it.looked_up(&listing.kind, projection)),
            );
        }
    };
    Ok(
        match lister.list(&listing, plan.config, record).await?.has_gap {
            true => LookedUp::failed(format!("{source} could not be listed")),
            false => table,
        },
    )
}
