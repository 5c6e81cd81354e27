//! Why the server could not start.

use std::net::SocketAddr;

use crate::manifest::InputError;
use crate::{certs, cluster};

/// Why `plimsoll serve` could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a policy file cannot be used")]
    Policy(Vec<InputError>),
    #[error(
        "a certificate is needed: pass --cert-dir or --manage-certs, or --no-cluster for a \
         throwaway one"
    )]
    NoCertificate,
    #[error(transparent)]
    Certificate(#[from] certs::Error),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error("{0}")]
    Registries(String),
    #[error("cannot listen on {address}: {source}")]
    Listen {
        address: SocketAddr,
        source: std::io::Error,
    },
    #[error("cannot start: {0}")]
    System(#[from] std::io::Error),
    #[error("cannot register the metrics: {0}")]
    Metrics(#[from] prometheus::Error),
}
