//! Sends one HTTP request, and reads its response within a limit.

use std::error::Error;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::BoxFuture;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderValue, USER_AGENT};
use hyper::{Request, Response, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::{GaiResolver, Name};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use tokio::net::TcpStream;
use tower::util::ServiceFn;
use tower::{BoxError, ServiceExt, service_fn};

use super::addresses::{Reach, is_public, private_host};
use super::failure::Failure;
use crate::proxy;

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
const IDLE_TIME: Duration = Duration::from_secs(30);
const LONGEST_HEAD: usize = 64 << 10;

type Connecting = BoxFuture<'static, Result<TokioIo<TcpStream>, BoxError>>;
type Connector = ServiceFn<fn(Uri) -> Connecting>;

/// The connections to registries. Nothing is set up before the first request.
pub struct Transport {
    tls: ConfigBuilder<ClientConfig, WantsVerifier>,
    further_roots: RootCertStore,
    /// By `Reach`, so that no connection serves a request that could not have opened it.
    pools: OnceLock<[Client<HttpsConnector<Connector>, Full<Bytes>>; 2]>,
}

/// A host resolves only to addresses that a registry may not refer to.
#[derive(Debug, thiserror::Error)]
#[error("{}", private_host(.0))]
struct PrivateHost(String);

impl Transport {
    /// A transport that trusts the system's CAs, and those in a file.
    pub fn new(ca: Option<&Path>) -> Result<Self, String> {
        let mut further_roots = RootCertStore::empty();
        if let Some(path) = ca {
            let mut read = || {
                for certificate in CertificateDer::pem_file_iter(path)? {
                    further_roots.add(certificate?)?;
                }
                Ok::<_, BoxError>(
                    (!further_roots.is_empty())
                        .then_some(())
                        .ok_or("it holds no certificate in PEM")?,
                )
            };
            read().map_err(|error| format!("--registry-ca {}: {error}", path.display()))?;
        }
        let tls = ClientConfig::builder_with_provider(Arc::new(default_provider()));
        Ok(Self {
            tls: tls
                .with_safe_default_protocol_versions()
                .map_err(|it| it.to_string())?,
            further_roots,
            pools: OnceLock::new(),
        })
    }

    /// Sends a request, and returns once the response's headers have arrived.
    pub async fn send(
        &self,
        mut request: Request<Full<Bytes>>,
        reach: Reach,
    ) -> Result<Response<Incoming>, Failure> {
        let agent = HeaderValue::from_static(concat!("plimsoll/", env!("CARGO_PKG_VERSION")));
        request.headers_mut().insert(USER_AGENT, agent);
        let host = request
            .uri()
            .authority()
            .map(ToString::to_string)
            .unwrap_or_default();
        let pool = &self.pools.get_or_init(|| self.open_pools())[reach as usize];
        pool.request(request).await.map_err(|error| {
            let cause = innermost(&error);
            match cause.downcast_ref::<PrivateHost>() {
                Some(refusal) => Failure::Unusable(refusal.to_string()),
                None => Failure::Unavailable(unreachable(&host, &cause.to_string())),
            }
        })
    }

    fn open_pools(&self) -> [Client<HttpsConnector<Connector>, Full<Bytes>>; 2] {
        let mut roots = self.further_roots.clone();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        let tls = self.tls.clone().with_root_certificates(roots);
        let tls = Arc::new(tls.with_no_client_auth());
        let connectors: [fn(Uri) -> Connecting; 2] = [
            |url| Box::pin(connect(url, Reach::Any)),
            |url| Box::pin(connect(url, Reach::Public)),
        ];
        connectors.map(|connector| {
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIME)
                .http1_max_buf_size(LONGEST_HEAD)
                .build((service_fn(connector), tls.clone()).into())
        })
    }
}

/// The body of a response. It fails as soon as that has more bytes than `limit`.
pub async fn body_of(
    response: Response<Incoming>,
    limit: usize,
    what: &str,
) -> Result<Bytes, Failure> {
    match Limited::new(response.into_body(), limit).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<http_body_util::LengthLimitError>() => Err(Failure::Unusable(
            format!("{what} is longer than {limit} bytes"),
        )),
        Err(error) => Err(Failure::Unavailable(format!(
            "{what} broke off: {}",
            innermost(&*error)
        ))),
    }
}

async fn connect(url: Uri, reach: Reach) -> Result<TokioIo<TcpStream>, BoxError> {
    let is_tls = url.scheme_str() == Some("https");
    let chosen = if is_tls {
        proxy::for_server(&url, None)?
    } else {
        None
    };
    let proxy = chosen.and_then(|it| {
        Matcher::builder()
            .all(it.to_string())
            .build()
            .intercept(&url)
    });
    // A proxy resolves the name itself, and its own address is usually private.
    let reach = if proxy.is_some() { Reach::Any } else { reach };
    let mut direct = HttpConnector::new_with_resolver(service_fn(move |name| resolve(name, reach)));
    direct.enforce_http(false);
    direct.set_nodelay(true);
    direct.set_connect_timeout(Some(TIME_TO_CONNECT));
    let Some(proxy) = proxy else {
        return Ok(direct.oneshot(url).await?);
    };
    if proxy.uri().scheme_str() != Some("http") {
        return Err("for a registry, HTTPS_PROXY must start with http://".into());
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    let tunnelled = tunnel.oneshot(url).await;
    tunnelled.map_err(|error| format!("HTTPS_PROXY failed: {}", innermost(&error)).into())
}

/// The addresses that are checked here are the ones that are dialled.
async fn resolve(
    name: Name,
    reach: Reach,
) -> Result<std::vec::IntoIter<std::net::SocketAddr>, BoxError> {
    let found = GaiResolver::new().oneshot(name.clone()).await?;
    let allowed = Vec::from_iter(found.filter(|it| reach == Reach::Any || is_public(it.ip())));
    match allowed.is_empty() {
        true => Err(PrivateHost(name.to_string()).into()),
        false => Ok(allowed.into_iter()),
    }
}

fn innermost<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    error.source().map_or(error, innermost)
}

fn unreachable(host: &str, cause: &str) -> String {
    let advice = match cause {
        _ if cause.contains("UnknownIssuer") => "; give its CA with --registry-ca",
        _ if cause.contains("InvalidContentType") => {
            "; if it speaks plain HTTP, use --insecure-registry"
        }
        _ => "",
    };
    format!("{host} cannot be reached: {cause}{advice}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_is_refused_for_the_address_that_it_resolves_to() {
        // The C library reads each of these as 127.0.0.1, without asking a name server.
        for name in ["localhost", "2130706433", "0x7f.1"] {
            let resolved = |reach| resolve(name.parse().unwrap(), reach);
            assert!(
                resolved(Reach::Any)
                    .await
                    .unwrap()
                    .all(|it| it.ip().is_loopback())
            );
            assert!(
                resolved(Reach::Public)
                    .await
                    .unwrap_err()
                    .is::<PrivateHost>()
            );
        }
    }
}
