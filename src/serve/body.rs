//! Reads request bodies within a fixed budget of memory. Large and small ones have separate shares,
//! so that neither can starve the other.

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

/// Why a body was not read.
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

/// The memory that all bodies in flight may take, at one permit for each byte.
pub struct Budget {
    small: Semaphore,
    large: Semaphore,
    /// Held while a large body is judged, which takes long enough to need a thread of its own.
    pub large_turn: Semaphore,
}

/// A whole body, which holds its share of the budget until it is dropped.
pub struct Body<'a> {
    pub bytes: Bytes,
    _share: Option<SemaphorePermit<'a>>,
}

impl Body<'_> {
    /// Whether it must wait for [`Budget::large_turn`] to be judged.
    pub fn is_large(&self) -> bool {
        self.bytes.len() > SMALL
    }
}

impl Budget {
    /// With nothing spent.
    pub fn new() -> Self {
        Self {
            small: Semaphore::new(SMALL_SHARE),
            large: Semaphore::new(LARGE_SHARE),
            large_turn: Semaphore::new(1),
        }
    }

    /// Reads a body to its end, waiting for room in the budget if it must.
    pub async fn read(&self, incoming: Incoming) -> Result<Body<'_>, Refusal> {
        let declared = incoming
            .size_hint()
            .exact()
            .map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if declared.is_some_and(|length| length > LARGEST) {
            return Err(Refusal::TooLarge);
        }
        let mut upload = Upload {
            budget: self,
            declared,
            buffer: Vec::new(),
            share: None,
            is_queued: false,
        };
        match timeout(DEADLINE, upload.collect(incoming)).await {
            Ok(outcome) => outcome,
            Err(_) if upload.is_queued => Err(Refusal::Busy),
            Err(_) => Err(Refusal::Slow),
        }
    }
}

/// A body that is still arriving.
struct Upload<'a> {
    budget: &'a Budget,
    /// The length that the sender promised.
    declared: Option<usize>,
    buffer: Vec<u8>,
    share: Option<SemaphorePermit<'a>>,
    /// Whether it waits for the budget, so that a missed deadline is not the sender's fault.
    is_queued: bool,
}

impl<'a> Upload<'a> {
    async fn collect(&mut self, mut incoming: Incoming) -> Result<Body<'a>, Refusal> {
        while let Some(data) = self.next_data(&mut incoming).await? {
            // Most reviews arrive in one piece, and are judged where they lie.
            if self.declared == Some(data.len()) && data.len() <= SMALL {
                return Ok(Body {
                    bytes: data,
                    _share: None,
                });
            }
            let length = self.buffer.len() + data.len();
            if length > LARGEST {
                return Err(Refusal::TooLarge);
            }
            let was_small = self.buffer.len() <= SMALL;
            if length <= SMALL {
                self.pay_for_piece(data.len()).await?;
            } else if was_small {
                self.pay_for_whole().await?;
            }
            self.buffer.extend_from_slice(&data);
        }
        Ok(Body {
            bytes: std::mem::take(&mut self.buffer).into(),
            _share: self.share.take(),
        })
    }

    /// The next piece, passing over trailers. `None` at the end.
    async fn next_data(&self, incoming: &mut Incoming) -> Result<Option<Bytes>, Refusal> {
        loop {
            let frame = if self.share.is_some() {
                timeout(STALL, incoming.frame())
                    .await
                    .map_err(|_| Refusal::Slow)?
            } else {
                incoming.frame().await
            };
            let Some(frame) = frame else {
                return Ok(None);
            };
            let frame = frame.map_err(|_| Refusal::Broken)?;
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
    }

    /// A small body pays as it arrives, so that a bare promise of one costs nothing.
    async fn pay_for_piece(&mut self, length: usize) -> Result<(), Refusal> {
        let more = self.acquire(&self.budget.small, length).await?;
        match &mut self.share {
            Some(share) => share.merge(more),
            None => self.share = Some(more),
        }
        let expected = self.declared.unwrap_or(0).min(SMALL);
        self.buffer
            .reserve(expected.saturating_sub(self.buffer.len()));
        Ok(())
    }

    /// Once large, a body waits for all that it may need: bodies that each held a part could wait
    /// for each other.
    async fn pay_for_whole(&mut self) -> Result<(), Refusal> {
        let Budget { small, large, .. } = self.budget;
        let whole = self.declared.unwrap_or(LARGEST);
        let must_queue = large.available_permits() < whole;
        // Those in the queue may hold only half of the small share.
        if must_queue && small.available_permits() < SMALL_SHARE / 2 {
            return Err(Refusal::Busy);
        }
        // This gives back what it held of the small share.
        self.share = Some(self.acquire(large, whole).await?);
        self.buffer
            .reserve_exact(whole.saturating_sub(self.buffer.len()));
        Ok(())
    }

    async fn acquire(
        &mut self,
        share: &'a Semaphore,
        bytes: usize,
    ) -> Result<SemaphorePermit<'a>, Refusal> {
        self.is_queued = true;
        let permit = share.acquire_many(bytes as u32).await;
        self.is_queued = false;
        permit.map_err(|_| Refusal::Busy)
    }
}
