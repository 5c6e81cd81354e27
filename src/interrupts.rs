//! Holds back Ctrl-C while there is something to clean up: a temporary file, or a child process.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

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
    // A handler would undo `nohup`, which leaves a command no terminal.
    let hang_up = io::stderr().is_terminal().then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        // Registering fails only for signals that cannot be caught.
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone());
        let _ = flag::register_usize(signal, signals.received.clone(), signal as usize);
    }
    signals
});

/// A signal ends the process only once the outermost of these is dropped. Make it before what it
/// protects, so that it is dropped after.
pub struct Deferral {
    is_outermost: bool,
}

pub fn defer() -> Deferral {
    Deferral {
        is_outermost: SIGNALS.is_idle.swap(false, Ordering::SeqCst),
    }
}

/// The signal that waits, if one does.
pub fn received() -> Option<i32> {
    let signal = SIGNALS.received.load(Ordering::SeqCst);
    (signal != 0).then_some(signal as i32)
}

impl Drop for Deferral {
    fn drop(&mut self) {
        if !self.is_outermost {
            return;
        }
        SIGNALS.is_idle.store(true, Ordering::SeqCst);
        if let Some(signal) = received() {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}
