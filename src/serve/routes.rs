//! The HTTP routes of both ports.

use std::sync::atomic::Ordering;
use std::time::Instant;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, StatusCode, Version};

use super::{Server, admission};
use crate::model::words::listed;

type Response = hyper::Response<Full<Bytes>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Mutate,
    Validate,
}

impl Route {
    pub const ALL: [Route; 2] = [Route::Mutate, Route::Validate];

    pub fn name(self) -> &'static str {
        ["mutate", "validate"][self as usize]
    }
}

pub(super) async fn respond(
    server: &Server,
    request: Request<Incoming>,
    is_webhook: bool,
) -> Response {
    let is_http1 = request.version() < Version::HTTP_2;
    let mut response = match (is_webhook, request.uri().path()) {
        (true, "/mutate") => admit(server, Route::Mutate, request).await,
        (true, "/validate") => admit(server, Route::Validate, request).await,
        (true, _) => plain(
            StatusCode::NOT_FOUND,
            "not found; this port serves POST /mutate and POST /validate",
        ),
        (false, "/metrics") => with_type(
            StatusCode::OK,
            prometheus::TEXT_FORMAT,
            server.metrics.render(server),
        ),
        (false, "/healthz") => plain(StatusCode::OK, "ok"),
        (false, "/readyz") => unready(server).map_or_else(
            || plain(StatusCode::OK, "ok"),
            |cause| plain(StatusCode::SERVICE_UNAVAILABLE, cause),
        ),
        (false, _) => plain(
            StatusCode::NOT_FOUND,
            "not found; this port serves /metrics, /healthz and /readyz",
        ),
    };
    // Moves the API server to another replica one answer at a time, before we close what it might be about to use.
    if is_http1 && server.stopping.load(Ordering::Relaxed) {
        response
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

fn unready(server: &Server) -> Option<String> {
    if server.stopping.load(Ordering::Relaxed) {
        Some("stopping".to_owned())
    } else if !server.store.is_ready() {
        Some(format!(
            "waiting to read {}",
            listed(server.store.waiting_for().iter().map(|kind| kind.plural()))
        ))
    } else {
        server
            .certificate
            .expiry()
            .is_none()
            .then(|| "waiting for a certificate".to_owned())
    }
}

async fn admit(server: &Server, route: Route, request: Request<Incoming>) -> Response {
    if request.method() != Method::POST {
        let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview");
        response
            .headers_mut()
            .insert(ALLOW, HeaderValue::from_static("POST"));
        return response;
    }
    let arrived = Instant::now();
    let body = match server.bodies.read(request.into_body()).await {
        Ok(body) => body,
        Err(refusal) => {
            let (status, reason) = refusal.classify();
            server.metrics.reject(reason);
            return plain(status, refusal);
        }
    };
    let answer = admission::answer(server, route, &body.bytes);
    let answer = if body.is_large() {
        let _turn = server.bodies.large_turn.acquire().await;
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(answer))
    } else {
        answer.await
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

fn plain(status: StatusCode, text: impl std::fmt::Display) -> Response {
    with_type(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn with_type(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
