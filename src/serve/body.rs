//! Reads request bodies within a fixed budget of memory. Large and small ones have separate shares, so that neither
//! can starve the other.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body as _, Bytes, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

/// Real reviews reach 19 MB: two objects, with every `<` escaped to six bytes.
const LARGEST: usize = 32 << 20;
const SMALL: usize = 256 << 10;
const LARGE_SHARE: usize = 64 << 20;
const SMALL_SHARE: usize = 16 << 20;
/// The API server sends a body at once, and waits ten seconds at most by default.
const DEADLINE: Duration = Duration::from_secs(5);

/// A sender that stalls must soon give back what it holds of the budget.
const STALL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is larger than 32 MiB")]
    TooLarge,
    #[error("too many bodies are in flight; try again")]
    Busy,
    #[error("the body stalled for a second, or took more than five")]
    Slow,
    #[error("the body was cut short")]
    Broken,
}

impl Refusal {
    /// The status, and the metric's `reason`.
    pub fn classify(self) -> (StatusCode, &'static str) {
        match self {
            Refusal::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Refusal::Busy => (StatusCode::TOO_MANY_REQUESTS, "busy"),
            Refusal::Slow => (StatusCode::REQUEST_TIMEOUT, "slow"),
            Refusal::Broken => (StatusCode::BAD_REQUEST, "malformed"),
        }
    }
}

pub struct Budget {
    small: Semaphore,
    large: Semaphore,
    /// Held while a large body is judged, which takes long enough to need a thread of its own.
    pub large_turn: Semaphore,
}

pub struct Body<'a> {
    pub bytes: Bytes,
    _share: Option<SemaphorePermit<'a>>,
}

impl Body<'_> {
    pub fn is_large(&self) -> bool {
        self.bytes.len() > SMALL
    }
}

impl Budget {
    pub fn new() -> Self {
        Self {
            small: Semaphore::new(SMALL_SHARE),
            large: Semaphore::new(LARGE_SHARE),
            large_turn: Semaphore::new(1),
        }
    }

    pub async fn read(&self, incoming: Incoming) -> Result<Body<'_>, Refusal> {
        let declared = incoming
            .size_hint()
            .exact()
            .map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if declared.is_some_and(|length| length > LARGEST) {
            return Err(Refusal::TooLarge);
        }
        let mut queued = false;
        let outcome = timeout(DEADLINE, self.collect(incoming, declared, &mut queued)).await;
        outcome.unwrap_or(Err(if queued { Refusal::Busy } else { Refusal::Slow }))
    }

    async fn collect(
        &self,
        mut incoming: Incoming,
        declared: Option<usize>,
        queued: &mut bool,
    ) -> Result<Body<'_>, Refusal> {
        let (mut buffer, mut share, mut is_large) = (Vec::new(), None::<SemaphorePermit>, false);
        loop {
            let frame = if share.is_some() {
                timeout(STALL, incoming.frame())
                    .await
                    .map_err(|_| Refusal::Slow)?
            } else {
                incoming.frame().await
            };
            let Some(frame) = frame else { break };
            let Ok(data) = frame.map_err(|_| Refusal::Broken)?.into_data() else {
                continue;
            };
            // Most reviews arrive in one piece, and are judged where they lie.
            if declared == Some(data.len()) && data.len() <= SMALL {
                return Ok(Body {
                    bytes: data,
                    _share: None,
                });
            }
            let length = buffer.len() + data.len();
            if length > LARGEST {
                return Err(Refusal::TooLarge);
            }
            // A body pays as it arrives, so that a bare promise of one costs nothing. Once large, it waits for all that
            // it may need: bodies that each held a part could wait for each other.
            if length <= SMALL {
                *queued = true;
                let more = self
                    .small
                    .acquire_many(data.len() as u32)
                    .await
                    .map_err(|_| Refusal::Busy)?;
                *queued = false;
                match &mut share {
                    Some(share) => share.merge(more),
                    None => share = Some(more),
                }
                buffer.reserve(
                    declared
                        .unwrap_or(0)
                        .min(SMALL)
                        .saturating_sub(buffer.len()),
                );
            } else if !is_large {
                let whole = declared.unwrap_or(LARGEST);
                // Those in the queue may hold only half of the small share.
                if self.large.available_permits() < whole
                    && self.small.available_permits() < SMALL_SHARE / 2
                {
                    return Err(Refusal::Busy);
                }
                *queued = true;
                share = Some(
                    self.large
                        .acquire_many(whole as u32)
                        .await
                        .map_err(|_| Refusal::Busy)?,
                );
                (*queued, is_large) = (false, true);
                buffer.reserve_exact(whole.saturating_sub(buffer.len()));
            }
            buffer.extend_from_slice(&data);
        }
        Ok(Body {
            bytes: buffer.into(),
            _share: share,
        })
    }
}
