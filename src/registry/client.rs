//! What the requests to all registries share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::header::HeaderValue;
use lru::LruCache;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::credentials::Credentials;
use super::options::Options;
use super::transport::Transport;
use super::trust::TrustedRoots;

/// The settings and the connections of one process.
pub struct Client {
    pub options: Options,
    pub transport: Transport,
    pub credentials: Credentials,
    pub roots: TrustedRoots,
    /// Held while a large document is in memory, so that only one is.
    pub large: Arc<Semaphore>,
    /// By registry and repository, the last `Authorization` that was obtained.
    pub authorizations: Mutex<LruCache<(String, String), HeaderValue>>,
    /// By registry, when the wait ends that it has asked for with status 429.
    pub pauses: Mutex<HashMap<String, Instant>>,
}

impl Client {
    /// Fails if a file that the flags name cannot be used.
    pub fn new(options: &Options, may_run_helpers: bool) -> Result<Self, String> {
        Ok(Self {
            transport: Transport::new(options.registry_ca.as_deref())?,
            credentials: Credentials::of_environment(may_run_helpers),
            roots: TrustedRoots::new(&options.trusted_root)?,
            options: options.clone(),
            large: Arc::new(Semaphore::new(1)),
            authorizations: Mutex::new(LruCache::unbounded()),
            pauses: Mutex::default(),
        })
    }

    /// When the wait ends that a registry has asked for. `None` if it may be asked now.
    pub fn pause_of(&self, registry: &str) -> Option<Instant> {
        let end = lock(&self.pauses).get(registry).copied();
        end.filter(|it| *it > Instant::now())
    }
}

/// Locks a mutex. Every value here stays usable after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
