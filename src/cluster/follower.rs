//! Keeps up with what the Policies in force need. It watches the other resources that they read,
//! and registers webhook rules for the other resources that they check.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::discovery::ServedKinds;
use super::error::Error;
use super::lookups::LookupWatches;
use super::registrar::Registrar;
use super::store::Store;
use super::webhook_rules::{MUTATING, VALIDATING};
use super::webhooks::Webhooks;
use super::{watch, webhook_rules};
use crate::model::facts::{Registration, Registrations};
use crate::model::kind::Kind;
use crate::policy::Config;
use crate::rules::requirements::WebhookRequirements;

/// The least time between rounds, so that many changes at once cause only one round.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(2);
/// How often to repeat discovery for custom resources, whose CRDs can change at any time.
const CUSTOM_RESOURCE_POLL: Duration = Duration::from_secs(5);
/// How often to repeat discovery for Kubernetes' own resources, and to read unchanged CRDs again.
const SLOW_POLL: Duration = Duration::from_secs(60);

/// Starts the task that keeps watches and webhook rules in line with the configuration.
/// `configuration` is the name of the two webhook configurations, if that is known.
pub fn follow_requirements(client: &Client, store: &Arc<Store>, configuration: Option<String>) {
    configuration
        .iter()
        .for_each(|name| _ = store.configuration.set(name.clone()));
    store.facts_mut().installation = configuration;
    let follower = Follower {
        client: client.clone(),
        store: store.clone(),
        requirements: WebhookRequirements::default(),
        served: ServedKinds::default(),
        last_discovery: None,
        next_discovery: None,
        watches: BTreeMap::new(),
        lookups: LookupWatches::default(),
        allows_secrets: false,
        validating: Registrar::new(&VALIDATING),
        mutating: Registrar::new(&MUTATING),
        has_registered: false,
    };
    tokio::spawn(follower.run());
}

struct Follower {
    client: Client,
    store: Arc<Store>,
    requirements: WebhookRequirements,
    served: ServedKinds,
    /// The result of discovery when `served` was last completed from the CRDs, and when that was.
    last_discovery: Option<(ServedKinds, Instant)>,
    /// When to repeat discovery. `None` while no kind has to be discovered.
    next_discovery: Option<Instant>,
    /// The key is the kind's whole `Debug` text, since kinds compare only by name, and a watch also
    /// depends on the rest.
    watches: BTreeMap<String, (Kind, JoinHandle<()>)>,
    lookups: LookupWatches,
    allows_secrets: bool,
    validating: Registrar,
    mutating: Registrar,
    has_registered: bool,
}

impl Follower {
    async fn run(mut self) {
        // Until the store is ready, its empty requirements would remove the webhook rules.
        while !self.store.is_ready() {
            sleep(SHORTEST_PAUSE).await;
        }
        let mut complaint = String::new();
        loop {
            let pause = match self.follow().await {
                Ok(()) => {
                    complaint.clear();
                    [
                        self.next_discovery,
                        self.validating.next_look,
                        self.mutating.next_look,
                    ]
                    .into_iter()
                    .flatten()
                    .min()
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
            let _ = timeout(pause, self.store.requirements_changed.notified()).await;
            sleep(SHORTEST_PAUSE).await;
        }
    }

    async fn follow(&mut self) -> Result<(), Error> {
        let config = Arc::clone(&self.store.config());
        let requirements = WebhookRequirements::of(&config);
        if requirements != self.requirements {
            self.requirements = requirements;
            self.last_discovery = None;
            self.next_discovery = Some(Instant::now());
        }
        // If discovery fails, the built-in kinds are still watched and registered.
        let discovered = self.discover().await;
        self.adjust_watches(&config).await;
        let registered = self.register(&config, discovered.is_ok()).await;
        self.adjust_lookups(&config).await;
        match &registered {
            // The next round follows at once.
            Err(error) if error.code() == Some(409) => {}
            Err(error) if !error.is_transient() => {
                (self.store).set_registrations(Registrations::unwritable(error.to_string()));
                self.store.mark_followed(config);
            }
            _ => self.store.mark_followed(config),
        }
        discovered.and(registered)
    }

    async fn discover(&mut self) -> Result<(), Error> {
        if self.next_discovery.is_none_or(|due| due > Instant::now()) {
            return Ok(());
        }
        let names = self.requirements.kinds_to_discover();
        let mut discovered = ServedKinds::among(&self.client, &names).await?;
        discovered.choose_versions(&self.requirements);

        let is_unchanged = (self.last_discovery.as_ref())
            .is_some_and(|(last, time)| *last == discovered && time.elapsed() < SLOW_POLL);
        let mut scales = self.served.0.iter().filter_map(|it| it.scale.as_ref());
        if !is_unchanged || scales.any(|scale| !scale.is_readable) {
            self.last_discovery = Some((discovered.clone(), Instant::now()));
            discovered
                .add_details(&self.client, &self.requirements)
                .await;
            self.store.set_served(&discovered.0);
            self.served = discovered;
        }

        let pause = match names.iter().all(|name| name.is_of_kubernetes()) {
            true => SLOW_POLL,
            false => CUSTOM_RESOURCE_POLL,
        };
        self.next_discovery = (!names.is_empty()).then(|| Instant::now() + pause);
        Ok(())
    }

    async fn adjust_watches(&mut self, config: &Config) {
        let reads = self.requirements.reads.iter();
        let kinds = reads.flat_map(|name| self.served.named(name, config));
        let wanted: BTreeMap<_, _> = kinds.map(|it| (format!("{it:?}"), it)).collect();

        let unwanted = self
            .watches
            .extract_if(.., |key, _| !wanted.contains_key(key));
        for (_, (kind, task)) in unwanted.collect::<Vec<_>>() {
            task.abort();
            // Wait for the task to end, so that it cannot add a record after they are removed.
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

    async fn adjust_lookups(&mut self, config: &Config) {
        let all = config.custom_rules.lookups.iter();
        let needed = all.filter(|(source, _)| self.requirements.lookups.contains(source));
        let cluster = (&self.client, &self.store);
        (self.lookups)
            .adjust(cluster, needed.collect(), &self.served, self.allows_secrets)
            .await;
    }

    /// Updates the webhook rules. `is_complete` is false if some of the wanted rules could not be
    /// determined.
    async fn register(&mut self, config: &Config, is_complete: bool) -> Result<(), Error> {
        let Some(name) = self.store.configuration.get().cloned() else {
            return Ok(());
        };
        let is_at_rest =
            self.has_registered && !self.validating.is_watching() && !self.mutating.is_watching();
        let needs_secrets = self
            .requirements
            .lookups
            .iter()
            .any(|it| it.is_of_secrets());
        let depends_on_it = needs_secrets || !self.requirements.writes.is_empty();
        if is_at_rest && !depends_on_it {
            return Ok(());
        }
        let validating = Webhooks::read(&self.client, &VALIDATING, &name).await?;
        // A chart from before mutations may not grant this, which must not stop the validations.
        let mutating = match Webhooks::read(&self.client, &MUTATING, &name).await {
            Err(error) if error.is_transient() => return Err(error),
            result => result,
        };
        let values = validating.values;
        self.allows_secrets = values.allows_secrets;
        let registrations = Registrations {
            validating: validating.registration(values),
            mutating: match &mutating {
                Ok(webhooks) => webhooks.registration(values),
                Err(error) => Registration::Unwritable(error.to_string()),
            },
            are_pods_patched: values.are_pods_patched,
        };

        let wanted =
            webhook_rules::wanted(config, &self.requirements, &self.served, &registrations);
        for (registrar, webhooks, registration) in [
            (
                &mut self.validating,
                Some(validating),
                &registrations.validating,
            ),
            (&mut self.mutating, mutating.ok(), &registrations.mutating),
        ] {
            registrar.next_look = None;
            if let (Some(webhooks), Registration::Managed { .. }) = (webhooks, registration) {
                registrar.write(&webhooks, &wanted, is_complete).await?;
            }
        }
        self.has_registered |= is_complete;
        let is_stuck = matches!(registrations.validating, Registration::Unwritable(_));
        let mutates = self.requirements.writes.iter().any(|it| it.is_mutation);
        (self.validating).watch(&self.client, &self.store, &name, is_stuck || depends_on_it);
        (self.mutating).watch(&self.client, &self.store, &name, mutates);
        self.store.set_registrations(registrations);
        Ok(())
    }
}
