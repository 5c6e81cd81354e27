//! Watches the objects that the Rules in force look up.

use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::sync::Arc;

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::Client;
use kube::api::{Api, PostParams};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::api::call;
use super::discovery::ServedKinds;
use super::error::{Error, lack_of_permission};
use super::feed::{Event, Feed};
use super::fetch::DEADLINE;
use super::installed::Installed;
use super::pauses::Backoff;
use super::store::Store;
use super::webhook_rules::VALIDATING;
use super::webhooks::Webhooks;
use crate::model::facts::LookupSource;
use crate::model::kind::Kind;
use crate::policy::custom::Projection;
use crate::rules::custom::lookups::LookedUp;

const NO_SECRETS: &str = "a lookup of Secrets needs the chart's webhook.allowSecrets";

/// What is to be kept of one source: the kind that the cluster serves and its fields, or else why
/// the source cannot be read.
type Wanted = (Result<Kind, String>, Projection);

/// The running watches.
#[derive(Default)]
pub(super) struct LookupWatches(BTreeMap<LookupSource, (Wanted, Option<JoinHandle<()>>)>);

impl LookupWatches {
    /// Starts, restarts and ends watches, so that exactly these sources are watched.
    pub async fn adjust(
        &mut self,
        (client, store): (&Client, &Arc<Store>),
        sources: BTreeMap<&LookupSource, &Projection>,
        served: &ServedKinds,
        allows_secrets: bool,
    ) {
        let mut running = take(&mut self.0);
        for (source, projection) in sources {
            let kind = match served.of_source(source) {
                _ if source.is_of_secrets() && !allows_secrets => Err(NO_SECRETS.to_owned()),
                found => found.cloned(),
            };
            let wanted = (kind, projection.clone());
            let task = match running.remove(source) {
                Some((old, task)) if is_same(&old, &wanted) => task,
                old => {
                    end(old.and_then(|(_, task)| task)).await;
                    start(client, store, source, &wanted)
                }
            };
            self.0.insert(source.clone(), (wanted, task));
        }
        for (source, (_, task)) in running {
            end(task).await;
            store.facts_mut().forget_looked_up(&source);
        }
    }
}

/// Kinds compare only by name, and a watch also depends on the version.
fn is_same(old: &Wanted, new: &Wanted) -> bool {
    old == new && old.0.as_ref().map(Kind::version) == new.0.as_ref().map(Kind::version)
}

/// Waits for the task to end, so that it cannot change its table afterwards.
async fn end(task: Option<JoinHandle<()>>) {
    if let Some(task) = task {
        task.abort();
        let _ = task.await;
    }
}

fn start(
    client: &Client,
    store: &Arc<Store>,
    source: &LookupSource,
    (kind, projection): &Wanted,
) -> Option<JoinHandle<()>> {
    let watch = |kind: &Kind| Watch {
        store: store.clone(),
        source: source.clone(),
        kind: kind.clone(),
        projection: projection.clone(),
        listed: LookedUp::default(),
    };
    match kind {
        Ok(kind) => Some(tokio::spawn(watch(kind).keep_up(client.clone()))),
        Err(cause) => {
            tracing::warn!(%source, cause, "a lookup cannot be read");
            *store.facts_mut().looked_up_mut(source) = LookedUp::failed(cause.clone());
            store.resources_changed.notify_one();
            None
        }
    }
}

struct Watch {
    store: Arc<Store>,
    source: LookupSource,
    kind: Kind,
    projection: Projection,
    /// The objects of a list in progress. They replace the live ones once the list is complete.
    listed: LookedUp,
}

impl Watch {
    async fn keep_up(mut self, client: Client) {
        let mut feed = Feed::new(&client, &self.kind, self.source.namespace.as_deref());
        if let Some(name) = &self.source.name {
            feed = feed.only_named(name);
        }
        let mut backoff = Backoff::default();
        loop {
            let started = Instant::now();
            let error = feed.follow(|event| self.apply(event)).await;
            // The API server ends a watch whose `resourceVersion` is too old, which is routine.
            if error.code() != Some(410) {
                self.set_failure(Some(cause_of(&error, &self.source)));
            }
            sleep(backoff.after_a_try_of(started.elapsed())).await;
        }
    }

    fn apply(&mut self, event: Event) {
        let (kind, projection) = (&self.kind, &self.projection);
        match event {
            Event::ListStarts => self.listed = LookedUp::new(projection),
            Event::Listed(it) => {
                (self.listed).set(
                    it.namespace(),
                    it.name(),
                    Some(it.looked_up(kind, projection)),
                );
            }
            Event::ListEnds => {
                let listed = take(&mut self.listed);
                // The old objects are freed once the lock is released.
                let old = self.change(|table| replace(table, listed));
                drop(old);
                self.store.resources_changed.notify_one();
            }
            Event::Resumes => self.set_failure(None),
            Event::Applied(it) => {
                let object = it.looked_up(kind, projection);
                self.change(|table| table.set(it.namespace(), it.name(), Some(object)));
            }
            Event::Deleted(it) => self.change(|table| table.set(it.namespace(), it.name(), None)),
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut LookedUp) -> T) -> T {
        change(self.store.facts_mut().looked_up_mut(&self.source))
    }

    /// The last known objects stay.
    fn set_failure(&self, failure: Option<String>) {
        if self.change(|table| replace(&mut table.failure, failure.clone())) == failure {
            return;
        }
        if let Some(cause) = failure {
            tracing::warn!(source = %self.source, cause, "a lookup cannot be read");
        }
        self.store.resources_changed.notify_one();
    }
}

fn cause_of(error: &Error, source: &LookupSource) -> String {
    match error.code() {
        Some(403) => lack_of_permission(&source.resource()),
        _ => error.to_string(),
    }
}

/// Why this replica could not watch a source. `configuration` is the name of its webhook
/// configuration, if that is known.
pub(super) async fn obstacle(
    client: &Client,
    source: &LookupSource,
    configuration: Option<&str>,
) -> Result<Option<String>, Error> {
    if source.is_of_secrets() {
        let allows_secrets = match configuration {
            Some(name) => {
                Webhooks::read(client, &VALIDATING, name)
                    .await?
                    .values
                    .allows_secrets
            }
            None => false,
        };
        if !allows_secrets {
            return Ok(Some(NO_SECRETS.to_owned()));
        }
    }
    for verb in ["list", "watch"] {
        if !may(client, verb, source).await? {
            return Ok(Some(lack_of_permission(&source.resource())));
        }
    }
    Ok(None)
}

/// Why a scan must not look up Secrets. A Rule could otherwise copy into a report what the webhook
/// keeps from it.
pub async fn obstacle_to_secrets(client: &Client) -> Option<String> {
    match Installed::all(client).await {
        Ok(all) => (all.iter().any(|it| !it.allows_secrets)).then(|| NO_SECRETS.to_owned()),
        Err(error) => Some(format!("{NO_SECRETS}, and {error}")),
    }
}

async fn may(client: &Client, verb: &str, source: &LookupSource) -> Result<bool, Error> {
    let attributes = ResourceAttributes {
        verb: Some(verb.to_owned()),
        group: Some(source.group.clone()),
        resource: Some(source.plural.clone()),
        namespace: source.namespace.clone(),
        name: source.name.clone(),
        ..Default::default()
    };
    let review = SelfSubjectAccessReview {
        spec: SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            ..Default::default()
        },
        ..Default::default()
    };
    let (reviews, parameters) = (
        Api::<SelfSubjectAccessReview>::all(client.clone()),
        PostParams::default(),
    );
    let asking = reviews.create(&parameters, &review);
    let response = call(|| "review access".to_owned(), DEADLINE, asking).await?;
    Ok(response.status.is_some_and(|status| status.allowed))
}
