//! The one loop between the engine and outside data, which `serve`, `check`, `audit` and `drain`
//! share.
//!
//! The engine does no I/O. An evaluation ends with what it still needs, the driver fetches that,
//! and the request is evaluated again, for a bounded number of rounds.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::executor::block_on;

use super::api::fetch_namespace;
use super::authorizer::Authorizer;
use super::fetch::{crd, may_control, object};
use super::lookups;
use super::request_user::RequestUser;
use super::store::Store;
use crate::engine::{self, Outcome, Phase, Snapshot};
use crate::model::facts::{Fetch, FetchResult, Fetched};
use crate::model::views::Request;
use crate::registry::Verifier;
use crate::rules::image::are_signatures_among;

/// Each round fetches something new, so only a long list of refused PodSecurityPolicies needs many.
const MOST_ROUNDS: usize = 32;
/// How long a request waits for the first list of a new lookup, and how often it looks.
const LOOKUP_WAIT: Duration = Duration::from_secs(2);
const LOOKUP_POLL: Duration = Duration::from_millis(20);

/// Evaluates one request, and keeps what has been fetched for it. `Driver::default()` fetches
/// nothing, so the engine's result without outside data is final.
#[derive(Default)]
pub struct Driver {
    authorizer: Option<Arc<Authorizer>>,
    /// In `serve`, the store whose watches answer the lookups.
    store: Option<Arc<Store>>,
    verifier: Option<Arc<Verifier>>,
    /// When a request stops waiting for registries.
    images_deadline: Option<tokio::time::Instant>,
    fetched: Fetched,
    first_access_review: Option<Instant>,
    first_lookup: Option<Instant>,
    rounds: usize,
}

/// The result of one round.
pub enum Evaluation {
    Done(Box<Outcome>),
    Needs(Box<Needs>),
}

/// What to fetch before the next round. It owns its data, so that the decoded request can be
/// dropped while the API server is called.
pub struct Needs {
    requester: RequestUser,
    fetches: Vec<Fetch>,
}

impl Driver {
    /// A driver that fetches from the API server, if there is one.
    pub fn new(authorizer: Option<Arc<Authorizer>>) -> Self {
        Self {
            authorizer,
            ..Self::default()
        }
    }

    /// The same driver, for a request to the replica that has this store.
    pub fn within(self, store: &Arc<Store>) -> Self {
        Self {
            store: Some(store.clone()),
            ..self
        }
    }

    /// The same driver, which also asks registries, until a deadline if there is one.
    pub fn verifying(
        self,
        verifier: Option<&Arc<Verifier>>,
        deadline: Option<tokio::time::Instant>,
    ) -> Self {
        Self {
            verifier: verifier.cloned(),
            images_deadline: deadline,
            ..self
        }
    }

    /// The driver of a command, which asks registries unless it has no verifier.
    pub fn of_command(verifier: Option<&Arc<Verifier>>) -> Self {
        Self::default().verifying(verifier, None)
    }

    /// Runs one round of one phase. It never waits, so a caller can choose the thread for it.
    pub fn evaluate(&self, snapshot: &Snapshot, request: &Request, phase: Phase) -> Evaluation {
        self.round(snapshot, request, |it| engine::evaluate(it, request, phase))
    }

    /// Mutates and validates an object, and blocks while registries are asked. It is only for the
    /// driver of a command.
    pub fn admit(mut self, snapshot: &Snapshot, request: &Request) -> Outcome {
        loop {
            match self.round(snapshot, request, |it| {
                engine::admit(it, request, Phase::Mutate)
            }) {
                Evaluation::Done(outcome) => return *outcome,
                Evaluation::Needs(needs) => block_on(self.fetch(*needs)),
            }
        }
    }

    /// Like `admit`, but if a registry must be asked, it only starts that and returns `None`. The
    /// images of many objects can then be fetched at the same time.
    pub fn try_admit(self, snapshot: &Snapshot, request: &Request) -> Option<Outcome> {
        match self.round(snapshot, request, |it| {
            engine::admit(it, request, Phase::Mutate)
        }) {
            Evaluation::Done(outcome) => return Some(*outcome),
            Evaluation::Needs(needs) => self.start_images(&needs),
        }
        None
    }

    /// Evaluates once. Ends with the outcome, or with the fetches of the earliest stage that is
    /// still needed.
    fn round(
        &self,
        snapshot: &Snapshot,
        request: &Request,
        evaluate: impl FnOnce(&Snapshot) -> Outcome,
    ) -> Evaluation {
        let mut outcome = evaluate(&Snapshot {
            fetched: &self.fetched,
            known_images: &|query| self.verifier.as_ref()?.known(query, request.namespace),
            ..*snapshot
        });
        let mut fetches = std::mem::take(&mut outcome.remarks.needs);
        fetches.retain(|fetch| match (&self.authorizer, fetch) {
            (_, Fetch::Image(query)) => {
                // A query without signers is about a pin, which any rule may depend on.
                let is_wanted = query.signers.is_empty() || are_signatures_among(snapshot.selected);
                if is_wanted && self.verifier.is_none() {
                    let cause = || "no registry was asked for signatures".to_owned();
                    outcome.remarks.unchecked.get_or_insert_with(cause);
                }
                is_wanted && self.verifier.is_some()
            }
            (None, _) => false,
            (_, Fetch::Lookup(_) | Fetch::LookupAccess(_)) => self.store.is_some(),
            (Some(authorizer), Fetch::PolicyAccess(review)) => {
                !authorizer.confirms(snapshot.facts, request.user, request.namespace, review)
            }
            (Some(_), _) => true,
        });
        let Some(first_stage) = fetches.iter().map(stage).min() else {
            return Evaluation::Done(Box::new(outcome));
        };
        fetches.retain(|fetch| stage(fetch) == first_stage);
        fetches.sort();
        fetches.dedup();
        let requester = RequestUser::new(request.user, request.namespace);
        Evaluation::Needs(Box::new(Needs { requester, fetches }))
    }

    /// Fetches what a round needed. A failure is recorded too, so nothing is asked for twice.
    pub async fn fetch(&mut self, needs: Needs) {
        self.rounds += 1;
        self.start_images(&needs);
        let (verifier, authorizer) = (self.verifier.clone(), self.authorizer.clone());
        for fetch in needs.fetches {
            match (fetch, &verifier, &authorizer) {
                (Fetch::Image(query), Some(verifier), _) if self.rounds < MOST_ROUNDS => {
                    let namespace = &needs.requester.namespace;
                    let answer = verifier
                        .answer(&query, namespace, self.images_deadline)
                        .await;
                    self.fetched.images.insert(query, answer);
                }
                (fetch, _, Some(authorizer)) if self.rounds < MOST_ROUNDS => {
                    self.fetch_one(authorizer, fetch, &needs.requester).await;
                }
                (fetch, ..) => {
                    let cause = format!("{MOST_ROUNDS} rounds of API calls did not settle it");
                    self.fetched.fail(fetch, cause);
                }
            }
        }
    }

    fn start_images(&self, needs: &Needs) {
        for fetch in &needs.fetches {
            if let (Fetch::Image(query), Some(verifier)) = (fetch, &self.verifier) {
                verifier.start(query, &needs.requester.namespace);
            }
        }
    }

    async fn fetch_one(
        &mut self,
        authorizer: &Arc<Authorizer>,
        fetch: Fetch,
        requester: &RequestUser,
    ) {
        let (client, namespace, user) = (
            &authorizer.client,
            &requester.namespace,
            &requester.as_user(),
        );
        let result = match &fetch {
            Fetch::Namespace => fetch_namespace(client, namespace)
                .await
                .map(FetchResult::Namespace),
            Fetch::Object(kind, name) => object(client, kind, namespace, name)
                .await
                .map(FetchResult::Object),
            Fetch::ControllerAccess(kind, name) => may_control(client, kind, name, user, namespace)
                .await
                .map(FetchResult::Allowed),
            Fetch::Crd(name) => crd(client, name).await.map(FetchResult::Object),
            Fetch::LookupAccess(source) => {
                let configuration = self.store.as_ref().and_then(|it| it.configuration.get());
                let obstacle = lookups::obstacle(client, source, configuration.map(|it| &**it));
                obstacle.await.map(FetchResult::Obstacle)
            }
            Fetch::Lookup(source) => {
                let deadline = *self.first_lookup.get_or_insert_with(Instant::now) + LOOKUP_WAIT;
                let is_pending = |store: &Arc<Store>| !store.has_settled(source);
                while self.store.as_ref().is_some_and(is_pending) && Instant::now() < deadline {
                    tokio::time::sleep(LOOKUP_POLL).await;
                }
                Ok(FetchResult::Obstacle(None))
            }
            Fetch::Image(_) => return self.fetched.fail(fetch, "no registry is asked".to_owned()),
            Fetch::PolicyAccess(review) => {
                let began = *self.first_access_review.get_or_insert_with(Instant::now);
                let results = &mut self.fetched.access_reviews;
                return authorizer
                    .settle(user, namespace, review, results, began)
                    .await;
            }
        };
        let result = result.unwrap_or_else(|error| FetchResult::Failed(error.to_string()));
        self.fetched.results.insert(fetch, result);
    }
}

/// The order in which things are fetched, since an earlier result can change what is needed later.
/// The namespace selects the Policies, and an object can change which PodSecurityPolicy is chosen.
fn stage(fetch: &Fetch) -> u8 {
    match fetch {
        Fetch::Namespace => 0,
        Fetch::Object(..) | Fetch::ControllerAccess(..) => 1,
        Fetch::Crd(_) | Fetch::LookupAccess(_) | Fetch::Lookup(_) | Fetch::Image(_) => 1,
        Fetch::PolicyAccess(_) => 2,
    }
}
