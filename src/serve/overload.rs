//! Denies a request that Plimsoll has no time to check.
//!
//! An HTTP error or a timeout would admit the request wherever its webhook fails open, so a tenant
//! could pass an enforced rule by keeping Plimsoll busy. A denial counts whatever the failure
//! policy.

use std::time::Duration;

use tokio::time::Instant;

use super::body::LONGEST_WAIT;
use super::request_start::{RequestStart, namespace_in, text_between};
use super::response;
use super::review::TypeName;
use super::server::Server;
use crate::engine;
use crate::model::json::{Map, try_decode};
use crate::model::labels::Labels;

/// How long a request waits for registries if its caller states no timeout.
const USUAL_WAIT_FOR_REGISTRIES: Duration = Duration::from_secs(3);

/// When a request stops waiting.
#[derive(Clone, Copy)]
pub struct Deadlines {
    pub of_registries: Instant,
    pub of_response: Instant,
}

impl Deadlines {
    /// For a request whose caller has this timeout. Registries get three fifths of the timeout,
    /// and its last fifth is left for sending the response.
    pub fn of(stated_wait: Option<Duration>) -> Self {
        let now = Instant::now();
        let fifths = |count| stated_wait.map(|it| it.min(LONGEST_WAIT) * count / 5);
        Self {
            of_registries: now + fifths(3).unwrap_or(USUAL_WAIT_FOR_REGISTRIES),
            of_response: now + fifths(4).unwrap_or(LONGEST_WAIT),
        }
    }
}

/// The denial of a request that was given up on. `None` if no enforced rule is at stake, or if the
/// request is outside the namespaces in which Plimsoll may deny.
pub(super) fn denial(server: &Server, RequestStart(start): &RequestStart) -> Option<Vec<u8>> {
    let uid = text_between(start, r#""uid":""#, '"')?;
    let namespace = namespace_in(start);
    if namespace.is_empty() || engine::is_excluded(&server.excluded, namespace) {
        return None;
    }
    let kind = format!("{{{}}}", text_between(start, r#""kind":{"#, '}')?);
    let kind = try_decode::<TypeName>(&kind).ok()?.to_kind();
    let config = server.store.config();
    let labels = server.store.facts().namespace(namespace).cloned();
    let labels = labels.unwrap_or_else(|| Labels::of_namespace(namespace, &Map::default()));
    let kind = config.define(&kind).unwrap_or(kind);

    let cause = "Plimsoll could not check this request in time, because it or others before it are \
                 very large or costly. Fix: try again [plimsoll/cannot-judge]";
    engine::may_deny(&kind, &config.settings(&labels)).then(|| response::refusal(uid, cause.into()))
}
