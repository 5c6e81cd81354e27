//! Keeps the rules of the managed webhooks of one configuration in line with what is wanted.

use kube::Client;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::error::Error;
use super::retirement::Retirement;
use super::store::Store;
use super::watch;
use super::webhook_rules::{Managed, WebhookRule};
use super::webhooks::Webhooks;

/// What one replica remembers of one webhook configuration.
pub(super) struct Registrar {
    managed: &'static Managed,
    retirement: Retirement,
    watch: Option<JoinHandle<()>>,
    /// When to look again at the webhook rules that this replica does not need.
    pub next_look: Option<Instant>,
}

impl Registrar {
    /// A registrar that has not yet seen its configuration.
    pub fn new(managed: &'static Managed) -> Self {
        Self {
            managed,
            retirement: Retirement::default(),
            watch: None,
            next_look: None,
        }
    }

    /// Writes the wanted rules that belong in this configuration, and retires its other rules.
    /// `is_complete` is false if some of the wanted rules could not be determined.
    pub async fn write(
        &mut self,
        webhooks: &Webhooks,
        wanted: &[WebhookRule],
        is_complete: bool,
    ) -> Result<(), Error> {
        let mut wanted = wanted.to_vec();
        wanted.retain(|rule| self.managed.names().contains(&rule.webhook));
        let present = (&webhooks.managed_rules, &webhooks.version);
        let step = self
            .retirement
            .step(present, &wanted, is_complete, Instant::now());
        if step.managed_rules != webhooks.managed_rules {
            webhooks.write(&step.managed_rules).await?;
        }
        self.next_look = step.next_look;
        Ok(())
    }

    /// Whether changes of the configuration are being watched.
    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    /// Watches the configuration while `is_needed`, or while it holds rules to retire.
    pub fn watch(&mut self, client: &Client, store: &Store, name: &str, is_needed: bool) {
        let is_needed = is_needed || self.next_look.is_some();
        if let Some(task) = self.watch.take_if(|_| !is_needed) {
            task.abort();
        }
        if is_needed && self.watch.is_none() {
            let (kind, changed) = (self.managed.kind, store.requirements_changed.clone());
            self.watch = Some(watch::notify_of_changes(client, kind, None, name, changed));
        }
    }
}
