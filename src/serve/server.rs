//! What every request shares.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::body;
use super::logging::Log;
use super::metrics::Metrics;
use super::outbox::Outbox;
use super::slow_lane::SlowLane;
use crate::certs::Served;
use crate::cluster::{Authorizer, Store};
use crate::registry::Verifier;
use crate::turns::Turns;

/// The state of one replica of `plimsoll serve`, which all connections share.
pub struct Server {
    pub store: Arc<Store>,
    /// `None` with `--no-cluster`.
    pub authorizer: Option<Arc<Authorizer>>,
    pub verifier: Arc<Verifier>,
    pub excluded: Vec<String>,
    pub are_pods_patched: bool,
    pub certificate: Arc<Served>,
    pub metrics: Metrics,
    pub log: Log,
    pub bodies: body::Budget,
    pub outbox: Outbox,
    pub moderate_turns: Turns,
    pub slow_lane: SlowLane,
    pub stopping: AtomicBool,
}
