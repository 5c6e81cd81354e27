//! From a review to its answer: gathers what the engine needs, asks it, and records the outcome.

use std::time::Instant;

use jiff::Timestamp;

use super::review::{Malformed, Review};
use super::routes::Route;
use super::{Server, decisions, response};
use crate::cluster;
use crate::engine::{self, Outcome, Phase, Snapshot};
use crate::model::rbac::Answers;
use crate::model::request::Request;

/// `Err` is for a body so malformed that it has no uid to answer.
pub(super) async fn answer(server: &Server, route: Route, body: &[u8]) -> Result<Vec<u8>, String> {
    let text =
        std::str::from_utf8(body).map_err(|error| format!("the body is not UTF-8: {error}"))?;
    let review = match Review::parse(text) {
        Ok(review) => review,
        Err(Malformed {
            uid: None, cause, ..
        }) => return Err(cause),
        Err(Malformed {
            uid: Some(uid),
            api_version,
            cause,
        }) => {
            server.metrics.reject("malformed");
            return Ok(response::refusal(api_version, &uid, cause));
        }
    };
    let request = review.request();
    let outcome = match &request {
        Some(request) => judge(server, route, request).await,
        None => Outcome::default(),
    };
    server.metrics.count(route, &review, &outcome);
    if let Some(line) = decisions::line(route, &review, &outcome) {
        server.log.decision(line);
    }
    Ok(response::answer(
        &review,
        request.map(|request| request.object),
        &outcome,
    ))
}

async fn judge(server: &Server, route: Route, request: &Request<'_>) -> Outcome {
    let (store, arrived) = (&server.store, Instant::now());
    let (mut fetched, mut answers) = (None, Answers::default());
    let mut blind = (!store.is_ready())
        .then(|| "Plimsoll has not yet read the cluster's namespaces and policies".to_owned());
    if let Some((client, _)) = server
        .cluster
        .as_ref()
        .filter(|_| blind.is_none() && request.kind.is_namespaced())
    {
        // A namespace and its first pod can arrive together, ahead of the watch.
        let is_known = store
            .facts()
            .namespaces
            .get("", request.namespace)
            .is_some();
        if !is_known {
            match Box::pin(cluster::fetch_namespace(client, request.namespace)).await {
                Ok(labels) => fetched = labels,
                Err(error) => blind = Some(error.to_string()),
            }
        }
    }
    // Each round settles at least one policy, or fails, so this ends.
    loop {
        let outcome = {
            let (config, facts) = (store.config(), store.facts());
            let snapshot = Snapshot::new(&config, &facts, &server.excluded, Timestamp::now());
            let snapshot = Snapshot {
                fetched_namespace: fetched.as_ref(),
                blind: blind.as_deref(),
                answers: &answers,
                ..snapshot
            };
            engine::evaluate(
                &snapshot,
                request,
                if route == Route::Mutate {
                    Phase::Mutate
                } else {
                    Phase::Validate
                },
            )
        };
        let (Some((_, authorizer)), Some(question), None) =
            (&server.cluster, &outcome.question, &answers.failure)
        else {
            return outcome;
        };
        if !Box::pin(authorizer.settle(
            request.user,
            request.namespace,
            question,
            &mut answers,
            arrived,
        ))
        .await
        {
            return outcome;
        }
    }
}
