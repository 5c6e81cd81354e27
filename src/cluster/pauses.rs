//! How long background work waits before it runs again.

use std::time::Duration;

const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// A try that lasted this long was healthy, so the next retry is a quick one again.
const HEALTHY_RUN: Duration = Duration::from_secs(20);

/// The pauses between tries of something that fails.
#[derive(Default)]
pub(super) struct Backoff {
    longest: Duration,
}

impl Backoff {
    /// It is partly random, so that watches that broke together do not return together.
    pub fn after_a_try_of(&mut self, length: Duration) -> Duration {
        self.longest = if length > HEALTHY_RUN {
            FIRST_RETRY
        } else {
            (2 * self.longest).clamp(FIRST_RETRY, SLOWEST_RETRY)
        };
        self.longest.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// For work that every change asks for, and that takes longer the more objects there are. With this
/// rest after each round it takes a fixed share of the time, however many changes come.
pub(super) fn rest_after(work: Duration, longest: Duration) -> Duration {
    (100 * work).min(longest)
}
