//! `--manage-certs`: replicas share one Secret and publish its CA bundle. There is no leader: every write names the
//! version that it read, and the loser adopts the winner's.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};

use kube::Client;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::rotation::{BUNDLE, Data, NEXT, Rotation, SERVING, field};
use super::served::{self, Served};
use crate::cluster::{self, RawObject, api, call};
use crate::model::kind::Kind;

const CONFIGURATIONS: [Kind; 2] = [
    Kind::MutatingWebhookConfiguration,
    Kind::ValidatingWebhookConfiguration,
];
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Certificate(#[from] served::Error),
    #[error("cannot encode an object: {0}")]
    Json(#[from] serde_json::Error),
}

/// The name of the Service, the Secret and both webhook configurations, and the namespace of the first two.
#[derive(Clone)]
pub struct Installation {
    pub namespace: String,
    pub name: String,
}

pub fn manage(client: Client, installation: Installation, lifetime: Duration, served: Arc<Served>) {
    let Installation { namespace, name } = &installation;
    let changed = Arc::new(Notify::new());
    for kind in CONFIGURATIONS.into_iter().chain([Kind::Secret]) {
        cluster::notify_of_changes(api(&client, kind, Some(namespace)), name, changed.clone());
    }
    let names = vec![
        format!("{name}.{namespace}.svc"),
        format!("{name}.{namespace}.svc.cluster.local"),
    ];
    let mut manager = Manager {
        client,
        installation,
        rotation: Rotation { names, lifetime },
        served,
        known: Data::new(),
        published: None,
    };
    tokio::spawn(async move {
        let mut complaint = String::new();
        loop {
            let pause = match manager.reconcile().await {
                Ok(()) => {
                    complaint.clear();
                    manager.settling_time() / 2
                }
                Err(Error::Cluster(error)) if error.code() == Some(409) => {
                    Duration::from_millis(50)
                }
                Err(error) => {
                    if std::mem::replace(&mut complaint, error.to_string()) != complaint {
                        tracing::error!(%error, "cannot manage the certificate; trying again");
                    }
                    Duration::from_secs(2)
                }
            };
            let _ = tokio::time::timeout(pause, changed.notified()).await;
            // Two installations that fight over one object must not do it at full speed.
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    });
}

struct Manager {
    client: Client,
    installation: Installation,
    rotation: Rotation,
    served: Arc<Served>,
    /// The Secret's data as last read, from which a deleted one is restored.
    known: Data,
    /// The next certificate, and since when its CA has been in every webhook entry.
    published: Option<(Vec<u8>, Instant)>,
}

impl Manager {
    /// How long a new CA is published before it is relied on.
    fn settling_time(&self) -> Duration {
        (self.rotation.lifetime / 12).min(Duration::from_mins(10))
    }

    async fn get(&self, kind: Kind) -> Result<Option<Value>, Error> {
        let Installation { namespace, name } = &self.installation;
        let found = call(
            || format!("read {kind} {name}"),
            DEADLINE,
            api(&self.client, kind, Some(namespace)).get_opt(name),
        )
        .await?;
        Ok(found
            .map(|object| serde_json::from_str(object.json()))
            .transpose()?)
    }

    async fn reconcile(&mut self) -> Result<(), Error> {
        // Read before the Secret, so that a bundle from a stale Secret can never overwrite a newer one.
        let configurations = [
            self.get(CONFIGURATIONS[0]).await,
            self.get(CONFIGURATIONS[1]).await,
        ];
        let secret = self.get(Kind::Secret).await?;
        let stored: Data = secret
            .as_ref()
            .and_then(|secret| serde_json::from_value(secret["data"].clone()).ok())
            .unwrap_or_default();
        let base = if field(&stored, SERVING[0]).is_empty() {
            stored
                .clone()
                .into_iter()
                .chain(self.known.clone())
                .collect()
        } else {
            stored.clone()
        };
        let settled = self.published.as_ref().is_some_and(|(next, since)| {
            next == field(&base, NEXT[0]) && since.elapsed() >= self.settling_time()
        });
        let data = self
            .rotation
            .advance(base, settled, jiff::Timestamp::now().as_second())?;
        if data != stored {
            self.store(secret, &data).await?;
        }

        let mut outcome = Ok(true);
        for (kind, configuration) in CONFIGURATIONS.into_iter().zip(configurations) {
            let was_current = match configuration {
                Ok(Some(configuration)) => {
                    self.publish(kind, &configuration, field(&data, BUNDLE))
                        .await
                }
                other => other.map(|_| true),
            };
            outcome = outcome.and_then(|so_far| Ok(was_current? && so_far));
        }
        let next = field(&data, NEXT[0]);
        if !matches!(outcome, Ok(true))
            || self
                .published
                .as_ref()
                .is_none_or(|(earlier, _)| earlier != next)
        {
            self.published = outcome.is_ok().then(|| (next.to_vec(), Instant::now()));
        }
        // Served even if publishing failed: someone else may supply the bundle.
        if field(&data, SERVING[0]) != field(&self.known, SERVING[0]) {
            self.served
                .install(field(&data, SERVING[0]), field(&data, SERVING[1]))?;
            tracing::info!(expiry = self.served.expiry(), "serving a new certificate");
        }
        self.known = data;
        outcome.map(drop)
    }

    async fn store(&self, existing: Option<Value>, data: &Data) -> Result<(), Error> {
        let Installation { namespace, name } = &self.installation;
        let (secrets, parameters, is_new) = (
            api(&self.client, Kind::Secret, Some(namespace)),
            PostParams::default(),
            existing.is_none(),
        );
        let mut secret = existing.unwrap_or(
            json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": name}}),
        );
        secret["data"] = serde_json::to_value(data)?;
        // Owned by the Service, so that an uninstall leaves no key behind.
        if is_new && let Ok(Some(service)) = self.get(Kind::Service).await {
            secret["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "Service", "name": name, "uid": service["metadata"]["uid"]}]);
        }
        let (secret, action) = (
            serde_json::from_str::<RawObject>(&secret.to_string())?,
            || format!("write Secret {namespace}/{name}"),
        );
        if is_new {
            call(action, DEADLINE, secrets.create(&parameters, &secret)).await?;
        } else {
            call(
                action,
                DEADLINE,
                secrets.replace(name, &parameters, &secret),
            )
            .await?;
        }
        Ok(())
    }

    /// Returns whether every entry had this bundle already. Entries that go by URL are not ours to serve.
    async fn publish(
        &self,
        kind: Kind,
        configuration: &Value,
        bundle: &[u8],
    ) -> Result<bool, Error> {
        let (name, encoded) = (&self.installation.name, BASE64_STANDARD.encode(bundle));
        let entries = configuration["webhooks"].as_array().into_iter().flatten();
        let stale = entries.filter(|entry| {
            entry["clientConfig"]["service"]["name"] == **name
                && entry["clientConfig"]["caBundle"] != encoded
        });
        let webhooks: Vec<_> = stale
            .map(|entry| json!({"name": entry["name"], "clientConfig": {"caBundle": encoded}}))
            .collect();
        if webhooks.is_empty() {
            return Ok(true);
        }
        let patch = Patch::Strategic(
            json!({"metadata": {"resourceVersion": configuration["metadata"]["resourceVersion"]}, "webhooks": webhooks}),
        );
        call(
            || format!("publish the CA bundle in {kind} {name}"),
            DEADLINE,
            api(&self.client, kind, None).patch(
                name,
                &PatchParams {
                    field_manager: Some("plimsoll".to_owned()),
                    ..Default::default()
                },
                &patch,
            ),
        )
        .await?;
        tracing::info!(%kind, "published the CA bundle");
        Ok(false)
    }
}
