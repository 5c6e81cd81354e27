//! The HTTP routes of both ports.

use std::sync::atomic::Ordering;
use std::time::Instant;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode, Version};

use super::admission;
use super::route::Route;
use super::server::Server;
use crate::model::kind::Kind;
use crate::model::words::listed;

type Response = hyper::Response<Full<Bytes>>;

pub(super) async fn respond(
    server: &Server,
    request: Request<Incoming>,
    is_webhook: bool,
) -> Response {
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
    response
}

async fn webhook(server: &Server, request: Request<Incoming>) -> Response {
    let route = match request.uri().path() {
        "/mutate" => Route::Mutate,
        "/validate" => Route::Validate,
        _ => return not_found("POST /mutate and POST /validate"),
    };
    if request.method() != Method::POST {
        let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview");
        set_header(&mut response, ALLOW, "POST");
        return response;
    }
    admit(server, route, request.into_body()).await
}

fn probe(server: &Server, path: &str) -> Response {
    match path {
        "/metrics" => {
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

async fn admit(server: &Server, route: Route, body: Incoming) -> Response {
    let arrived = Instant::now();
    let body = match server.bodies.read(body).await {
        Ok(body) => body,
        Err(refusal) => {
            let (status, reason) = refusal.classify();
            server.metrics.reject(reason);
            return plain(status, refusal);
        }
    };
    let answering = admission::answer(server, route, &body.bytes);
    let answer = if body.is_large() {
        // Large bodies are judged one at a time and off the workers, so that small ones never wait.
        let _turn = server.bodies.large_turn.acquire().await;
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(answering))
    } else {
        answering.await
    };
    server.metrics.observe(route, arrived.elapsed());
    match answer {
        Ok(json) => with_type(StatusCode::OK, "application/json", json),
        Err(cause) => {
            server.metrics.reject("malformed");
            plain(StatusCode::BAD_REQUEST, cause)
        }
    }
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

fn with_type(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    set_header(&mut response, CONTENT_TYPE, content_type);
    response
}

fn set_header(response: &mut Response, name: HeaderName, value: &'static str) {
    response
        .headers_mut()
        .insert(name, HeaderValue::from_static(value));
}
