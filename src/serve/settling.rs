//! hyper wakes its own task once in every request. The runtime would queue the task again and rouse
//! another thread to take it, which costs more than the second poll that it asks for.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::task::AtomicWaker;

const IDLE: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;
/// A future that wakes itself more often means to yield.
const MOST_POLLS: usize = 2;

/// Polls a future again at once if it is woken while it is being polled.
pub struct Settling {
    signal: Arc<Signal>,
    waker: Waker,
}

#[derive(Default)]
struct Signal {
    state: AtomicU8,
    task: AtomicWaker,
}

impl Settling {
    pub fn new() -> Self {
        let signal = Arc::new(Signal::default());
        let waker = signal.clone().into();
        Self { signal, waker }
    }

    pub fn poll<F: Future>(&self, mut future: Pin<&mut F>, task: &Context) -> Poll<F::Output> {
        let Signal { state, task: own } = &*self.signal;
        own.register(task.waker());
        for _ in 0..MOST_POLLS {
            state.store(POLLING, Ordering::SeqCst);
            let polled = future.as_mut().poll(&mut Context::from_waker(&self.waker));
            let was_woken = state.swap(IDLE, Ordering::SeqCst) == WOKEN;
            if polled.is_ready() || !was_woken {
                return polled;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let state = &self.state;
        if state.compare_exchange(POLLING, WOKEN, Ordering::SeqCst, Ordering::SeqCst) == Err(IDLE) {
            self.task.wake();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::pin::pin;
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[derive(Default)]
    struct Count(AtomicUsize);

    impl Wake for Count {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::SeqCst);
        }
    }

    /// How often the future is polled and its task woken, if it wakes itself so many times and is
    /// later woken once from outside.
    fn polls_and_wakes(own_wakes: usize) -> (usize, [usize; 2]) {
        let count = Arc::new(Count::default());
        let (mut polls, mut kept) = (0, None);
        let future = poll_fn(|context| {
            polls += 1;
            if polls <= own_wakes {
                context.waker().wake_by_ref();
            }
            kept = Some(context.waker().clone());
            Poll::<()>::Pending
        });
        let _ = Settling::new().poll(pin!(future), &Context::from_waker(&count.clone().into()));
        let at_once = count.0.load(Ordering::SeqCst);
        kept.unwrap().wake();
        (polls, [at_once, count.0.load(Ordering::SeqCst)])
    }

    #[test]
    fn only_the_first_wake_within_a_poll_is_kept_from_the_runtime() {
        assert_eq!(polls_and_wakes(0), (1, [0, 1]));
        assert_eq!(polls_and_wakes(1), (2, [0, 1]));
        assert_eq!(polls_and_wakes(9), (2, [1, 2]));
    }
}
