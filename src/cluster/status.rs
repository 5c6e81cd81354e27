//! Keeps the Ready condition of each custom resource current.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::error::Error;
use super::store::{Sources, Store};
use super::stored::Stored;
use super::{api, pauses};
use crate::model::facts::Registration;
use crate::model::kind::Kind;
use crate::policy::Resource;

/// Notices expiry, and retries a write that failed.
const RECHECK: Duration = Duration::from_secs(5);

/// A condition that one object should have.
#[derive(PartialEq)]
struct Wanted {
    uid: Value,
    /// Without its time.
    condition: Value,
}

/// A write that is due.
struct Due {
    key: (Kind, String),
    wanted: Wanted,
    since: Value,
}

pub(super) async fn keep_current(client: Client, store: Arc<Store>) {
    // Each condition is written once, so that replicas of two releases never overwrite each other
    // for ever.
    let mut written = BTreeMap::new();
    let mut complaint = String::new();
    loop {
        let _ = tokio::time::timeout(RECHECK, store.resources_changed.notified()).await;
        let registration = store.facts().registration.clone();
        let started = Instant::now();
        let due = {
            let sources = store.sources();
            written.retain(|key, _| sources.stored.contains_key(key));
            due(&sources, registration.as_ref())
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
                // It was deleted meanwhile.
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
fn due(sources: &Sources, registration: Option<&Registration>) -> Vec<Due> {
    let mut due = Vec::new();
    for (key, stored) in &sources.stored {
        let present = &stored.condition;
        let obstacle = obstacle(stored, sources.files.contains_key(key));
        let obstacle = obstacle.or_else(|| shortfall(stored, sources, registration));
        let condition = condition(stored, obstacle);
        let mut fields = condition.as_object().into_iter().flatten();
        if fields.all(|(field, value)| present[field] == *value) {
            continue;
        }
        let since = if present["status"] == condition["status"] {
            present["lastTransitionTime"].clone()
        } else {
            format!("{:.0}", Timestamp::now()).into()
        };
        let wanted = Wanted {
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

/// A reason and a message.
type Obstacle = (&'static str, String);

fn condition(stored: &Stored, obstacle: Option<Obstacle>) -> Value {
    let status = if obstacle.is_none() { "True" } else { "False" };
    let (reason, message) = obstacle.unwrap_or(("Valid", "in force".to_owned()));
    json!({
        "type": "Ready",
        "status": status,
        "reason": reason,
        "message": message,
        "observedGeneration": stored.generation,
    })
}

/// Why it is not in force.
fn obstacle(stored: &Stored, is_replaced: bool) -> Option<Obstacle> {
    if is_replaced {
        let message = "a --policy file holds an object of this name, which is used instead";
        return Some(("Replaced", message.to_owned()));
    }
    if let Some(error) = &stored.error {
        let consequence = match stored.resource {
            Some(Resource::Rule(_)) => "it finds fault with all that it matches",
            Some(_) => "new pods are denied in the namespaces that it selects",
            None if stored.is_rule => "it judges nothing",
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

/// Why a part of a Policy or Rule is not in force.
fn shortfall(
    stored: &Stored,
    sources: &Sources,
    registration: Option<&Registration>,
) -> Option<Obstacle> {
    let mut shortfalls = stored.demand.shortfalls(registration);
    for (kind, is_refused) in &sources.on_demand {
        if *is_refused && stored.demand.reads.iter().any(|name| name.matches(kind)) {
            shortfalls.push(format!(
                "Plimsoll may not list and watch {}: grant that in a ClusterRole with the label \
                 plimsoll.dev/aggregate-to-reader: \"true\"",
                kind.resource()
            ));
        }
    }
    (!shortfalls.is_empty()).then(|| ("NotEnforced", shortfalls.join("; ")))
}
