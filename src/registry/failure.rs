//! Why a registry gave no usable answer.

/// The result of a fetch that did not fail.
pub const SUCCEEDED: &str = "ok";
/// Counted in addition to its result, for a fetch that an admission request could not wait for.
pub const SLOW: &str = "slow";
/// The values of the `result` label of the metric of fetches.
pub const RESULTS: [&str; 6] = [
    SUCCEEDED,
    SLOW,
    "unavailable",
    "rate_limited",
    "unauthorized",
    "unusable",
];

/// No text holds a credential, or a URL's query, which may be one.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The registry cannot be reached, or has an error of its own.
    #[error("{0}")]
    Unavailable(String),
    #[error("it limits the rate of requests, so Plimsoll pauses for up to a minute")]
    RateLimited,
    #[error("{0}")]
    Unauthorized(String),
    /// What the registry answered breaks the protocol, or a limit or a setting of Plimsoll.
    #[error("{0}")]
    Unusable(String),
}

impl Failure {
    /// The failure as one of `RESULTS`.
    pub fn result(&self) -> &'static str {
        match self {
            Self::Unavailable(_) => "unavailable",
            Self::RateLimited => "rate_limited",
            Self::Unauthorized(_) => "unauthorized",
            Self::Unusable(_) => "unusable",
        }
    }
}
