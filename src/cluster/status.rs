//! Keeps the Ready condition of each custom resource current.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::error::{Error, lack_of_permission};
use super::store::{Sources, Store};
use super::stored::Stored;
use super::{api, pauses};
use crate::model::facts::{LookupSource, Registrations, ServedResource};
use crate::model::findings::Action;
use crate::model::kind::Kind;
use crate::policy::custom::{Lookup, type_mistakes};
use crate::policy::{Config, PossibleSettings, Resource};
use crate::rules::custom::lookups::LookedUp;
use crate::rules::custom::unserved::{self, Mismatches};
use crate::rules::own::rule_type;

/// How often the conditions are checked anyway, to notice expired Exceptions and retry writes.
const RECHECK: Duration = Duration::from_secs(5);

/// A condition that one object should have.
#[derive(PartialEq)]
struct DesiredStatus {
    uid: Value,
    /// The Ready condition, without its `lastTransitionTime`.
    condition: Value,
}

/// A status that has to be written.
struct Due {
    key: (Kind, String),
    wanted: DesiredStatus,
    since: Value,
}

/// What decides whether a Policy or Rule is enforced, beside the object itself.
struct ClusterState<'a> {
    /// The configuration for which the webhook is registered.
    config: &'a Config,
    possible_settings: PossibleSettings,
    registrations: Option<Registrations>,
    served: Option<Arc<[ServedResource]>>,
    /// For each lookup that has been listed or has failed, the cause of any failure.
    lookups: BTreeMap<&'a LookupSource, Option<String>>,
}

/// Runs for ever, and writes the Ready condition of each custom resource whose condition is stale.
pub(super) async fn keep_current(client: Client, store: Arc<Store>) {
    // Each condition is written only once, so that replicas of two releases do not keep overwriting
    // each other.
    let mut written = BTreeMap::new();
    let mut complaint = String::new();
    loop {
        let _ = tokio::time::timeout(RECHECK, store.resources_changed.notified()).await;
        // This is read first, so that the registration and the resources are at least as new.
        let config = store.followed_config();
        let possible_settings = PossibleSettings::of(&config);
        let cluster = {
            let facts = store.facts();
            let lookups = config
                .custom_rules
                .lookups
                .iter()
                .filter_map(|(source, projection)| {
                    let table =
                        LookedUp::of(&facts, source).filter(|it| it.is_settled(projection))?;
                    Some((source, table.failure.clone()))
                });
            ClusterState {
                lookups: lookups.collect(),
                config: &config,
                possible_settings,
                registrations: facts.registrations.clone(),
                served: facts.served.clone(),
            }
        };
        let started = Instant::now();
        let due = {
            let sources = store.sources();
            written.retain(|key, _| sources.stored.contains_key(key));
            due(&sources, &cluster)
        };
        let next_round = Instant::now() + pauses::rest_after(started.elapsed(), RECHECK);
        for due in due {
            if written.get(&due.key) == Some(&due.wanted) {
                continue;
            }
            match write(&client, &due).await {
                Ok(()) => {
                    written.insert(due.key, due.wanted);
                }
                // The object was deleted meanwhile.
                Err(error) if error.code() == Some(404) => {}
                Err(error) => {
                    if error.to_string() != complaint {
                        complaint = error.to_string();
                        tracing::warn!("{complaint}");
                    }
                    break;
                }
            }
        }
        sleep_until(next_round).await;
    }
}

/// The objects whose condition is not what it should be.
fn due(sources: &Sources, cluster: &ClusterState) -> Vec<Due> {
    let mut due = Vec::new();
    for (key, stored) in &sources.stored {
        let present = &stored.condition;
        let is_replaced = sources.files.contains_key(key);
        // A Policy or Rule is not Ready until the webhook rules for what it checks are registered.
        let is_followed = stored
            .resource
            .as_ref()
            .is_none_or(|it| cluster.config.holds(it));
        if !is_replaced && !is_followed {
            continue;
        }
        let state = match obstacle(stored, is_replaced) {
            Some(obstacle) => State::NotReady(obstacle),
            None if let Some(mistakes) = mistakes(stored, cluster) => State::NotReady(mistakes),
            None => enforcement(stored, sources, cluster),
        };
        let condition = condition(stored, state);
        let mut fields = condition.as_object().into_iter().flatten();
        if fields.all(|(field, value)| present[field] == *value) {
            continue;
        }
        let since = if present["status"] == condition["status"] {
            present["lastTransitionTime"].clone()
        } else {
            format!("{:.0}", Timestamp::now()).into()
        };
        let wanted = DesiredStatus {
            uid: stored.uid.clone(),
            condition,
        };
        due.push(Due {
            key: key.clone(),
            wanted,
            since,
        });
    }
    due
}

async fn write(client: &Client, due: &Due) -> Result<(), Error> {
    let (kind, name) = &due.key;
    let mut condition = due.wanted.condition.clone();
    condition["lastTransitionTime"] = due.since.clone();
    let patch = Patch::Merge(json!({"status": {"conditions": [condition]}}));
    let objects = api::api(client, kind, None);
    let parameters = PatchParams::default();
    let action = || format!("write the status of {}", kind.plural());
    api::call(
        action,
        RECHECK,
        objects.patch_status(name, &parameters, &patch),
    )
    .await?;
    Ok(())
}

/// The `reason` and the `message` of a Ready condition that is false.
type Obstacle = (&'static str, String);

enum State {
    /// In force, with remarks that the object's author should still know.
    Ready(Vec<String>),
    NotReady(Obstacle),
}

fn condition(stored: &Stored, state: State) -> Value {
    let (status, (reason, message)) = match state {
        State::Ready(remarks) => {
            let parts = std::iter::once("in force".to_owned()).chain(remarks);
            ("True", ("Valid", Vec::from_iter(parts).join("; ")))
        }
        State::NotReady(obstacle) => ("False", obstacle),
    };
    json!({
        "type": "Ready",
        "status": status,
        "reason": reason,
        "message": message,
        "observedGeneration": stored.generation,
    })
}

/// Why the object is not in force, as far as the object alone shows that.
fn obstacle(stored: &Stored, is_replaced: bool) -> Option<Obstacle> {
    if is_replaced {
        let message = "a --policy file holds an object of this name, which is used instead";
        return Some(("Replaced", message.to_owned()));
    }
    if let Some(error) = &stored.error {
        let consequence = match stored.resource {
            Some(Resource::Rule(_)) => "every request that it matches counts as a violation",
            Some(_) => "new pods are denied in the namespaces that it selects",
            None if stored.is_rule => "it checks nothing",
            None => "it grants nothing",
        };
        let excerpt = error.excerpt.iter().flat_map(|lines| &**lines);
        let excerpt: String = excerpt.map(|line| format!("\n{line}")).collect();
        return Some(("Invalid", format!("{error}; {consequence}{excerpt}")));
    }
    match stored.resource.as_ref()? {
        Resource::Exception(exception) if exception.is_expired(Timestamp::now()) => {
            Some(("Expired", "it no longer applies".to_owned()))
        }
        resource @ Resource::Rule(_) => Some(("NotEnforced", resource.warning()?)),
        resource => Some(("Skipped", resource.warning()?)),
    }
}

/// The type mistakes of a Rule, if it has any.
fn mistakes(stored: &Stored, cluster: &ClusterState) -> Option<Obstacle> {
    const MOST_SHOWN: usize = 10;
    let Some(Resource::Rule(custom)) = &stored.resource else {
        return None;
    };
    let definitions = |group: &str, plural: &str| {
        let mut served = cluster.served.as_deref()?.iter();
        served.find(|it| it.is(group, plural))?.definition.clone()
    };
    let found = type_mistakes(custom, &definitions);
    let shown = found.iter().take(MOST_SHOWN);
    let shown = Vec::from_iter(shown.map(|it| rule_type::warning(it, it.excerpt.as_deref())));
    let message = format!("it stays in force, but {}", shown.join("\n"));
    (!found.is_empty()).then_some(("TypeMistake", message))
}

/// Whether all of a valid Policy or Rule is in force.
fn enforcement(stored: &Stored, sources: &Sources, cluster: &ClusterState) -> State {
    let mut shortfalls = stored
        .requirements
        .shortfalls(cluster.registrations.as_ref());
    let mut remarks = Vec::new();
    match (&stored.resource, &cluster.served) {
        // The resources of a Rule that is switched off everywhere are not discovered.
        (Some(Resource::Rule(custom)), Some(served))
            if cluster
                .possible_settings
                .strongest_action(&custom.rule, |_| true)
                != Action::Skip =>
        {
            let Mismatches {
                faults,
                uninstalled,
            } = unserved::mismatches(custom, served);
            shortfalls.extend(faults);
            for Lookup { name, source, .. } in &custom.lookups {
                let failure = cluster.lookups.get(source).cloned();
                let failure =
                    failure.unwrap_or(Some(format!("Plimsoll has not yet listed {source}")));
                shortfalls.extend(failure.map(|cause| format!("lookups.{name}: {cause}")));
            }
            remarks.extend(
                uninstalled
                    .iter()
                    .map(|it| format!("the cluster serves no {it}")),
            );
        }
        (Some(Resource::Policy(policy)), _) => {
            let conflicts = cluster.config.conflicts_with(policy);
            remarks.extend(conflicts.iter().map(ToString::to_string));
            if conflicts.iter().any(|it| it.nullifies(policy)) {
                return State::NotReady(("Overridden", remarks.join("; ")));
            }
        }
        _ => {}
    }
    for (kind, is_refused) in &sources.on_demand {
        if *is_refused
            && stored
                .requirements
                .reads
                .iter()
                .any(|name| name.matches(kind))
        {
            shortfalls.push(lack_of_permission(&kind.resource()));
        }
    }
    match shortfalls[..] {
        [] => State::Ready(remarks),
        _ => State::NotReady(("NotEnforced", shortfalls.join("; "))),
    }
}
