//! `plimsoll serve`: start-up and shutdown.

mod admission;
mod body;
mod connections;
mod decisions;
mod listener;
mod logging;
mod metrics;
mod policy_files;
mod response;
mod review;
mod routes;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use crate::certs::{self, Installation, Served};
use crate::cluster::{self, Authorizer, Connection, Store};
use crate::manifest::InputError;
use crate::model::words::is_dns_label;

/// Enough for any API server: a request takes tens of microseconds, and each thread costs memory.
const WORKERS: usize = 2;

#[derive(clap::Args)]
pub struct Options {
    /// The TLS address of /mutate and /validate [default: 0.0.0.0:8443, or loopback with --no-cluster]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The plain HTTP address of /metrics, /healthz and /readyz [default: 0.0.0.0:9090, or loopback likewise]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    metrics_listen: Option<SocketAddr>,
    /// A folder with tls.crt and tls.key, which are reloaded when they change
    #[arg(long, value_name = "DIR")]
    cert_dir: Option<PathBuf>,
    /// Issue, rotate and publish certificates for the Service, Secret and webhook configurations of this name
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = installation, conflicts_with_all = ["cert_dir", "no_cluster"])]
    manage_certs: Option<Installation>,
    /// How long a managed certificate is valid. It is replaced when a third is left
    #[arg(long, value_name = "DURATION", value_parser = lifetime, default_value = "8760h")]
    cert_lifetime: Duration,
    /// Admit only clients with a certificate signed by this CA
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// Use the --policy files alone, and without --cert-dir a throwaway certificate
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    no_cluster: bool,
    /// How long to keep answering after SIGTERM, while endpoints catch up [default: 5s, or 0s with --no-cluster]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    shutdown_delay: Option<Duration>,
    #[command(flatten)]
    connection: Connection,
}

/// Accepts `:8443` and `localhost:8443` too.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let host = |name: &str, address: &str| {
        text.strip_prefix(name)
            .map(|port| format!("{address}:{port}"))
    };
    let full = host(":", "0.0.0.0")
        .or(host("localhost:", "127.0.0.1"))
        .unwrap_or(text.to_owned());
    full.parse()
        .map_err(|_| "write an IP address and a port, such as 0.0.0.0:8443")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text
        .parse::<jiff::SignedDuration>()
        .ok()
        .and_then(|signed| signed.try_into().ok());
    parsed.ok_or("write a duration with its unit, such as 5s or 720h")
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let valid = Duration::from_secs(10)..=Duration::from_hours(87_600);
    Some(duration(text)?)
        .filter(|lifetime| valid.contains(lifetime))
        .ok_or("it must be from 10s to 87600h")
}

fn installation(text: &str) -> Result<Installation, &'static str> {
    let parts = text
        .split_once('/')
        .filter(|(namespace, name)| is_dns_label(namespace) && is_dns_label(name));
    parts
        .map(|(namespace, name)| Installation {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
        .ok_or("write it like plimsoll/plimsoll")
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a policy file cannot be used")]
    Policy(Vec<InputError>),
    #[error(
        "a certificate is needed: pass --cert-dir or --manage-certs, or --no-cluster for a throwaway one"
    )]
    NoCertificate,
    #[error(transparent)]
    Certificate(#[from] certs::Error),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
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

/// What every request shares.
struct Server {
    store: Arc<Store>,
    cluster: Option<(kube::Client, Arc<Authorizer>)>,
    excluded: Vec<String>,
    certificate: Arc<Served>,
    metrics: metrics::Metrics,
    log: logging::Log,
    bodies: body::Budget,
    stopping: AtomicBool,
}

pub fn run(
    options: Options,
    policy_paths: Vec<PathBuf>,
    excluded: Vec<String>,
) -> Result<(), Error> {
    let log = logging::Log::start()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKERS)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(serve(options, policy_paths, excluded, log.clone()));
    runtime.shutdown_background();
    log.flush();
    outcome
}

async fn serve(
    options: Options,
    policy_paths: Vec<PathBuf>,
    excluded: Vec<String>,
    log: logging::Log,
) -> Result<(), Error> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let (store, metrics) = (
        Arc::new(Store::new(!options.no_cluster)),
        metrics::Metrics::new()?,
    );
    policy_files::follow(policy_paths, store.clone(), metrics.file_errors())
        .map_err(Error::Policy)?;

    let client = if options.no_cluster {
        None
    } else {
        Some(options.connection.connect().await?)
    };
    let certificate = Arc::new(Served::default());
    match (options.cert_dir, &client) {
        (Some(directory), _) => certs::follow_directory(directory, certificate.clone())?,
        (None, None) => certs::throwaway(&certificate)?,
        (None, Some(client)) => {
            let installation = options.manage_certs.ok_or(Error::NoCertificate)?;
            certs::manage(
                client.clone(),
                installation,
                options.cert_lifetime,
                certificate.clone(),
            );
        }
    }
    let tls = certs::server_config(certificate.clone(), options.client_ca.as_deref())?;

    let host = if options.no_cluster {
        [127, 0, 0, 1]
    } else {
        [0; 4]
    };
    let webhook = listener::bind(options.listen.unwrap_or((host, 8443).into())).await?;
    let probes = listener::bind(options.metrics_listen.unwrap_or((host, 9090).into())).await?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), listen = %webhook.local_addr()?, metrics = %probes.local_addr()?, "listening");

    let cluster = client.map(|client| {
        cluster::start_watches(&client, &store);
        (client.clone(), Authorizer::new(client, store.clone()))
    });
    let server = Arc::new(Server {
        store,
        cluster,
        excluded,
        certificate,
        metrics,
        log,
        bodies: body::Budget::new(),
        stopping: false.into(),
    });
    let listeners = listener::Listeners::start(&server, webhook, tls, probes);

    let delay = tokio::select! {
        _ = terminate.recv() => options.shutdown_delay.unwrap_or(Duration::from_secs(if options.no_cluster { 0 } else { 5 })),
        _ = interrupt.recv() => Duration::ZERO,
    };
    tracing::info!(delay_seconds = delay.as_secs_f64(), "stopping");
    server.stopping.store(true, Ordering::Relaxed);
    tokio::select! {
        () = tokio::time::sleep(delay) => {}
        _ = interrupt.recv() => {}
    }
    listeners.drain().await;
    Ok(())
}
