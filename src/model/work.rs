//! Lets a caller abandon an evaluation that takes too long. Code that loops over input counts its
//! steps here. The count never affects a result: an evaluation either runs to its end, or returns
//! nothing.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// About how long a step takes.
const A_STEP: Duration = Duration::from_nanos(40);
/// The cost of creating one violation, in steps.
pub const FOR_A_VIOLATION: u64 = 50;
/// The cost of visiting one record in a table of facts, in steps.
pub const FOR_A_RECORD: u64 = 8;
const BYTES_IN_A_STEP: usize = 16;

const STEPS_BETWEEN_LOOKS: u64 = 100_000;

#[cfg(panic = "abort")]
compile_error!(
    "Plimsoll abandons a costly evaluation by unwinding, so it needs panic = \"unwind\""
);

/// When to abandon an evaluation.
#[derive(Clone)]
pub enum Limit {
    /// After this many steps.
    Steps(u64),
    /// Once another thread has set this flag.
    Until(Arc<AtomicBool>),
}

/// The payload that unwinds the stack. It bypasses the panic hook, so nothing is printed.
struct Abandoned;

thread_local! {
    static STEPS_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
    static LIMIT: RefCell<Option<Limit>> = const { RefCell::new(None) };
}

/// Runs `evaluate` under a limit, and returns `None` if the limit is reached. `evaluate` must
/// change nothing that outlives the call. No static `LazyLock` may count steps, since unwinding
/// would poison it.
pub fn within<T>(limit: &Limit, evaluate: impl FnOnce() -> T) -> Option<T> {
    STEPS_LEFT.set(match limit {
        Limit::Steps(steps) => *steps,
        Limit::Until(_) => STEPS_BETWEEN_LOOKS,
    });
    LIMIT.set(Some(limit.clone()));
    let result = panic::catch_unwind(AssertUnwindSafe(evaluate));
    LIMIT.set(None);
    STEPS_LEFT.set(u64::MAX);
    match result {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Abandoned>() => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

/// Counts steps of work. Inside `within`, this unwinds the stack once the limit is reached.
pub fn count(steps: u64) {
    match STEPS_LEFT.get().checked_sub(steps) {
        Some(left) => STEPS_LEFT.set(left),
        None => go_on_or_abandon(),
    }
}

/// Counts the work of reading a text of this length.
pub fn count_bytes(bytes: usize) {
    count((bytes / BYTES_IN_A_STEP) as u64);
}

/// Counts the time for which the thread has waited for another process.
pub fn count_time(waited: Duration) {
    count(waited.div_duration_f64(A_STEP) as u64);
}

/// The steps that the evaluation may still take. `None` unless it has a limit of steps.
pub fn steps_left() -> Option<u64> {
    let has_limit = LIMIT.with_borrow(|limit| matches!(limit, Some(Limit::Steps(_))));
    has_limit.then(|| STEPS_LEFT.get())
}

/// Abandons an evaluation that has a limit of steps, since what follows may take long.
pub fn need_slow_thread() {
    if steps_left().is_some() {
        go_on_or_abandon();
    }
}

#[cold]
fn go_on_or_abandon() {
    let is_over = LIMIT.with_borrow(|limit| match limit {
        Some(Limit::Steps(_)) => true,
        Some(Limit::Until(is_abandoned)) => is_abandoned.load(Ordering::Relaxed),
        None => false,
    });
    if is_over {
        panic::resume_unwind(Box::new(Abandoned));
    }
    STEPS_LEFT.set(STEPS_BETWEEN_LOOKS);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_past_its_limit_is_abandoned() {
        assert_eq!(within(&Limit::Steps(10), || count(10)), Some(()));
        assert_eq!(within(&Limit::Steps(10), || count(11)), None);

        let is_abandoned = Arc::new(AtomicBool::new(false));
        let limit = Limit::Until(is_abandoned.clone());
        let mut rounds = 0;
        let endless = within(&limit, || {
            loop {
                count(STEPS_BETWEEN_LOOKS + 1);
                rounds += 1;
                is_abandoned.store(rounds == 5, Ordering::Relaxed);
            }
        });
        assert!(endless.is_none());
        assert_eq!(rounds, 5);
    }
}
