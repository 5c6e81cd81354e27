//! `plimsoll serve`. A request passes from `listener` through `routes` and `triage` to
//! `admission`, which reads it with `review`, asks the engine, and writes the `response`.

mod admission;
mod body;
mod connections;
mod decisions;
mod error;
mod listener;
mod logging;
mod metrics;
mod options;
mod outbox;
mod overload;
mod policy_files;
mod refusal;
mod request_start;
mod response;
mod review;
mod route;
mod routes;
mod server;
mod slow_lane;
mod triage;

pub use error::Error;
pub use options::Options;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kube::Client;
use tokio::signal::unix::{SignalKind, signal};

use crate::certs::{self, Served};
use crate::cluster::{self, Authorizer, Store};
use crate::registry::Verifier;
use crate::turns::Turns;
use listener::Listeners;
use logging::Log;
use metrics::Metrics;
use server::Server;

/// Enough for any API server: a request takes tens of microseconds, and each thread costs memory.
const WORKERS: usize = 2;

/// Serves until a signal says to stop.
pub fn run(
    options: Options,
    policy_paths: Vec<PathBuf>,
    excluded: Vec<String>,
) -> Result<(), Error> {
    let log = Log::start()?;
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
    log: Log,
) -> Result<(), Error> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let store = Arc::new(Store::new(!options.no_cluster, options.outage_mode));
    let metrics = Metrics::new()?;
    let verifier = Verifier::for_webhook(&options.registries).map_err(Error::Registries)?;
    policy_files::follow(policy_paths, store.clone(), metrics.file_errors())
        .map_err(Error::Policy)?;
    let client = if options.no_cluster {
        None
    } else {
        Some(options.connection.connect().await?)
    };
    let certificate = obtain_certificate(&options, client.as_ref())?;
    let tls = certs::server_config(certificate.clone(), options.client_ca.as_deref())?;

    let webhook = listener::bind(options.webhook_address()).await?;
    let probes = listener::bind(options.metrics_address()).await?;
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        listen = %webhook.local_addr()?,
        metrics = %probes.local_addr()?,
        "listening"
    );
    let authorizer = client.map(|client| {
        cluster::start_watches(&client, &store);
        cluster::follow_requirements(&client, &store, options.webhook_configuration());
        Authorizer::new(client, store.clone())
    });
    let server = Arc::new(Server {
        store,
        authorizer,
        verifier,
        excluded,
        are_pods_patched: !options.no_pod_patches,
        certificate,
        metrics,
        log,
        bodies: body::Budget::new(),
        outbox: outbox::Outbox::default(),
        moderate_turns: Turns::new(1, 1),
        slow_lane: slow_lane::SlowLane::start()?,
        stopping: false.into(),
    });
    let listeners = Listeners::start(&server, webhook, tls, probes);

    let delay = tokio::select! {
        _ = terminate.recv() => options.shutdown_delay(),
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

/// Starts to keep a certificate current, from whichever source the flags name.
fn obtain_certificate(options: &Options, client: Option<&Client>) -> Result<Arc<Served>, Error> {
    let served = Arc::new(Served::default());
    match (&options.cert_dir, client) {
        (Some(directory), _) => certs::follow_directory(directory.clone(), served.clone())?,
        (None, None) => certs::throwaway(&served)?,
        (None, Some(client)) => {
            let installation = options.manage_certs.clone().ok_or(Error::NoCertificate)?;
            certs::manage(
                client.clone(),
                installation,
                options.cert_lifetime,
                served.clone(),
            );
        }
    }
    Ok(served)
}
