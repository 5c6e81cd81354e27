//! What `serve` knows at this moment: written by watches and file reloads, read by requests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use arc_swap::ArcSwap;
use serde_json::Value;
use tokio::sync::Notify;

use super::api::RawObject;
use super::watch::WATCHED;
use crate::load::{Loaded, Resources};
use crate::model::facts::Facts;
use crate::model::kind::Kind;
use crate::model::view::{FieldError, decode};
use crate::policy::{Config, Resource};

/// Without these no pod can be judged, so a replica is not ready until it has read each once.
const ESSENTIAL: [Kind; 4] = [
    Kind::Namespace,
    Kind::Policy,
    Kind::Exception,
    Kind::PodSecurityPolicy,
];

pub struct Store {
    facts: RwLock<Facts>,
    config: ArcSwap<Config>,
    sources: Mutex<Sources>,
    ready: AtomicBool,
    pub(super) resources_changed: Notify,
}

#[derive(Default)]
pub(super) struct Sources {
    pub files: Resources,
    pub stored: BTreeMap<(Kind, String), Stored>,
    never_read: BTreeSet<Kind>,
    warning: Option<String>,
}

/// A custom resource.
pub(super) struct Stored {
    pub resource: Option<Resource>,
    pub error: Option<FieldError>,
    pub uid: Value,
    pub generation: Value,
    /// Its Ready condition, as the cluster has it.
    pub condition: Value,
}

impl Stored {
    pub fn read(kind: Kind, object: &RawObject) -> Self {
        let (resource, error) = object.resource(kind);
        match (&error, resource.as_ref().and_then(Resource::warning)) {
            (Some(error), _) => {
                tracing::error!(%kind, name = object.name(), %error, "a stored resource is invalid")
            }
            (None, Some(warning)) => tracing::warn!("{warning}"),
            (None, None) => {}
        }
        let value: Value = decode(object.json()).unwrap_or_default();
        let (uid, generation) = (
            value["metadata"]["uid"].clone(),
            value["metadata"]["generation"].clone(),
        );
        Self {
            resource,
            error,
            uid,
            generation,
            condition: value["status"]["conditions"][0].clone(),
        }
    }
}

impl Store {
    pub fn new(live: bool) -> Self {
        let mut facts = Facts {
            live,
            ..Facts::default()
        };
        facts
            .unknown
            .extend(WATCHED.iter().chain(&Kind::OWN).filter(|_| live));
        let never_read = ESSENTIAL.into_iter().filter(|_| live).collect();
        Self {
            facts: RwLock::new(facts),
            config: ArcSwap::default(),
            sources: Mutex::new(Sources {
                never_read,
                ..Sources::default()
            }),
            ready: AtomicBool::new(!live),
            resources_changed: Notify::new(),
        }
    }

    pub fn facts(&self) -> RwLockReadGuard<'_, Facts> {
        self.facts.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn facts_mut(&self) -> RwLockWriteGuard<'_, Facts> {
        self.facts.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn config(&self) -> arc_swap::Guard<Arc<Config>> {
        self.config.load()
    }

    pub(super) fn sources(&self) -> MutexGuard<'_, Sources> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stays true while the API server is away: the last known policy is better than no replica at all.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Acquire)
    }

    pub fn waiting_for(&self) -> Vec<Kind> {
        self.sources().never_read.iter().copied().collect()
    }

    /// Each watched kind, and whether its records are current.
    pub fn sync_states(&self) -> Vec<(Kind, bool)> {
        let facts = self.facts();
        WATCHED
            .iter()
            .chain(&Kind::OWN)
            .filter(|_| facts.live)
            .map(|&kind| (kind, facts.knows(kind)))
            .collect()
    }

    pub fn invalid_resources(&self, kind: Kind) -> usize {
        self.sources()
            .stored
            .iter()
            .filter(|(key, stored)| key.0 == kind && stored.error.is_some())
            .count()
    }

    /// In a cluster, the files' context objects are ignored: the cluster's own are the truth.
    pub fn set_files(&self, loaded: Loaded) {
        if !self.facts().live {
            *self.facts_mut() = loaded.facts;
        }
        self.change_sources(|sources| sources.files = loaded.resources);
    }

    /// A file replaces a custom resource of the same kind and name.
    pub(super) fn change_sources(&self, change: impl FnOnce(&mut Sources)) {
        let mut sources = self.sources();
        change(&mut sources);
        let stored = sources
            .stored
            .iter()
            .filter(|(key, _)| !sources.files.contains_key(key));
        let config = Config::new(
            stored
                .filter_map(|(_, stored)| stored.resource.as_ref())
                .chain(sources.files.values()),
        );
        let warning = config
            .warning()
            .filter(|_| !sources.never_read.contains(&Kind::Policy));
        if let Some(warning) = warning.as_ref().filter(|_| warning != sources.warning) {
            tracing::warn!("{warning}");
        }
        sources.warning = warning;
        self.config.store(Arc::new(config));
        self.resources_changed.notify_one();
    }

    pub(super) fn mark_synced(&self, kind: Kind) {
        self.facts_mut().unknown.remove(&kind);
        let mut sources = self.sources();
        if sources.never_read.remove(&kind) && sources.never_read.is_empty() {
            drop(sources);
            self.change_sources(|_| {});
            self.ready.store(true, Ordering::Release);
        }
    }
}
