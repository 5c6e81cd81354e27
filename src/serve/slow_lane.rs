//! The one thread for admission requests that take long, so that they do not block the threads that
//! serve the other requests. With one thread, only one such request uses memory at a time.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::model::work::Limit;
use crate::turns::Turns;

type Job = Box<dyn FnOnce() + Send>;

/// A handle on the slow thread, with the queue in which namespaces take turns on it.
pub struct SlowLane {
    jobs: mpsc::Sender<Job>,
    turns: Turns,
}

impl SlowLane {
    /// Starts the thread, within the caller's runtime: an evaluation can spawn a task, for example
    /// to refresh a cached SubjectAccessReview.
    pub fn start() -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let runtime = Handle::current();
        let work = move || {
            let _context = runtime.enter();
            for job in queue {
                // As on the other threads, a panic must end only one request.
                let _ = catch_unwind(AssertUnwindSafe(job));
            }
        };
        std::thread::Builder::new()
            .name("slow-reviews".to_owned())
            .spawn(work)?;
        Ok(Self {
            jobs,
            turns: Turns::new(1, 1),
        })
    }

    /// Waits for the namespace's turn, and runs `review` on the slow thread. The `Limit` that
    /// `review` gets is reached when this future is dropped, as when the caller hangs up. `None` if
    /// `review` panicked.
    pub async fn run<T: Send + 'static>(
        &self,
        namespace: &str,
        review: impl FnOnce(Limit) -> T + Send + 'static,
    ) -> Option<T> {
        let turn = self.turns.wait(namespace).await?;
        let interest = Interest::default();
        let limit = Limit::Until(interest.is_lost.clone());
        let (sender, result) = oneshot::channel();
        let job = move || {
            let _ = sender.send(review(limit));
            drop(turn);
        };
        self.jobs.send(Box::new(job)).ok()?;
        result.await.ok()
    }
}

/// A guard that sets `is_lost` when it is dropped, which means that nobody waits for the result.
#[derive(Default)]
struct Interest {
    is_lost: Arc<AtomicBool>,
}

impl Drop for Interest {
    fn drop(&mut self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use futures::future::join_all;

    use super::*;
    use crate::model::work;

    #[tokio::test]
    async fn namespaces_take_turns() {
        let lane = SlowLane::start().unwrap();
        let order = Arc::new(Mutex::new(String::new()));
        let (open, gate) = mpsc::channel();
        let gate = Arc::new(Mutex::new(gate));
        let reviews = ["a", "a", "a", "b", "b", "c"].map(|namespace| {
            let (order, gate) = (order.clone(), gate.clone());
            lane.run(namespace, move |_| {
                gate.lock().unwrap().recv().unwrap();
                order.lock().unwrap().push_str(namespace);
            })
        });
        // By the time this runs, all of them are in line.
        let open_gate = async { (0..6).for_each(|_| open.send(()).unwrap()) };
        futures::future::join(join_all(reviews), open_gate).await;
        assert!(order.lock().unwrap().starts_with("abc"));
    }

    #[tokio::test]
    async fn a_review_can_spawn_a_task() {
        let lane = SlowLane::start().unwrap();
        let task = lane.run("a", |_| tokio::spawn(async { "done" })).await;
        assert_eq!(task.unwrap().await.unwrap(), "done");
    }

    #[tokio::test]
    async fn a_panic_ends_only_its_own_review() {
        let lane = SlowLane::start().unwrap();
        assert_eq!(lane.run("a", |_| panic!("on purpose")).await, None::<()>);
        assert_eq!(lane.run("a", |_| "next").await, Some("next"));
    }

    #[tokio::test]
    async fn a_review_ends_when_nobody_waits_for_it() {
        let lane = SlowLane::start().unwrap();
        let (started, has_started) = oneshot::channel();
        let endless = lane.run("a", |limit| {
            started.send(()).unwrap();
            work::within(&limit, || {
                loop {
                    work::count(1)
                }
            })
        });
        tokio::select! {
            _ = endless => unreachable!(),
            _ = has_started => {}
        }
        assert_eq!(lane.run("a", |_| "next").await, Some("next"));
    }
}
