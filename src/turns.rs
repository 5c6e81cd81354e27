//! Lets only a few requests at a time do something costly. Namespaces take turns, so that one
//! tenant's backlog delays another tenant by only one request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A lock that is granted to namespaces in turn.
pub struct Turns {
    turn: Arc<Semaphore>,
    /// Only a request that holds one of its namespace's permits may wait for a turn.
    namespaces: Mutex<HashMap<String, Weak<Semaphore>>>,
    for_a_namespace: usize,
}

/// One request's turn, which lasts until this guard is dropped.
pub struct Turn {
    _turn: OwnedSemaphorePermit,
    _place: OwnedSemaphorePermit,
}

impl Turns {
    /// Grants this many turns at a time, and at most `for_a_namespace` of them to one namespace.
    pub fn new(at_a_time: usize, for_a_namespace: usize) -> Self {
        Self {
            for_a_namespace,
            turn: Arc::new(Semaphore::new(at_a_time)),
            namespaces: Mutex::default(),
        }
    }

    /// Waits for a turn for this namespace. Never `None`, since no semaphore is ever closed.
    pub async fn wait(&self, namespace: &str) -> Option<Turn> {
        let place = self.queue_of(namespace).acquire_owned().await.ok()?;
        let turn = self.turn.clone().acquire_owned().await.ok()?;
        Some(Turn {
            _turn: turn,
            _place: place,
        })
    }

    /// Whether a request of this namespace has the turn or waits for it. `namespace` is called only
    /// if some request has the turn.
    pub fn has_backlog<'a>(&self, namespace: impl FnOnce() -> &'a str) -> bool {
        if self.turn.available_permits() > 0 {
            return false;
        }
        let namespace = namespace();
        let queues = self.queues();
        queues
            .get(namespace)
            .is_some_and(|it| it.strong_count() > 0)
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<String, Weak<Semaphore>>> {
        self.namespaces
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn queue_of(&self, namespace: &str) -> Arc<Semaphore> {
        let mut queues = self.queues();
        if let Some(queue) = queues.get(namespace).and_then(Weak::upgrade) {
            return queue;
        }
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = Arc::new(Semaphore::new(self.for_a_namespace));
        queues.insert(namespace.to_owned(), Arc::downgrade(&queue));
        queue
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_namespace_that_holds_the_turn_has_a_backlog() {
        let turns = Turns::new(1, 1);
        assert!(!turns.has_backlog(|| "shop"));
        let turn = turns.wait("shop").await;
        assert!(turns.has_backlog(|| "shop"));
        assert!(!turns.has_backlog(|| "billing"));
        drop(turn);
        assert!(!turns.has_backlog(|| "shop"));
    }
}
