//! Confirms PodSecurityPolicy grants by SubjectAccessReview.
//!
//! The watched RBAC objects suggest which policy a pod may use, so one review confirms it, however many policies
//! there are. The others are asked about only before a pod is denied, which is what finds another authorizer's grants.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::Semaphore;

use super::api::{self, Error};
use super::store::Store;
use crate::model::kind::Kind;
use crate::model::rbac::{Answers, POLICY_GROUPS, Question, as_service_account};
use crate::model::request::User;

const LONGEST_CACHED: Duration = Duration::from_secs(10);
/// A grant in use is asked about again from this age on, off the request's path.
const REFRESH_AT: Duration = Duration::from_secs(7);
/// In a burst, denials that must have a fresh answer share one review this often.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const DEADLINE: Duration = Duration::from_secs(2);
const MOST_CACHED: usize = 10_000;

pub struct Authorizer {
    client: Client,
    store: Arc<Store>,
    cache: Mutex<HashMap<Key, Arc<Slot>>>,
    in_flight: Semaphore,
    /// For reviews that RBAC says will be refused.
    long_shots: Mutex<Allowance>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    subject: Arc<Subject>,
    /// `None` asks about all policies.
    policy: Option<String>,
    api_group: &'static str,
}

#[derive(PartialEq, Eq, Hash)]
struct Subject {
    namespace: String,
    name: String,
    groups: Vec<String>,
    uid: String,
    extra: String,
}

struct Slot {
    state: Mutex<State>,
    /// Held while asking, so that concurrent requests share one review.
    asking: tokio::sync::Mutex<()>,
}

struct State {
    answer: Option<Answer>,
    repeats: Allowance,
}

#[derive(Clone, Copy)]
struct Answer {
    allowed: bool,
    asked: Instant,
    /// What RBAC suggested then. When that changes, the answer is void.
    hint: Hint,
}

#[derive(Clone, Copy, PartialEq)]
enum Hint {
    Granted,
    NotGranted,
    /// RBAC objects cannot be watched.
    Unknown,
}

/// A token bucket.
struct Allowance {
    left: f64,
    burst: f64,
    per_second: f64,
    counted: Instant,
}

impl Allowance {
    fn new(burst: f64, per_second: f64) -> Self {
        Self {
            left: burst,
            burst,
            per_second,
            counted: Instant::now(),
        }
    }

    fn take(&mut self) -> bool {
        let earned = std::mem::replace(&mut self.counted, Instant::now())
            .elapsed()
            .as_secs_f64()
            * self.per_second;
        self.left = (self.left + earned).min(self.burst);
        let available = self.left >= 1.0;
        self.left -= f64::from(u8::from(available));
        available
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Authorizer {
    pub fn new(client: Client, store: Arc<Store>) -> Arc<Self> {
        let long_shots = Mutex::new(Allowance::new(120.0, 20.0));
        Arc::new(Self {
            client,
            store,
            cache: Mutex::default(),
            in_flight: Semaphore::new(8),
            long_shots,
        })
    }

    /// Adds to `answers`, and says whether they now differ from what the engine assumed.
    pub async fn settle(
        self: &Arc<Self>,
        user: &User<'_>,
        namespace: &str,
        question: &Question,
        answers: &mut Answers,
        arrived: Instant,
    ) -> bool {
        let deadline = tokio::time::Instant::from_std(arrived + DEADLINE);
        let settled = tokio::time::timeout_at(
            deadline,
            self.ask_all(user, namespace, question, answers, arrived),
        )
        .await;
        settled
            .unwrap_or_else(|_| Err(Error::Timeout("review access".to_owned())))
            .unwrap_or_else(|error| {
                answers.failure = Some(error.to_string());
                true
            })
    }

    async fn ask_all(
        self: &Arc<Self>,
        user: &User<'_>,
        namespace: &str,
        question: &Question,
        answers: &mut Answers,
        arrived: Instant,
    ) -> Result<bool, Error> {
        let keys_for = |policy: Option<&str>| {
            let mut keys = self.keys(user, namespace, policy);
            if let Some(account) = question
                .service_account
                .as_deref()
                .filter(|_| policy.is_some())
            {
                keys.extend(as_service_account(namespace, account, &[], |account| {
                    self.keys(account, namespace, policy)
                }));
            }
            keys
        };
        // A cloud's own authorizer may let a person use every policy, which changes the choice among them.
        if !answers.all_allowed
            && !user.name.starts_with("system:")
            && !user.groups.has("system:masters")
        {
            answers.all_allowed = self.any_allows(keys_for(None), None).await.unwrap_or(false);
            if answers.all_allowed {
                return Ok(true);
            }
        }
        let mut changed = false;
        for policy in question.granted.iter().chain(&question.wanted) {
            if answers.by_policy.contains_key(policy) {
                continue;
            }
            let allowed = self
                .any_allows(keys_for(Some(policy)), Some(arrived))
                .await?;
            answers.by_policy.insert(policy.clone(), allowed);
            changed |= allowed != question.granted.is_some();
            if allowed {
                break;
            }
        }
        Ok(changed)
    }

    fn keys(&self, user: &User, namespace: &str, policy: Option<&str>) -> Vec<(Key, Hint)> {
        let subject = Arc::new(Subject {
            namespace: namespace.to_owned(),
            name: user.name.to_string(),
            groups: user.groups.to_strings(),
            uid: user.uid.to_string(),
            extra: user
                .extra
                .map(|extra| extra.get().to_owned())
                .unwrap_or_default(),
        });
        let facts = self.store.facts();
        let watched = [
            Kind::Role,
            Kind::ClusterRole,
            Kind::RoleBinding,
            Kind::ClusterRoleBinding,
        ]
        .into_iter()
        .all(|kind| facts.knows(kind));
        let permits = facts.rbac.permits(user, namespace);
        let keys = POLICY_GROUPS.map(|api_group| {
            let granted = permits.iter().any(|permit| {
                permit.api_group == api_group && permit.covers(policy.unwrap_or_default())
            });
            let hint = if granted {
                Hint::Granted
            } else if watched {
                Hint::NotGranted
            } else {
                Hint::Unknown
            };
            (
                Key {
                    subject: subject.clone(),
                    policy: policy.map(str::to_owned),
                    api_group,
                },
                hint,
            )
        });
        keys.into()
    }

    /// A refusal counts only if it was asked for after `fresh_since`, or without that, while it may be cached.
    async fn any_allows(
        self: &Arc<Self>,
        keys: Vec<(Key, Hint)>,
        fresh_since: Option<Instant>,
    ) -> Result<bool, Error> {
        let (likely, others): (Vec<_>, Vec<_>) = keys
            .into_iter()
            .partition(|(_, hint)| *hint == Hint::Granted);
        for (key, hint) in likely {
            if self.allows(key, hint, fresh_since).await? {
                return Ok(true);
            }
        }
        if others
            .iter()
            .any(|(key, hint)| self.cached(&self.slot(key), key, *hint, fresh_since) == Some(true))
        {
            return Ok(true);
        }
        Ok(try_join_all(
            others
                .into_iter()
                .map(|(key, hint)| self.allows(key, hint, fresh_since)),
        )
        .await?
        .contains(&true))
    }

    fn slot(&self, key: &Key) -> Arc<Slot> {
        let mut cache = lock(&self.cache);
        if let Some(slot) = cache.get(key) {
            return slot.clone();
        }
        // Sweeping only when the map would grow keeps both its size and the cost for each key bounded.
        if cache.len() == cache.capacity() {
            let keep = cache.len() < MOST_CACHED;
            cache.retain(|_, slot| {
                Arc::strong_count(slot) > 1
                    || keep
                        && lock(&slot.state)
                            .answer
                            .is_some_and(|answer| answer.asked.elapsed() < LONGEST_CACHED)
            });
            let room = cache.len();
            cache.reserve(room);
        }
        let state = Mutex::new(State {
            answer: None,
            repeats: Allowance::new(6.0, 1.0),
        });
        cache
            .entry(key.clone())
            .or_insert(Arc::new(Slot {
                state,
                asking: Default::default(),
            }))
            .clone()
    }

    fn cached(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        key: &Key,
        hint: Hint,
        fresh_since: Option<Instant>,
    ) -> Option<bool> {
        let answer = lock(&slot.state)
            .answer
            .filter(|answer| answer.hint == hint && answer.asked.elapsed() < LONGEST_CACHED)?;
        if !answer.allowed && fresh_since.is_some_and(|since| answer.asked < since) {
            return None;
        }
        if answer.asked.elapsed() > REFRESH_AT && lock(&slot.state).repeats.take() {
            let (authorizer, slot, key) = (self.clone(), slot.clone(), key.clone());
            tokio::spawn(async move {
                if let Ok(_asking) = slot.asking.try_lock() {
                    // On failure the answer runs out, and the next request asks for itself.
                    let _ = authorizer.review(&slot, &key, hint).await;
                }
            });
        }
        Some(answer.allowed)
    }

    async fn allows(
        self: &Arc<Self>,
        key: Key,
        hint: Hint,
        fresh_since: Option<Instant>,
    ) -> Result<bool, Error> {
        let slot = self.slot(&key);
        if let Some(allowed) = self.cached(&slot, &key, hint, fresh_since) {
            return Ok(allowed);
        }
        let _asking = slot.asking.lock().await;
        if let Some(allowed) = self.cached(&slot, &key, hint, fresh_since) {
            return Ok(allowed);
        }
        let (within_allowance, was_allowed) = {
            let mut state = lock(&slot.state);
            (
                state.repeats.take(),
                state
                    .answer
                    .is_some_and(|answer| answer.allowed && answer.hint == hint),
            )
        };
        if hint == Hint::NotGranted
            && !was_allowed
            && !(within_allowance && lock(&self.long_shots).take())
        {
            // The watch would have shown a new RBAC grant, so in a burst its word stands.
            return Ok(false);
        }
        if !within_allowance {
            tokio::time::sleep(SHORTEST_INTERVAL).await;
        }
        self.review(&slot, &key, hint).await
    }

    async fn review(&self, slot: &Slot, key: &Key, hint: Hint) -> Result<bool, Error> {
        let subject = &key.subject;
        let attributes = ResourceAttributes {
            verb: Some("use".to_owned()),
            group: Some(key.api_group.to_owned()),
            resource: Some(Kind::PodSecurityPolicy.plural().to_owned()),
            name: key.policy.clone(),
            namespace: Some(subject.namespace.clone()),
            ..Default::default()
        };
        let spec = SubjectAccessReviewSpec {
            user: Some(subject.name.clone()),
            groups: Some(subject.groups.clone()),
            uid: Some(subject.uid.clone()),
            extra: serde_json::from_str(&subject.extra).ok(),
            resource_attributes: Some(attributes),
            ..Default::default()
        };
        let _permit = self.in_flight.acquire().await;
        let (asked, api, review) = (
            Instant::now(),
            Api::all(self.client.clone()),
            SubjectAccessReview {
                spec,
                ..Default::default()
            },
        );
        let reviewed = api::call(
            || "review access".to_owned(),
            DEADLINE,
            api.create(&PostParams::default(), &review),
        )
        .await?;
        let allowed = reviewed.status.is_some_and(|status| status.allowed);
        lock(&slot.state).answer = Some(Answer {
            allowed,
            asked,
            hint,
        });
        Ok(allowed)
    }
}
