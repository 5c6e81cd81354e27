//! Answers queries about images from the cache, and fetches each missing answer once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::channel::oneshot::{self, Receiver};
use futures::future::Shared;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::{timeout, timeout_at};

use super::cache::{Cache, is_passed};
use super::client::{Client, lock};
use super::failure::{Failure, SLOW, SUCCEEDED};
use super::inquiry;
use super::options::{CommandOptions, Options};
use super::repository::Repository;
use crate::model::signing::{ImageQuery, Verdict, Verification};
use crate::turns::Turns;

/// How long one fetch may take once it has its turn.
const LONGEST_FETCH: Duration = Duration::from_secs(30);
/// After a quicker failure, the next request waits for the registry, which may have recovered.
const SLOW_FAILURE: Duration = Duration::from_secs(1);
/// The most fetches that run against one registry. A namespace gets at most half of them.
const AT_A_TIME: usize = 8;
/// The most fetches that run or wait in a webhook: for one namespace, and in all.
const MOST_OF_A_NAMESPACE: usize = 256;
const MOST_FETCHES: usize = 4096;

/// The commands have no runtime with threads of its own. This one starts with the first fetch.
static FOR_COMMANDS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .ok()
});

/// Verifies the images of one webhook replica, or of one run of a command.
pub struct Verifier {
    client: Arc<Client>,
    mode: Mode,
    state: Mutex<State>,
}

enum Mode {
    Webhook(Handle),
    /// The time stands still at this moment, so that no image is fetched twice.
    Command(Instant),
}

struct State {
    cache: Cache,
    fetches: HashMap<ImageQuery, Fetch>,
    /// By registry.
    turns: HashMap<String, Arc<Turns>>,
    /// By registry and result, the fetches since `take_counts` was last called.
    counts: BTreeMap<(String, &'static str), u64>,
}

/// A fetch that has not ended.
struct Fetch {
    answer: Shared<Receiver<Arc<Verification>>>,
    namespace: String,
    started: Instant,
    /// Whether some request has stopped waiting for it.
    is_slow: bool,
}

impl Verifier {
    /// The verifier of a webhook, which fetches on the current runtime.
    pub fn for_webhook(options: &Options) -> Result<Arc<Self>, String> {
        Self::new(options, Mode::Webhook(Handle::current()))
    }

    /// The verifier of a command, which also runs credential helpers.
    pub fn for_command(options: &Options) -> Result<Arc<Self>, String> {
        Self::new(options, Mode::Command(Instant::now()))
    }

    /// The verifier of a command that has the flag `--offline`. `None` if that is set.
    pub fn unless_offline(options: &CommandOptions) -> Result<Option<Arc<Self>>, String> {
        let new = || Self::for_command(&options.registries);
        (!options.offline).then(new).transpose()
    }

    fn new(options: &Options, mode: Mode) -> Result<Arc<Self>, String> {
        Ok(Arc::new(Self {
            client: Arc::new(Client::new(options, matches!(mode, Mode::Command(_)))?),
            mode,
            state: Mutex::new(State {
                cache: Cache::new(),
                fetches: HashMap::new(),
                turns: HashMap::new(),
                counts: BTreeMap::new(),
            }),
        }))
    }

    /// The answer to a query, if it is known without waiting. An old one is also fetched again.
    pub fn known(
        self: &Arc<Self>,
        query: &ImageQuery,
        namespace: &str,
    ) -> Option<Arc<Verification>> {
        let known = lock(&self.state).cache.known(query, self.now())?;
        if known.is_due {
            self.start(query, namespace);
        }
        Some(known.answer)
    }

    /// Starts to fetch an answer, unless that has begun or is not due. It ends whether or not
    /// anybody waits.
    pub fn start(
        self: &Arc<Self>,
        query: &ImageQuery,
        namespace: &str,
    ) -> Option<Shared<Receiver<Arc<Verification>>>> {
        let mut state = lock(&self.state);
        if let Some(fetch) = state.fetches.get(query) {
            return Some(fetch.answer.clone());
        }
        let (sender, receiver) = oneshot::channel();
        // A fetch may have ended since the caller found no answer.
        if let Some(known) = state.cache.known(query, self.now()).filter(|it| !it.is_due) {
            let _ = sender.send(known.answer);
            return Some(receiver.shared());
        }
        let (runtime, share) = match &self.mode {
            Mode::Webhook(_) if state.is_full_for(namespace) => return None,
            Mode::Webhook(runtime) => (runtime, AT_A_TIME / 2),
            Mode::Command(_) => (FOR_COMMANDS.as_ref()?.handle(), AT_A_TIME),
        };
        let turns = state.turns.entry(query.image.registry.clone());
        let turns = turns
            .or_insert_with(|| Arc::new(Turns::new(AT_A_TIME, share)))
            .clone();
        let (answer, namespace) = (receiver.shared(), namespace.to_owned());
        let fetch = Fetch {
            answer: answer.clone(),
            namespace: namespace.clone(),
            started: self.now(),
            is_slow: false,
        };
        state.fetches.insert(query.clone(), fetch);
        let (verifier, query) = (self.clone(), query.clone());
        runtime.spawn(async move {
            let _turn = turns.wait(&namespace).await;
            let fetching = timeout(LONGEST_FETCH, Box::pin(verifier.fetch(&query)));
            let fetched = std::panic::AssertUnwindSafe(fetching).catch_unwind().await;
            let _ = sender.send(verifier.conclude(
                &query,
                match fetched {
                    Ok(Ok(fetched)) => fetched,
                    Ok(Err(_)) => Err(Failure::Unavailable(format!(
                        "it has not answered within {LONGEST_FETCH:?}"
                    ))),
                    Err(_) => Err(Failure::Unusable("its answer cannot be read".to_owned())),
                },
            ));
        });
        Some(answer)
    }

    /// Fetches an answer. At the deadline, it is what was last known, and the fetch goes on.
    pub async fn answer(
        self: &Arc<Self>,
        query: &ImageQuery,
        namespace: &str,
        deadline: Option<tokio::time::Instant>,
    ) -> Arc<Verification> {
        if let Some(known) = self.known(query, namespace) {
            return known;
        }
        let Some(fetching) = self.start(query, namespace) else {
            return self.give_up(query, "too many other images are waiting for registries");
        };
        let fetched = match deadline {
            Some(deadline) => timeout_at(deadline, fetching).await.ok(),
            None => Some(fetching.await),
        };
        let cause = match self.client.pause_of(&query.image.registry) {
            Some(_) => "it limits the rate of requests, and Plimsoll waits to ask again",
            None => "it has not answered in time, and Plimsoll goes on asking",
        };
        (fetched.and_then(Result::ok)).unwrap_or_else(|| self.give_up(query, cause))
    }

    /// The fetches since the last call, by registry and result.
    pub fn take_counts(&self) -> BTreeMap<(String, &'static str), u64> {
        std::mem::take(&mut lock(&self.state).counts)
    }

    fn give_up(&self, query: &ImageQuery, cause: &str) -> Arc<Verification> {
        let (mut state, now) = (lock(&self.state), self.now());
        let answer = Arc::new(
            state
                .cache
                .last_known(query, self.mirror_of(query), cause, now),
        );
        let Some(fetch) = state.fetches.get_mut(query) else {
            return answer;
        };
        if !std::mem::replace(&mut fetch.is_slow, true) {
            state.count(query, SLOW);
        }
        if is_passed(&answer) {
            state.cache.note_answer(query, answer.clone(), true, now);
        }
        answer
    }

    /// The digest, the verdicts, and the failure that keeps some verdict from being current.
    async fn fetch(&self, query: &ImageQuery) -> Result<(Verification, Option<Failure>), Failure> {
        let ImageQuery { image, signers } = query;
        let repository = Repository::of(image, &self.client);
        let mut digest = lock(&self.state).cache.fresh_digest(image, self.now());
        if digest.is_none() {
            digest = inquiry::digest_of(&repository, &image.version).await?;
            (lock(&self.state).cache).note_digest(image, digest.as_ref(), self.now());
        }
        let mut answer = Verification {
            digest: digest.clone(),
            mirror: self.mirror_of(query),
            verdicts: vec![Verdict::NoSuchImage; signers.len()],
        };
        let Some(digest) = &digest else {
            return Ok((answer, None));
        };
        let mut due = signers.clone();
        due.retain(|it| !(lock(&self.state).cache).has_fresh_pass(image, digest, it, self.now()));
        let tally = inquiry::verify(&repository, digest, &due).await;
        let cache = &mut lock(&self.state).cache;
        for (signer, verdict) in signers.iter().zip(&mut answer.verdicts) {
            let found = tally
                .as_ref()
                .map_or(Verdict::NoSuchImage, |it| it.verdict(signer));
            *verdict = match due.contains(signer) {
                true => cache.note_verdict(image, digest, signer, found, self.now()),
                false => Verdict::Passed,
            };
        }
        Ok((answer, tally.and_then(|it| it.failure().cloned())))
    }

    fn conclude(
        &self,
        query: &ImageQuery,
        fetched: Result<(Verification, Option<Failure>), Failure>,
    ) -> Arc<Verification> {
        let (mut state, now) = (lock(&self.state), self.now());
        let (answer, failure) = fetched.unwrap_or_else(|failure| {
            let cause = failure.to_string();
            (
                state
                    .cache
                    .last_known(query, self.mirror_of(query), &cause, now),
                Some(failure),
            )
        });
        if let (Some(failure), Mode::Webhook(_)) = (&failure, &self.mode) {
            let (registry, repository) = (&query.image.registry, &query.image.repository);
            tracing::warn!(registry, repository, cause = %failure, "a registry could not be asked");
        }
        let answer = Arc::new(answer);
        let fetch = state.fetches.remove(query);
        let was_slow = fetch.is_some_and(|it| it.is_slow || now - it.started > SLOW_FAILURE);
        (state.cache).note_answer(query, answer.clone(), failure.is_some() && was_slow, now);
        state.count(query, failure.map_or(SUCCEEDED, |it| it.result()));
        answer
    }

    fn mirror_of(&self, query: &ImageQuery) -> Option<String> {
        let mirror = self.client.options.mirror_of(&query.image.registry);
        mirror.map(|it| it.host.clone())
    }

    fn now(&self) -> Instant {
        match self.mode {
            Mode::Webhook(_) => Instant::now(),
            Mode::Command(start) => start,
        }
    }
}

impl State {
    fn is_full_for(&self, namespace: &str) -> bool {
        let own = self.fetches.values().filter(|it| it.namespace == namespace);
        self.fetches.len() >= MOST_FETCHES || own.count() >= MOST_OF_A_NAMESPACE
    }

    fn count(&mut self, query: &ImageQuery, result: &'static str) {
        *self
            .counts
            .entry((query.image.registry.clone(), result))
            .or_default() += 1;
    }
}
