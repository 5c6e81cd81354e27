//! Holds back Ctrl-C while there is something to clean up: a temporary file, or a child process.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

struct Signals {
    is_idle: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals {
        is_idle: Arc::new(true.into()),
        received: Arc::default(),
    };
    // A SIGHUP handler would defeat `nohup`, so it is only set when stderr is a terminal.
    let hang_up = io::stderr().is_terminal().then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        // Registering fails only for signals that cannot be caught.
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone());
        let _ = flag::register_usize(signal, signals.received.clone(), signal as usize);
    }
    signals
});

/// How many guards exist, on all threads.
static GUARDS: Mutex<usize> = Mutex::new(0);

/// A guard that delays signals. A signal ends the process only once the last guard is dropped.
/// Create the guard before the resource that it protects, so that the resource is dropped first.
pub struct Deferral(());

/// Delays SIGINT, SIGTERM and, on a terminal, SIGHUP until the returned guard is dropped.
pub fn defer() -> Deferral {
    let mut guards = GUARDS.lock().unwrap_or_else(PoisonError::into_inner);
    *guards += 1;
    SIGNALS.is_idle.store(false, Ordering::SeqCst);
    Deferral(())
}

/// The signal that has arrived and is being delayed, if there is one.
pub fn received() -> Option<i32> {
    let signal = SIGNALS.received.load(Ordering::SeqCst);
    (signal != 0).then_some(signal as i32)
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let mut guards = GUARDS.lock().unwrap_or_else(PoisonError::into_inner);
        *guards -= 1;
        if *guards > 0 {
            return;
        }
        SIGNALS.is_idle.store(true, Ordering::SeqCst);
        if let Some(signal) = received() {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}
