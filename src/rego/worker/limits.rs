//! The limits that a worker puts on itself. It ends when it reaches one.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use crate::rego::protocol::OUT_OF_TIME;

/// The CPU time for compiling or running one program. Waiting for the CPU does not count.
const MOST_TIME: Duration = Duration::from_secs(1);
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// Limits the memory of this process, and forbids it to open a file or a connection.
pub fn confine(memory_mebibytes: u64) -> io::Result<()> {
    let lower = |resource, most: u64| {
        let most = Some(getrlimit(resource).current.map_or(most, |it| it.min(most)));
        let (current, maximum) = (most, most);
        setrlimit(resource, Rlimit { current, maximum })
    };
    // Only Linux counts mapped memory against this limit.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, memory_mebibytes << 20)?;
    }
    // A core dump would hold the objects that were checked.
    lower(Resource::Core, 0)?;
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(lower(Resource::Nofile, 0)?)
}

/// Ends the process when one task takes too long. No other means interrupts a built-in function.
pub struct Watchdog {
    /// It goes up by one when a task starts, and when it ends.
    progress: Arc<AtomicU64>,
}

impl Watchdog {
    /// Starts the thread that watches.
    pub fn start() -> io::Result<Self> {
        let progress = Arc::new(AtomicU64::new(0));
        let watched = progress.clone();
        let watch = move || {
            let (mut last, mut since) = (0, cpu_time());
            loop {
                thread::sleep(BETWEEN_LOOKS);
                let current = watched.load(Ordering::Relaxed);
                if current != last || current.is_multiple_of(2) {
                    (last, since) = (current, cpu_time());
                } else if cpu_time().saturating_sub(since) >= MOST_TIME {
                    std::process::exit(OUT_OF_TIME);
                }
            }
        };
        thread::Builder::new().stack_size(64 << 10).spawn(watch)?;
        Ok(Self { progress })
    }

    /// Runs a task under the limit on time.
    pub fn watch<T>(&self, task: impl FnOnce() -> T) -> T {
        self.progress.fetch_add(1, Ordering::Relaxed);
        let result = task();
        self.progress.fetch_add(1, Ordering::Relaxed);
        result
    }
}

fn cpu_time() -> Duration {
    (clock_gettime(ClockId::ProcessCPUTime).try_into()).unwrap_or_default()
}
