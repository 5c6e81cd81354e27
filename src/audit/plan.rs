//! Decides which kinds a scan lists: a fixed set, and the kinds that the Policies in force need.

use std::collections::BTreeSet;

use super::lister::{Lister, Listing, NamespaceSet};
use crate::cluster::{ApiGroups, Error, ServedKinds};
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::rules::activation::MatchedOperation;
use crate::rules::cached_resource::CachedResource;
use crate::rules::check::NamespaceFilter;
use crate::rules::requirements::WebhookRequirements;
use crate::rules::table;

/// What a scan must list, given the policy and the kinds that the cluster serves.
pub(super) struct Plan<'a> {
    pub config: &'a Config,
    pub requirements: WebhookRequirements,
    pub served: ServedKinds,
}

impl<'a> Plan<'a> {
    /// Uses API discovery to find which of the kinds that the policy names are served.
    pub async fn new(config: &'a Config, lister: &mut Lister<'_>) -> Result<Self, Error> {
        let requirements = WebhookRequirements::of(config);
        let names = requirements.kinds_to_discover();
        let groups = ApiGroups::read(lister.client).await;
        lister.groups = lister
            .unless_refused("discovery", groups)?
            .unwrap_or_default();
        for group in BTreeSet::from_iter(names.iter().filter_map(|it| it.group.as_deref())) {
            if lister.groups.is_stale(group) {
                lister.note_gap(group, "not scanned: the server of this API group is down");
            }
        }
        let served = ServedKinds::among(lister.client, &names).await;
        let mut served = lister
            .unless_refused("discovery", served)?
            .unwrap_or_default();
        served.choose_versions(&requirements);
        Ok(Self {
            config,
            requirements,
            served,
        })
    }

    /// The kinds that rules look up as facts. They are listed before any object is checked.
    pub fn needed(&self) -> Vec<Listing> {
        let fixed = table::scanned(self.config).map(|(kind, need)| listing(kind, need));
        let mut needed: Vec<_> = fixed.collect();
        let reads = self.requirements.reads.iter();
        for kind in reads.flat_map(|name| self.served.named(name, self.config)) {
            if needed.iter().all(|listed| listed.kind != kind) {
                needed.extend(
                    table::cached_resources_of(&kind)
                        .next()
                        .map(|need| listing(&kind, need)),
                );
            }
        }
        needed
    }

    /// The kinds that some rule mutates or validates, in the order in which to check them.
    pub fn checked(&self) -> Vec<Listing> {
        let mut checked = Vec::new();
        for kind in Kind::BUILT_IN {
            let namespaces = match table::namespace_filter_of(kind) {
                Some(NamespaceFilter::AllButExcluded | NamespaceFilter::All) => {
                    NamespaceSet::Scanned
                }
                Some(NamespaceFilter::CoreDnsNamespaces) => NamespaceSet::CoreDnsNamespaces,
                None => continue,
            };
            let kind = kind.clone();
            checked.push(Listing { kind, namespaces });
        }

        let writes = self.requirements.writes.iter();
        let writes = writes.filter(|wanted| wanted.write != MatchedOperation::Delete);
        for kind in writes.flat_map(|wanted| self.served.named(&wanted.kind, self.config)) {
            let namespaces = NamespaceSet::Scanned;
            match checked.iter_mut().find(|listed| listed.kind == kind) {
                Some(listed) => listed.namespaces = namespaces,
                None => checked.push(Listing { kind, namespaces }),
            }
        }
        // Pods go last, because they are reported under their workloads, and because the status of
        // PDBs decides which pods block a drain.
        checked.sort_by_key(|listing| listing.kind == Kind::Pod);
        checked
    }
}

fn listing(kind: &Kind, need: &CachedResource) -> Listing {
    let namespaces = if need.is_only_in_coredns_namespaces {
        NamespaceSet::CoreDnsNamespaces
    } else if need.is_in_every_namespace {
        NamespaceSet::Cluster
    } else {
        NamespaceSet::Scanned
    };
    let kind = kind.clone();
    Listing { kind, namespaces }
}
