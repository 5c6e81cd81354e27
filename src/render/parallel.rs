//! Runs builds on all cores, and shows their progress on a terminal.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::interrupts;

/// The stack of a worker, which is as large as that of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// A bar on standard error that counts builds. It is drawn only on a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} builds rendered");
    ProgressBar::new(0)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

/// Calls `work` for each item, and returns the results in the order of the items. After Ctrl-C it
/// starts no more work, and returns fewer results.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut results = Vec::new();
        while interrupts::received().is_none() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                break;
            };
            results.push((index, work(item)));
        }
        results
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        let spawn =
            |_| (thread::Builder::new().stack_size(STACK_BYTES)).spawn_scoped(scope, worker);
        let helpers = Vec::from_iter((1..cores.min(items.len())).flat_map(spawn));
        let mut results = worker();
        for helper in helpers {
            let joined = helper.join();
            results.extend(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
