//! From a review to its answer: gathers what the engine needs, asks it, and records the outcome.

use std::time::Instant;

use jiff::Timestamp;

use super::review::{Malformed, Review};
use super::route::Route;
use super::server::Server;
use super::{decisions, response};
use crate::cluster;
use crate::engine::{self, Outcome, Snapshot};
use crate::model::facts::{Answers, Namespace};
use crate::model::views::Request;

/// `Err` is for a body so malformed that it has no uid to answer.
pub(super) async fn answer(server: &Server, route: Route, body: &[u8]) -> Result<Vec<u8>, String> {
    let text = simdutf8::compat::from_utf8(body);
    let text = text.map_err(|error| format!("the body is not UTF-8: {error}"))?;
    let mut review = match Review::parse(text) {
        Ok(review) => review,
        Err(Malformed { uid: None, cause }) => return Err(cause),
        Err(Malformed {
            uid: Some(uid),
            cause,
        }) => {
            server.metrics.reject("malformed");
            return Ok(response::refusal(&uid, cause));
        }
    };
    if !review.kind.is_built_in() {
        review.redefine(&server.store.config());
    }
    let outcome = match review.request() {
        Some(request) => judge(server, route, &request).await,
        None => Outcome::default(),
    };
    server.metrics.count(route, &review, &outcome);
    if let Some(line) = decisions::line(route, &review, &outcome) {
        server.log.decision(line);
    }
    Ok(response::answer(&review, &outcome))
}

async fn judge(server: &Server, route: Route, request: &Request<'_>) -> Outcome {
    let arrived = Instant::now();
    server.store.note_sighting(request.kind());
    let namespace = fetch_if_unknown(server, request).await;
    let mut answers = Answers::default();
    // Each round settles at least one policy, or fails, so this ends.
    loop {
        let outcome = evaluate(server, route, request, &namespace, &answers);
        let (Some(cluster), Some(question), None) =
            (&server.cluster, &outcome.question, &answers.failure)
        else {
            return outcome;
        };
        let settling = cluster.authorizer.settle(
            request.user,
            request.namespace,
            question,
            &mut answers,
            arrived,
        );
        // Boxed, so that the usual request does not carry this future's size.
        let differs_from_assumed = Box::pin(settling).await;
        if !differs_from_assumed {
            return outcome;
        }
    }
}

/// A namespace that the store lacks, or why its policy cannot be known.
type Fetched = Result<Option<Namespace>, String>;

/// A namespace and its first pod can arrive together, ahead of the watch.
async fn fetch_if_unknown(server: &Server, request: &Request<'_>) -> Fetched {
    if !server.store.is_ready() {
        return Err("Plimsoll has not yet read the cluster's namespaces and policies".to_owned());
    }
    let Some(cluster) = &server.cluster else {
        return Ok(None);
    };
    if request.namespace.is_empty() || server.store.facts().namespace(request.namespace).is_some() {
        return Ok(None);
    }
    let fetching = cluster::fetch_namespace(&cluster.client, request.namespace);
    Box::pin(fetching).await.map_err(|error| error.to_string())
}

/// Holds the store's lock, so it must not wait for anything.
fn evaluate(
    server: &Server,
    route: Route,
    request: &Request,
    namespace: &Fetched,
    answers: &Answers,
) -> Outcome {
    let config = server.store.config();
    let facts = server.store.facts();
    let mut snapshot = Snapshot::new(&config, &facts, &server.excluded, Timestamp::now());
    snapshot.answers = answers;
    match namespace {
        Ok(fetched) => snapshot.fetched_namespace = fetched.as_ref(),
        Err(cause) => snapshot.policy_unread = Some(cause),
    }
    engine::evaluate(&snapshot, request, route.phase())
}
