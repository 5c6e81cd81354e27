//! The HTTP routes of both ports.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode, Uri, Version};

use super::connections::Ticket;
use super::refusal::Refusal;
use super::request_start::RequestStart;
use super::route::Route;
use super::server::Server;
use super::{overload, triage};
use crate::model::kind::Kind;
use crate::model::words::listed;

type Response = hyper::Response<Vec<u8>>;

/// Responds to one HTTP request. `is_webhook` is true on the webhook's port, and false on the port
/// of metrics and probes.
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
    // During shutdown, each response moves one of the API server's connections to another replica.
    // Otherwise Plimsoll could close a connection that the API server is about to use.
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
            let text = server.metrics.render(
                &server.store,
                &server.verifier,
                &server.certificate,
                &server.log,
            );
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
    if let sources @ [_, ..] = &server.store.first_lookups()[..] {
        return Some(format!("waiting to read {}", listed(sources)));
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
    let wait = stated_wait(request.uri());
    let deadlines = overload::Deadlines::of(wait);
    let mut start = RequestStart::default();
    let answering = async {
        let waits = (wait.unwrap_or_default(), deadlines.of_response);
        let body = server
            .bodies
            .read(request.into_body(), waits, &mut start)
            .await?;
        triage::respond(server, route, body, deadlines, &mut start).await
    };
    match answering.await {
        // Only the API server states how long it waits, and only it has a failure policy.
        Err(refusal @ (Refusal::Busy | Refusal::Stalled))
            if wait.is_some() && route != Route::Mutate =>
        {
            let denial = overload::denial(server, &start).ok_or(refusal.clone())?;
            server.metrics.reject(refusal.classify().1);
            Ok(denial)
        }
        other => other,
    }
}

/// The API server says how long it waits, as in `?timeout=10s`.
fn stated_wait(uri: &Uri) -> Option<Duration> {
    let mut parameters = uri.query()?.split('&');
    let value = parameters.find_map(|it| it.strip_prefix("timeout="))?;
    Some(Duration::from_secs(value.strip_suffix('s')?.parse().ok()?))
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
