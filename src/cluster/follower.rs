//! Follows what the Policies in force demand: watches the further kinds that they read, and has the
//! API server send the further kinds that they judge.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::discovery::ServedKinds;
use super::entries::{Entries, Rules};
use super::error::Error;
use super::store::Store;
use super::watch;
use crate::model::facts::Registration;
use crate::model::kind::Kind;
use crate::model::kind_name::KindName;
use crate::policy::Config;
use crate::rules::demand::Demand;

/// Many changes at once cost one round.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(2);
/// How often to look for a named kind that is not installed, and for a change to one that is.
const INSTALL_POLL: Duration = Duration::from_secs(5);
const CHANGE_POLL: Duration = Duration::from_secs(60);

/// `configuration` names the ValidatingWebhookConfiguration, if that is known.
pub fn follow_demand(client: &Client, store: &Arc<Store>, configuration: Option<String>) {
    let follower = Follower {
        client: client.clone(),
        store: store.clone(),
        configuration,
        demand: Demand::default(),
        served: ServedKinds::default(),
        next_discovery: None,
        watches: BTreeMap::new(),
        configuration_watch: None,
        settled: None,
    };
    tokio::spawn(follower.run());
}

struct Follower {
    client: Client,
    store: Arc<Store>,
    configuration: Option<String>,
    demand: Demand,
    served: ServedKinds,
    /// `None` while no kind is named that the table lacks.
    next_discovery: Option<Instant>,
    /// By all that a watch depends on, since kinds compare only by name.
    watches: BTreeMap<String, (Kind, JoinHandle<()>)>,
    configuration_watch: Option<JoinHandle<()>>,
    /// The rules that this replica last saw in place.
    settled: Option<Rules>,
}

impl Follower {
    async fn run(mut self) {
        // Before that, no demand would look like a reason to take the rules away.
        while !self.store.is_ready() {
            sleep(SHORTEST_PAUSE).await;
        }
        let mut complaint = String::new();
        loop {
            let pause = match self.follow().await {
                Ok(()) => {
                    complaint.clear();
                    self.next_discovery
                        .map_or(Duration::MAX, |due| due - Instant::now())
                }
                // Another replica wrote first.
                Err(error) if error.code() == Some(409) => Duration::ZERO,
                Err(error) => {
                    if error.to_string() != complaint {
                        complaint = error.to_string();
                        tracing::warn!("{complaint}; trying again");
                    }
                    PAUSE_AFTER_ERROR
                }
            };
            let _ = timeout(pause, self.store.demand_changed.notified()).await;
            sleep(SHORTEST_PAUSE).await;
        }
    }

    async fn follow(&mut self) -> Result<(), Error> {
        let config = Arc::clone(&self.store.config());
        let demand = Demand::of(&config);
        if demand != self.demand {
            self.demand = demand;
            self.next_discovery = Some(Instant::now());
        }
        // The kinds of the table need not wait for those that cannot be discovered.
        let discovered = self.discover(&config).await;
        self.adjust_watches(&config).await;
        let registered = self.register(&config, discovered.is_ok()).await;
        if let Err(error) = &registered
            && error.code() == Some(403)
        {
            self.store
                .set_registration(Registration::Stuck(error.to_string()));
        }
        discovered.and(registered)
    }

    async fn discover(&mut self, config: &Config) -> Result<(), Error> {
        if self.next_discovery.is_none_or(|due| due > Instant::now()) {
            return Ok(());
        }
        let mut names = self.demand.kinds();
        names.retain(|name| name.built_in().is_none());
        self.served = ServedKinds::among(&self.client, &names).await?;

        // With `*` for its group, a Rule mostly means one of Kubernetes' own resources.
        let is_awaited = |name: &KindName| !name.is_plural || name.group.is_some();
        let is_missing =
            |name: &&KindName| is_awaited(name) && self.served.named(name, config).is_empty();
        let pause = if names.iter().any(is_missing) {
            INSTALL_POLL
        } else {
            CHANGE_POLL
        };
        self.next_discovery = (!names.is_empty()).then(|| Instant::now() + pause);
        Ok(())
    }

    async fn adjust_watches(&mut self, config: &Config) {
        let reads = self.demand.reads.iter();
        let kinds = reads.flat_map(|name| self.served.named(name, config));
        let wanted: BTreeMap<_, _> = kinds.map(|it| (format!("{it:?}"), it)).collect();

        let unwanted = self
            .watches
            .extract_if(.., |key, _| !wanted.contains_key(key));
        for (_, (kind, task)) in unwanted.collect::<Vec<_>>() {
            task.abort();
            // Once it has ended, it can bring back no record.
            let _ = task.await;
            self.store.stop_reading(&kind);
        }
        for (key, kind) in wanted {
            self.watches.entry(key).or_insert_with(|| {
                self.store.start_reading(&kind);
                let task = watch::start_on_demand(&self.client, &self.store, &kind);
                (kind, task)
            });
        }
    }

    /// `may_remove` is false where some of the rules that are wanted could not be worked out.
    async fn register(&mut self, config: &Config, may_remove: bool) -> Result<(), Error> {
        let Some(name) = self.configuration.clone() else {
            return Ok(());
        };
        let is_at_rest = self.settled.is_some() && self.configuration_watch.is_none();
        if is_at_rest && self.demand.writes.is_empty() {
            return Ok(());
        }
        let entries = Entries::read(&self.client, &name).await?;
        let wanted = self.wanted_rules(&entries.registration, config);

        if matches!(entries.registration, Registration::Filled { .. }) {
            // Another replica may know a Policy that this one has yet to see. So rules are taken
            // away only on news of our own, and two replicas never undo each other's work for ever.
            let has_news = may_remove && self.settled.as_ref() != Some(&wanted);
            let rules = if has_news {
                wanted.clone()
            } else {
                entries.rules.clone().and(&wanted)
            };
            if !entries.rules.includes(&rules) || !rules.includes(&entries.rules) {
                entries.write(&rules).await?;
            }
        }
        if may_remove {
            self.settled = Some(wanted);
        }
        let is_stuck = matches!(entries.registration, Registration::Stuck(_));
        self.watch_configuration(&name, is_stuck || !self.demand.writes.is_empty());
        self.store.set_registration(entries.registration);
        Ok(())
    }

    fn wanted_rules(&self, registration: &Registration, config: &Config) -> Rules {
        let mut rules = Rules::default();
        let writes = self.demand.writes.iter();
        for wanted in writes.filter(|it| it.obstacle(Some(registration)).is_none()) {
            for kind in self.served.named(&wanted.kind, config) {
                rules.add(wanted, &kind);
            }
        }
        rules
    }

    fn watch_configuration(&mut self, name: &str, is_needed: bool) {
        if let Some(task) = self.configuration_watch.take_if(|_| !is_needed) {
            task.abort();
        }
        if is_needed && self.configuration_watch.is_none() {
            let kind = &Kind::ValidatingWebhookConfiguration;
            let changed = self.store.demand_changed.clone();
            self.configuration_watch = Some(watch::notify_of_changes(
                &self.client,
                kind,
                None,
                name,
                changed,
            ));
        }
    }
}
