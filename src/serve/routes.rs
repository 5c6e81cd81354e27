//! The HTTP routes of both ports.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode, Uri, Version};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::body::Body;
use super::connections::Ticket;
use super::refusal::Refusal;
use super::route::Route;
use super::server::Server;
use super::{admission, review};
use crate::model::kind::Kind;
use crate::model::words::listed;
use crate::model::work::Limit;

type Response = hyper::Response<Vec<u8>>;

/// About four milliseconds. A typical pod takes a hundredth of it.
const QUICK: Limit = Limit::Steps(100_000);
/// The time for a body, unless its sender says that it waits longer.
const SHORTEST_WAIT: Duration = Duration::from_secs(5);
/// No API server waits longer for a webhook.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub(super) async fn respond(
    server: &Arc<Server>,
    request: Request<Incoming>,
    is_webhook: bool,
    connection: &Ticket,
) -> hyper::Response<Full<Bytes>> {
    let is_http1 = request.version() < Version::HTTP_2;
    let mut response = if is_webhook {
        webhook(server, request).await
    } else {
        probe(server, request.uri().path())
    };
    // Moves the API server to another replica one answer at a time, before we close what it might
    // be about to use.
    if is_http1 && server.stopping.load(Ordering::Relaxed) {
        set_header(&mut response, CONNECTION, "close");
    }
    response.map(|body| {
        let (bytes, evicted) = server.outbox.admit(body, connection);
        (0..evicted).for_each(|_| server.metrics.reject("unread"));
        Full::new(bytes)
    })
}

async fn webhook(server: &Arc<Server>, request: Request<Incoming>) -> Response {
    let route = match request.uri().path() {
        "/mutate" => Route::Mutate,
        "/validate" => Route::Validate,
        "/confirm" => Route::Confirm,
        _ => return not_found("POST /mutate, POST /validate and POST /confirm"),
    };
    if request.method() != Method::POST {
        let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview");
        set_header(&mut response, ALLOW, "POST");
        return response;
    }
    let arrived = Instant::now();
    match admit(server, route, request).await {
        Ok(json) => {
            server.metrics.observe(route, arrived.elapsed());
            with_type(StatusCode::OK, "application/json", json)
        }
        Err(refusal) => {
            let (status, reason) = refusal.classify();
            server.metrics.reject(reason);
            plain(status, refusal)
        }
    }
}

fn probe(server: &Server, path: &str) -> Response {
    match path {
        "/metrics" => {
            server.metrics.set_ready(why_unready(server).is_none());
            let text = server
                .metrics
                .render(&server.store, &server.certificate, &server.log);
            with_type(StatusCode::OK, prometheus::TEXT_FORMAT, text)
        }
        "/healthz" => plain(StatusCode::OK, "ok"),
        "/readyz" => match why_unready(server) {
            None => plain(StatusCode::OK, "ok"),
            Some(cause) => plain(StatusCode::SERVICE_UNAVAILABLE, cause),
        },
        _ => not_found("/metrics, /healthz and /readyz"),
    }
}

fn why_unready(server: &Server) -> Option<String> {
    if server.stopping.load(Ordering::Relaxed) {
        return Some("stopping".to_owned());
    }
    if !server.store.is_ready() {
        let kinds = server.store.waiting_for();
        return Some(format!(
            "waiting to read {}",
            listed(kinds.iter().map(Kind::plural))
        ));
    }
    if server.certificate.expiry().is_none() {
        return Some("waiting for a certificate".to_owned());
    }
    None
}

async fn admit(
    server: &Arc<Server>,
    route: Route,
    request: Request<Incoming>,
) -> Result<Vec<u8>, Refusal> {
    let deadline = stated_wait(request.uri()).unwrap_or_default();
    let deadline = deadline.clamp(SHORTEST_WAIT, LONGEST_WAIT);
    let body = server.bodies.read(request.into_body(), deadline).await?;
    if !body.is_large()
        && let Some(answer) = admission::answer(server, route, &body.bytes, &QUICK).await?
    {
        return Ok(answer);
    }
    // Boxed, so that the usual request does not carry this future's size.
    let answering = Box::pin(timeout(LONGEST_WAIT, admit_slowly(server, route, body)));
    answering.await.unwrap_or(Err(Refusal::Busy))
}

/// The API server says how long it waits, as in `?timeout=10s`.
fn stated_wait(uri: &Uri) -> Option<Duration> {
    let mut parameters = uri.query()?.split('&');
    let value = parameters.find_map(|it| it.strip_prefix("timeout="))?;
    Some(Duration::from_secs(value.strip_suffix('s')?.parse().ok()?))
}

/// Judges from the start, however long that takes.
async fn admit_slowly(
    server: &Arc<Server>,
    route: Route,
    mut body: Body,
) -> Result<Vec<u8>, Refusal> {
    server.metrics.note_slow_review(route);
    server.bodies.set_aside(&mut body)?;
    let namespace = review::namespace_in(&body.bytes).to_owned();
    let (shared, runtime) = (server.clone(), Handle::current());
    let review = move |limit| {
        // All of it moves here, so that it holds its share for as long as it is read.
        let body = body;
        runtime.block_on(admission::answer(&shared, route, &body.bytes, &limit))
    };
    let answer = server.slow_lane.run(&namespace, review).await;
    answer.ok_or(Refusal::Busy)??.ok_or(Refusal::Busy)
}

fn not_found(served: &str) -> Response {
    plain(
        StatusCode::NOT_FOUND,
        format!("not found; this port serves {served}"),
    )
}

fn plain(status: StatusCode, text: impl std::fmt::Display) -> Response {
    with_type(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn with_type(status: StatusCode, content_type: &'static str, body: impl Into<Vec<u8>>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    set_header(&mut response, CONTENT_TYPE, content_type);
    response
}

fn set_header(response: &mut Response, name: HeaderName, value: &'static str) {
    response
        .headers_mut()
        .insert(name, HeaderValue::from_static(value));
}
