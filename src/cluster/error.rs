//! Failures to reach or use the API server.

use kube::core::Status;

/// A failure to find the cluster, or of a call to its API server.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find a cluster: {0}; pass --kubeconfig, or to serve, --no-cluster")]
    NoCluster(String),
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("cannot {action}: {}", describe(.source))]
    Api {
        action: String,
        source: Box<kube::Error>,
    },
    #[error("cannot {0}: the API server did not respond in time")]
    Timeout(String),
    #[error("cannot {0}: the API server closed the connection at once")]
    CutShort(String),
    #[error("cannot start the runtime: {0}")]
    Runtime(#[from] std::io::Error),
}

impl Error {
    /// The HTTP status of the API server's refusal.
    pub fn code(&self) -> Option<u16> {
        Some(self.status()?.code)
    }

    /// Whether the API server responded with 403 or 404, as opposed to failing.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code(), Some(403 | 404))
    }

    /// Whether the API server was reached, but failed or took too long.
    pub fn is_server_failure(&self) -> bool {
        matches!(self, Error::Timeout(_)) || matches!(self.code(), Some(429 | 500..))
    }

    /// Whether the same call may succeed later, as when the API server is unreachable or busy.
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Error::Api { source, .. } if matches!(**source, kube::Error::SerdeError(_)) => false,
            _ => matches!(self.code(), None | Some(429 | 502 | 503)),
        }
    }

    /// For a list whose continue token has expired, the new token that the API server offers.
    pub(super) fn new_continue_token(&self) -> Option<String> {
        let token = self.status()?.metadata.as_ref()?.continue_.clone();
        token.filter(|token| !token.is_empty())
    }

    /// Whether a write was refused because its namespace is being deleted.
    pub fn is_namespace_terminating(&self) -> bool {
        let details = self.status().and_then(|status| status.details.as_ref());
        let mut causes = details.into_iter().flat_map(|details| &details.causes);
        causes.any(|cause| cause.reason == "NamespaceTerminating")
    }

    fn status(&self) -> Option<&Status> {
        match self {
            Error::Api { source, .. } => status_of(source),
            _ => None,
        }
    }
}

fn status_of(error: &kube::Error) -> Option<&Status> {
    match error {
        kube::Error::Api(status) => Some(status),
        _ => None,
    }
}

/// The API server's own words, or else the root cause, such as a refused connection.
fn describe(error: &kube::Error) -> String {
    if let Some(status) = status_of(error) {
        return status.message.trim().to_owned();
    }
    let mut cause: &dyn std::error::Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Says that Plimsoll may not watch a resource, and how to grant that.
pub(super) fn lack_of_permission(resource: &str) -> String {
    format!(
        "Plimsoll may not list and watch {resource}: grant that in a ClusterRole with the label \
         plimsoll.dev/aggregate-to-reader: \"true\""
    )
}
