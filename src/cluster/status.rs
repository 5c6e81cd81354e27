//! Keeps the Ready condition of each custom resource current.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::api;
use super::store::{Store, Stored};
use crate::policy::Resource;

/// Notices expiry, and retries a write that failed.
const RECHECK: Duration = Duration::from_secs(5);

pub(super) async fn keep_current(client: Client, store: Arc<Store>) {
    // Each condition is written once, so that replicas of two releases never overwrite each other for ever.
    let (mut written, mut complaint) = (BTreeMap::new(), String::new());
    loop {
        let _ = tokio::time::timeout(RECHECK, store.resources_changed.notified()).await;
        let due: Vec<_> = {
            let sources = store.sources();
            written.retain(|key, _| sources.stored.contains_key(key));
            let wanted = sources.stored.iter().map(|(key, stored)| {
                (
                    key,
                    stored,
                    condition(stored, sources.files.contains_key(key)),
                )
            });
            let differs = |stored: &Stored, wanted: &Value| {
                wanted
                    .as_object()
                    .into_iter()
                    .flatten()
                    .any(|(field, value)| stored.condition[field] != *value)
            };
            wanted
                .filter(|(key, stored, wanted)| {
                    differs(stored, wanted)
                        && written.get(*key) != Some(&(stored.uid.clone(), wanted.clone()))
                })
                .map(|(key, stored, wanted)| {
                    (
                        key.clone(),
                        stored.uid.clone(),
                        stored.condition.clone(),
                        wanted,
                    )
                })
                .collect()
        };
        for ((kind, name), uid, present, wanted) in due {
            let mut condition = wanted.clone();
            let unchanged = present["status"] == wanted["status"];
            condition["lastTransitionTime"] = if unchanged {
                present["lastTransitionTime"].clone()
            } else {
                format!("{:.0}", Timestamp::now()).into()
            };
            let (api, patch) = (
                api::api(&client, kind, None),
                Patch::Merge(json!({"status": {"conditions": [condition]}})),
            );
            let action = || format!("write the status of {}", kind.plural());
            match api::call(
                action,
                RECHECK,
                api.patch_status(&name, &PatchParams::default(), &patch),
            )
            .await
            {
                Ok(_) => drop(written.insert((kind, name), (uid, wanted))),
                Err(error) if error.code() == Some(404) => {}
                Err(error) => {
                    if std::mem::replace(&mut complaint, error.to_string()) != complaint {
                        tracing::warn!("{complaint}");
                    }
                    break;
                }
            }
        }
    }
}

fn condition(stored: &Stored, replaced: bool) -> Value {
    let (reason, message) = match (&stored.error, &stored.resource) {
        _ if replaced => (
            "Replaced",
            "a --policy file holds an object of this name, which is used instead".to_owned(),
        ),
        (Some(error), Some(_)) => (
            "Invalid",
            format!("{error}; new pods are denied in the namespaces that it selects"),
        ),
        (Some(error), None) => ("Invalid", format!("{error}; it grants nothing")),
        (None, Some(Resource::Exception(exception))) if exception.is_expired(Timestamp::now()) => {
            ("Expired", "it no longer applies".to_owned())
        }
        (None, resource) => resource
            .as_ref()
            .and_then(Resource::warning)
            .map_or(("Valid", "in force".to_owned()), |warning| {
                ("Skipped", warning)
            }),
    };
    let status = if reason == "Valid" { "True" } else { "False" };
    json!({"type": "Ready", "status": status, "reason": reason, "message": message, "observedGeneration": stored.generation})
}
