//! Keeps open connections below the limit on file descriptors, by closing the least useful one to
//! admit a new one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::{Resource, getrlimit};
use tokio::sync::Notify;

const FEWEST_CONNECTIONS: u64 = 8;
const MOST_CONNECTIONS: u64 = 1024;
/// For watches, API calls and files.
const RESERVED_DESCRIPTORS: u64 = 64;

/// The open connections of both ports.
pub struct Connections {
    /// By id, which is the tick at which each was admitted.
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
    /// Takes its limit from the process's limit on file descriptors.
    pub fn new() -> Arc<Self> {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let available = descriptors.saturating_sub(RESERVED_DESCRIPTORS);
        let limit = available.clamp(FEWEST_CONNECTIONS, MOST_CONNECTIONS) as usize;
        Arc::new(Self {
            open: Mutex::default(),
            limit,
            ticks: AtomicU64::new(1),
        })
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Arc<Activity>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tick(&self) -> u64 {
        self.ticks.fetch_add(1, Ordering::Relaxed)
    }

    /// How many are open.
    pub fn count(&self) -> usize {
        self.open().len()
    }

    /// A new connection's ticket, and whether another connection had to go.
    pub fn admit(self: &Arc<Self>) -> (Ticket, bool) {
        let is_full = self.count() >= self.limit;
        let evicted = is_full && self.evict();
        let ticket = Ticket {
            connections: self.clone(),
            id: self.tick(),
            activity: Arc::default(),
        };
        self.open().insert(ticket.id, ticket.activity.clone());
        (ticket, evicted)
    }

    /// Closes the least useful connection. Returns whether there was one.
    pub fn evict(&self) -> bool {
        let mut open = self.open();
        let Some(victim) = least_useful(&open).and_then(|id| open.remove(&id)) else {
            return false;
        };
        victim.evicted.notify_one();
        true
    }
}

/// The oldest connection that never got an answer, or else the one that has been idle longest. The
/// newest quarter is spared, since a handshake takes a moment.
fn least_useful(open: &HashMap<u64, Arc<Activity>>) -> Option<u64> {
    let mut oldest_first: Vec<_> = open.iter().collect();
    oldest_first.sort_unstable_by_key(|(id, _)| **id);
    let spared = open.len() / 4;
    let candidates = oldest_first.into_iter().take(open.len() - spared);
    let (id, _) =
        candidates.min_by_key(|(_, activity)| activity.answered.load(Ordering::Relaxed))?;
    Some(*id)
}

impl Ticket {
    /// Marks the connection as useful just now.
    pub fn note_answer(&self) {
        let now = self.connections.tick();
        self.activity.answered.store(now, Ordering::Relaxed);
    }

    /// Waits until the connection must give up its place.
    pub async fn evicted(&self) {
        self.activity.evicted.notified().await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.connections.open().remove(&self.id);
    }
}
