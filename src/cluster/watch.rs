//! Watches that fold objects into slim records. No whole object outlives its event.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::Client;
use kube::runtime::watcher::{self, Event};

use super::api::{self, PAGE_SIZE, RawObject};
use super::store::{Store, Stored};
use crate::model::facts::Facts;
use crate::model::kind::Kind;

/// The kinds that become facts.
pub const WATCHED: &[Kind] = &[
    Kind::Namespace,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::Job,
    Kind::CronJob,
    Kind::HorizontalPodAutoscaler,
    Kind::PodDisruptionBudget,
    Kind::StorageClass,
    Kind::PersistentVolume,
    Kind::Role,
    Kind::ClusterRole,
    Kind::RoleBinding,
    Kind::ClusterRoleBinding,
    Kind::ConfigMap,
];

const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// How often to look for a definition that is not installed.
const INSTALL_POLL: Duration = Duration::from_secs(1);

pub fn start_watches(client: &Client, store: &Arc<Store>) {
    for &kind in WATCHED
        .iter()
        .chain(&Kind::OWN)
        .filter(|kind| **kind != Kind::ConfigMap)
    {
        Watch::start(client, store, kind, None);
    }
    tokio::spawn(follow_coredns_namespaces(client.clone(), store.clone()));
    tokio::spawn(super::status::keep_current(client.clone(), store.clone()));
}

/// ConfigMaps are watched only where CoreDNS may live, and a Policy can add such a namespace at any time.
async fn follow_coredns_namespaces(client: Client, store: Arc<Store>) {
    let mut watched = BTreeSet::new();
    loop {
        for namespace in store
            .config()
            .coredns_namespaces()
            .filter(|namespace| watched.insert((*namespace).to_owned()))
        {
            Watch::start(&client, &store, Kind::ConfigMap, Some(namespace.to_owned()));
        }
        tokio::time::sleep(INSTALL_POLL).await;
    }
}

/// Wakes a task whenever one object may have changed.
pub fn notify_of_changes(api: kube::Api<RawObject>, name: &str, changed: Arc<tokio::sync::Notify>) {
    let mut events = watcher::watcher(
        api,
        watcher::Config::default().fields(&format!("metadata.name={name}")),
    )
    .boxed();
    tokio::spawn(async move {
        while let Some(event) = events.next().await {
            changed.notify_one();
            if event.is_err() {
                tokio::time::sleep(2 * INSTALL_POLL).await;
            }
        }
    });
}

struct Watch {
    kind: Kind,
    namespace: Option<String>,
    store: Arc<Store>,
    /// A list in progress. It replaces the live records only once it is whole.
    listed: Facts,
    listed_resources: BTreeMap<(Kind, String), Stored>,
    /// The failure last logged, so that a lasting one is logged once.
    complaint: Option<String>,
}

impl Watch {
    fn start(client: &Client, store: &Arc<Store>, kind: Kind, namespace: Option<String>) {
        let watch = Self {
            kind,
            namespace,
            store: store.clone(),
            listed: Facts::default(),
            listed_resources: BTreeMap::new(),
            complaint: None,
        };
        tokio::spawn(watch.keep_up(client.clone()));
    }

    /// Lists again after any failure: only a finished list proves that the records are current.
    async fn keep_up(mut self, client: Client) {
        let (kind, mut delay, mut absent) = (self.kind, FIRST_RETRY, false);
        loop {
            let started = tokio::time::Instant::now();
            let config = watcher::Config::default().page_size(PAGE_SIZE);
            let mut events =
                watcher::watcher(api::api(&client, kind, self.namespace.as_deref()), config)
                    .boxed();
            let failure = loop {
                match events.next().await {
                    Some(Ok(event)) => {
                        absent &= matches!(event, Event::Init);
                        self.apply(event);
                    }
                    Some(Err(error)) => break explain(error),
                    None => break (None, "the watch ended".to_owned()),
                }
            };
            drop(events);
            if Kind::OWN.contains(&kind) && api::is_not_installed(&client, failure.0).await {
                if !std::mem::replace(&mut absent, true) {
                    tracing::info!(
                        resource = kind.plural(),
                        "the CustomResourceDefinition is not installed"
                    );
                    self.apply(Event::Init);
                    self.apply(Event::InitDone);
                }
                tokio::time::sleep(INSTALL_POLL).await;
                continue;
            }
            absent = false;
            self.store.facts_mut().unknown.insert(kind);
            if self.complaint.replace(failure.1.clone()).as_ref() != Some(&failure.1) {
                tracing::warn!(
                    resource = kind.plural(),
                    cause = failure.1,
                    "not synced: {}",
                    consequence(kind)
                );
            }
            delay = if started.elapsed() > 4 * SLOWEST_RETRY {
                FIRST_RETRY
            } else {
                (2 * delay).min(SLOWEST_RETRY)
            };
            tokio::time::sleep(delay).await;
        }
    }

    fn apply(&mut self, event: Event<RawObject>) {
        let (kind, store) = (self.kind, &self.store);
        let (is_own, key) = (Kind::OWN.contains(&kind), |object: &RawObject| {
            (kind, object.name().to_owned())
        });
        match event {
            Event::Init => {
                (self.listed, self.listed_resources) = Default::default();
                self.listed.corefiles.extend(
                    self.namespace
                        .clone()
                        .map(|namespace| (namespace, BTreeMap::new())),
                );
            }
            Event::InitApply(object) if is_own => drop(
                self.listed_resources
                    .insert(key(&object), Stored::read(kind, &object)),
            ),
            Event::InitApply(object) => {
                self.listed
                    .set(kind, object.namespace(), object.name(), object.fact(kind))
            }
            Event::Apply(object) if is_own => {
                let stored = Stored::read(kind, &object);
                store.change_sources(|sources| drop(sources.stored.insert(key(&object), stored)));
            }
            Event::Apply(object) => {
                let fact = object.fact(kind);
                store
                    .facts_mut()
                    .set(kind, object.namespace(), object.name(), fact);
            }
            Event::Delete(object) if is_own => {
                store.change_sources(|sources| drop(sources.stored.remove(&key(&object))))
            }
            Event::Delete(object) => {
                store
                    .facts_mut()
                    .set(kind, object.namespace(), object.name(), None)
            }
            Event::InitDone => {
                if is_own {
                    store.change_sources(|sources| {
                        sources.stored.retain(|key, _| key.0 != kind);
                        sources.stored.append(&mut self.listed_resources);
                    });
                } else {
                    store.facts_mut().exchange(kind, &mut self.listed);
                    // The old records are freed outside the lock.
                    self.listed = Facts::default();
                }
                store.mark_synced(kind);
                if self.complaint.take().is_some() {
                    tracing::info!(resource = kind.plural(), "synced again");
                }
            }
        }
    }
}

fn explain(error: watcher::Error) -> (Option<u16>, String) {
    match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => (api::status_code(&error), api::describe(&error)),
        watcher::Error::WatchError(status) => (Some(status.code), status.message),
        other => (None, other.to_string()),
    }
}

fn consequence(kind: Kind) -> &'static str {
    match kind {
        _ if kind == Kind::Namespace || Kind::OWN.contains(&kind) => {
            "the last known state stays in force, if there is one"
        }
        Kind::Role | Kind::ClusterRole | Kind::RoleBinding | Kind::ClusterRoleBinding => {
            "PodSecurityPolicy grants cost more API calls"
        }
        _ => "rules that need it deny nothing",
    }
}
