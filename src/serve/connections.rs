//! Keeps open connections below the limit on file descriptors, by closing the least useful one to admit a new one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

const MOST_CONNECTIONS: u64 = 1024;
/// For watches, API calls and files.
const RESERVED_DESCRIPTORS: u64 = 64;

pub struct Connections {
    open: Mutex<HashMap<u64, Arc<Activity>>>,
    limit: usize,
    /// Orders events without reading the time.
    ticks: AtomicU64,
}

#[derive(Default)]
struct Activity {
    /// The tick of the last request answered, or zero.
    answered: AtomicU64,
    evicted: Notify,
}

/// Holds one connection's place until it is dropped.
pub struct Ticket {
    connections: Arc<Connections>,
    id: u64,
    activity: Arc<Activity>,
}

impl Connections {
    pub fn new() -> Arc<Self> {
        let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile)
            .current
            .unwrap_or(u64::MAX);
        let limit = descriptors
            .saturating_sub(RESERVED_DESCRIPTORS)
            .clamp(8, MOST_CONNECTIONS) as usize;
        Arc::new(Self {
            open: Mutex::default(),
            limit,
            ticks: AtomicU64::new(1),
        })
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Arc<Activity>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> usize {
        self.open().len()
    }

    /// The ticket, and whether another connection had to go.
    pub fn admit(self: &Arc<Self>) -> (Ticket, bool) {
        let evicted = self.count() >= self.limit && self.evict();
        let (id, activity) = (
            self.ticks.fetch_add(1, Ordering::Relaxed),
            Arc::new(Activity::default()),
        );
        self.open().insert(id, activity.clone());
        (
            Ticket {
                connections: self.clone(),
                id,
                activity,
            },
            evicted,
        )
    }

    /// Closes the oldest connection that never got an answer, or else the one that has been idle longest. The newest
    /// quarter is spared, since a handshake takes a moment.
    pub fn evict(&self) -> bool {
        let mut open = self.open();
        let mut ranked: Vec<_> = open
            .iter()
            .map(|(id, activity)| (*id, activity.answered.load(Ordering::Relaxed)))
            .collect();
        ranked.sort_unstable();
        ranked.truncate(ranked.len() - ranked.len() / 4);
        let victim = ranked
            .into_iter()
            .min_by_key(|(_, answered)| *answered)
            .and_then(|(id, _)| open.remove(&id));
        victim
            .map(|activity| activity.evicted.notify_one())
            .is_some()
    }
}

impl Ticket {
    pub fn note_answer(&self) {
        self.activity.answered.store(
            self.connections.ticks.fetch_add(1, Ordering::Relaxed),
            Ordering::Relaxed,
        );
    }

    pub async fn evicted(&self) {
        self.activity.evicted.notified().await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.connections.open().remove(&self.id);
    }
}
