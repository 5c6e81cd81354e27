//! What `serve` knows at this moment: written by watches and file reloads, read by requests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::pauses;
use super::stored::Stored;
use crate::load::{Loaded, Resources};
use crate::model::facts::{Facts, LookupSource, Registrations, ServedResource};
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::policy::level::Level;
use crate::rules::custom::lookups::LookedUp;
use crate::rules::requirements::WebhookRequirements;
use crate::rules::{outage, table};

const LONGEST_BATCH: Duration = Duration::from_millis(500);

/// The configuration and the facts that all requests of one replica share.
pub struct Store {
    pub outage_level: Option<Level>,
    /// The name of the ValidatingWebhookConfiguration, if that is known.
    pub(super) configuration: OnceLock<String>,
    facts: RwLock<Facts>,
    config: ArcSwap<Config>,
    sources: Mutex<Sources>,
    ready: AtomicBool,
    has_tried_lookups: AtomicBool,
    /// Notified when the configuration has to be rebuilt from its sources.
    sources_changed: Notify,
    pub(super) resources_changed: Notify,
    pub(super) requirements_changed: Arc<Notify>,
    /// The last configuration for which discovery has run and webhook rules have been written.
    followed: ArcSwap<Config>,
    /// For each add-on kind, notified when a request shows that the kind is installed.
    request_signals: BTreeMap<&'static Kind, Notify>,
}

/// What the configuration is made from.
#[derive(Default)]
pub(super) struct Sources {
    pub files: Resources,
    pub stored: BTreeMap<(Kind, String), Stored>,
    /// The kinds that are needed to check any pod, and have not been read yet. A replica is not
    /// ready until this is empty.
    never_read: BTreeSet<Kind>,
    /// The kinds that are watched only while some Policy needs them, and for each, whether the API
    /// server refused the last attempt to read it.
    pub on_demand: BTreeMap<Kind, bool>,
    /// The warning that was last logged, so that a lasting warning is logged only once.
    warning: Option<String>,
}

fn watched_kinds() -> impl Iterator<Item = &'static Kind> {
    table::watched().map(|(kind, _)| kind).chain(Kind::OWN)
}

impl Store {
    /// An empty store. `live` says whether watches will fill it. If not, it is ready at once.
    pub fn new(live: bool, outage_level: Option<Level>) -> Self {
        let mut facts = Facts::default();
        let mut sources = Sources::default();
        if live {
            facts = Facts::of_cluster();
            facts.unknown.extend(watched_kinds().cloned());
            let on_demand = table::opt_in_rules().flat_map(|opt_in| opt_in.activation.reads);
            facts.unknown.extend(on_demand.cloned());
            sources.never_read.insert(Kind::Namespace);
            sources.never_read.extend(Kind::OWN.iter().cloned());
        }
        let add_ons = watched_kinds().filter(|kind| kind.is_add_on());
        Self {
            outage_level,
            facts: RwLock::new(facts),
            config: ArcSwap::default(),
            sources: Mutex::new(sources),
            ready: AtomicBool::new(!live),
            has_tried_lookups: AtomicBool::new(!live),
            configuration: OnceLock::new(),
            sources_changed: Notify::new(),
            resources_changed: Notify::new(),
            requirements_changed: Arc::default(),
            followed: ArcSwap::default(),
            request_signals: add_ons.map(|kind| (kind, Notify::new())).collect(),
        }
    }

    /// Locks the facts for reading. Watches cannot update the facts while the guard is held.
    pub fn facts(&self) -> RwLockReadGuard<'_, Facts> {
        self.facts.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the facts for writing. Requests wait while the guard is held.
    pub(super) fn facts_mut(&self) -> RwLockWriteGuard<'_, Facts> {
        self.facts.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The configuration that is in force now. This takes no lock.
    pub fn config(&self) -> arc_swap::Guard<Arc<Config>> {
        self.config.load()
    }

    /// Locks the files and custom resources that the configuration is built from.
    pub(super) fn sources(&self) -> MutexGuard<'_, Sources> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the namespaces and Plimsoll's own kinds have each been read once. This stays true
    /// while the API server is unreachable: the last known policy is better than no replica at all.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Acquire)
    }

    /// Whether the objects of a lookup have been listed with all the fields that the Rules read, or
    /// that has failed.
    pub(super) fn has_settled(&self, source: &LookupSource) -> bool {
        let (config, facts) = (self.config(), self.facts());
        let projection = config.custom_rules.lookups.get(source);
        projection
            .is_none_or(|it| LookedUp::of(&facts, source).is_some_and(|own| own.is_settled(it)))
    }

    /// The lookups that a new replica has yet to list or fail on. It should get no requests until
    /// then. Lookups that are added later never make a replica unready.
    pub fn first_lookups(&self) -> Vec<LookupSource> {
        if self.has_tried_lookups.load(Ordering::Acquire) || !self.is_ready() {
            return Vec::new();
        }
        let mut pending = Vec::from_iter(WebhookRequirements::of(&self.config()).lookups);
        pending.retain(|source| !self.has_settled(source));
        self.has_tried_lookups
            .fetch_or(pending.is_empty(), Ordering::Release);
        pending
    }

    /// Records a request for a kind. If the kind's watch is waiting for its CRD, the watch retries.
    pub fn note_request_for(&self, kind: &Kind) {
        if kind.is_add_on()
            && let Some(request_signal) = self.request_signals.get(kind)
        {
            request_signal.notify_one();
        }
    }

    /// Waits until a request for this add-on kind arrives. For any other kind it never returns.
    pub(super) async fn request_signal_of(&self, kind: &Kind) {
        match self.request_signals.get(kind) {
            Some(request_signal) => request_signal.notified().await,
            None => std::future::pending().await,
        }
    }

    /// The kinds that still have to be read before the replica is ready.
    pub fn waiting_for(&self) -> Vec<Kind> {
        self.sources().never_read.iter().cloned().collect()
    }

    /// The namespaces in which the current configuration may run the `coredns` rules.
    pub(super) fn coredns_namespaces(&self) -> BTreeSet<String> {
        let config = self.config();
        config.coredns_namespaces().map(str::to_owned).collect()
    }

    /// Each watched kind, and whether its records are current wherever it is watched.
    pub fn sync_states(&self) -> Vec<(Kind, bool)> {
        let namespaces = self.coredns_namespaces();
        let on_demand: Vec<_> = self.sources().on_demand.keys().cloned().collect();
        let facts = self.facts();
        if !facts.live {
            return Vec::new();
        }
        let is_current = |kind: &Kind| {
            facts.knows(kind) && namespaces.iter().all(|name| facts.knows_within(kind, name))
        };
        let kinds = watched_kinds().cloned().chain(on_demand);
        kinds
            .map(|kind| (kind.clone(), is_current(&kind)))
            .collect()
    }

    /// How many stored objects of one of Plimsoll's own kinds are invalid.
    pub fn invalid_resources(&self, kind: &Kind) -> usize {
        let sources = self.sources();
        let invalid = sources
            .stored
            .iter()
            .filter(|(_, stored)| stored.error.is_some());
        invalid.filter(|((own, _), _)| own == kind).count()
    }

    /// Puts the `--policy` files in force. The other objects in the files, such as Namespaces, are
    /// used as facts only without a cluster.
    pub fn set_files(&self, loaded: Loaded) {
        if !self.facts().live {
            *self.facts_mut() = loaded.facts;
        }
        // Files do not pass through admission, so this warning can only be logged.
        if let Some(level) = self.outage_level
            && let Some(shortfall) =
                outage::shortfall(&Config::new(loaded.resources.values()), level)
        {
            tracing::warn!("{shortfall}");
        }
        self.change_sources(|sources| sources.files = loaded.resources);
    }

    /// Makes the change, and puts the resulting configuration in force.
    pub(super) fn change_sources(&self, change: impl FnOnce(&mut Sources)) {
        let mut sources = self.sources();
        change(&mut sources);
        let config = sources.config();
        sources.log_warning(&config);
        self.config.store(Arc::new(config));
        self.resources_changed.notify_one();
        self.requirements_changed.notify_one();
    }

    /// Makes the change, and leaves it to `keep_config_current` to put the change in force.
    pub(super) fn change_sources_soon(&self, change: impl FnOnce(&mut Sources)) {
        change(&mut self.sources());
        self.sources_changed.notify_one();
    }

    /// Runs for ever, and rebuilds the configuration when its sources change. A single change is in
    /// force at once, and a stream of changes is applied in batches.
    pub(super) async fn keep_config_current(self: Arc<Self>) {
        loop {
            self.sources_changed.notified().await;
            let started = Instant::now();
            self.change_sources(|_| {});
            sleep(pauses::rest_after(started.elapsed(), LONGEST_BATCH)).await;
        }
    }

    /// Records the state of the webhook configuration, and wakes the task that writes statuses.
    pub(super) fn set_registrations(&self, registrations: Registrations) {
        self.facts_mut().registrations = Some(registrations);
        self.resources_changed.notify_one();
    }

    /// Records the result of discovery, and wakes the task that writes statuses.
    pub(super) fn set_served(&self, served: &[ServedResource]) {
        self.facts_mut().served = Some(served.into());
        self.resources_changed.notify_one();
    }

    /// Records that discovery and the webhook rules are up to date for this configuration, and
    /// wakes the task that writes statuses.
    pub(super) fn mark_followed(&self, config: Arc<Config>) {
        self.followed.store(config);
        self.resources_changed.notify_one();
    }

    /// The configuration that the webhook's registration reflects.
    pub(super) fn followed_config(&self) -> Arc<Config> {
        self.followed.load_full()
    }

    /// Records that an on-demand watch is starting. The kind is unknown until it has been listed.
    pub(super) fn start_reading(&self, kind: &Kind) {
        self.mark_stale(kind, None);
        self.sources().on_demand.insert(kind.clone(), false);
    }

    /// Records that an on-demand watch has ended, and drops the records of its kind.
    pub(super) fn stop_reading(&self, kind: &Kind) {
        self.sources().on_demand.remove(kind);
        let mut facts = self.facts_mut();
        facts.forget(kind);
        // A built-in kind becomes unknown, so that the next Policy does not take it for an empty
        // list. A kind that a Policy named is no longer a workload, so its absence is no gap in
        // what PDBs cover.
        if kind.is_built_in() {
            facts.unknown.insert(kind.clone());
        } else {
            facts.unknown.remove(kind);
        }
    }

    /// Records that RBAC refused the on-demand watch of a kind, which statuses then report.
    pub(super) fn mark_refused(&self, kind: &Kind) {
        self.sources().set_refused(kind, true);
    }

    /// Records that the records of a kind are not current. `namespace` is set for a watch of one
    /// namespace.
    pub(super) fn mark_stale(&self, kind: &Kind, namespace: Option<&str>) {
        let mut facts = self.facts_mut();
        match namespace {
            Some(namespace) => facts.set_known_within(kind, namespace, false),
            None => drop(facts.unknown.insert(kind.clone())),
        }
    }

    /// Records that the records of a kind are current, in one namespace or, with `None`, in all.
    /// The replica becomes ready once every kind that it waits for has been read.
    pub(super) fn mark_synced(&self, kind: &Kind, namespace: Option<&str>) {
        if let Some(namespace) = namespace {
            self.facts_mut().set_known_within(kind, namespace, true);
            return;
        }
        self.facts_mut().unknown.remove(kind);
        let mut sources = self.sources();
        sources.set_refused(kind, false);
        if sources.never_read.remove(kind) && sources.never_read.is_empty() {
            sources.log_warning(&self.config());
            self.ready.store(true, Ordering::Release);
        }
    }
}

impl Sources {
    fn set_refused(&mut self, kind: &Kind, is_refused: bool) {
        if let Some(state) = self.on_demand.get_mut(kind) {
            *state = is_refused;
        }
    }

    /// A file replaces a custom resource of the same kind and name.
    fn config(&self) -> Config {
        let unreplaced = self
            .stored
            .iter()
            .filter(|(key, _)| !self.files.contains_key(key));
        let stored = unreplaced.filter_map(|(_, stored)| stored.resource.as_ref());
        Config::new(stored.chain(self.files.values()))
    }

    fn log_warning(&mut self, config: &Config) {
        // The cause of a warning may only be that the Policies have not been read yet.
        if self.never_read.contains(&Kind::Policy) {
            return;
        }
        let warning = config.warning();
        if warning != self.warning
            && let Some(warning) = &warning
        {
            tracing::warn!("{warning}");
        }
        self.warning = warning;
    }
}
