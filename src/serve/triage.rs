//! Decides where an admission request is evaluated. Its cost is known only by evaluating it, so it
//! is tried with a low limit on work, then with a higher limit, and finally with no limit. A
//! request that waits, for its turn or for the API server, holds only its body and what was fetched
//! for it.

use std::sync::Arc;

use tokio::task::yield_now;
use tokio::time::timeout_at;

use super::admission::{self, Round};
use super::body::Body;
use super::overload::Deadlines;
use super::refusal::Refusal;
use super::request_start::{RequestStart, namespace_in};
use super::route::Route;
use super::server::Server;
use crate::cluster::{Driver, Needs};
use crate::model::work::Limit;

/// About half a millisecond.
const LIGHT_STEPS: u64 = 12_000;
/// About four milliseconds.
const MODERATE_STEPS: u64 = 100_000;
/// What each limit grows by for a Rule in Rego, which usually takes a tenth of a millisecond.
const STEPS_FOR_REGO: u64 = 4_000;
const MOST_STEPS_FOR_REGO: u64 = 200_000;

/// An admission request that has no response yet.
struct Pending {
    route: Route,
    body: Body,
    driver: Driver,
}

impl Pending {
    fn run(&self, server: &Server, limit: &Limit) -> Result<Round, Refusal> {
        admission::run(server, self.route, &self.body.bytes, &self.driver, limit)
    }

    async fn fetch(&mut self, needs: Box<Needs>) {
        // Boxed, so that the usual request does not carry this future's size.
        Box::pin(self.driver.fetch(*needs)).await;
    }
}

/// The response to one admission request, or why it gets none.
pub(super) async fn respond(
    server: &Arc<Server>,
    route: Route,
    body: Body,
    deadlines: Deadlines,
    start: &mut RequestStart,
) -> Result<Vec<u8>, Refusal> {
    // A namespace with a backlog skips the light attempt, since in a flood those attempts add up.
    let is_behind_others = server
        .moderate_turns
        .has_backlog(|| namespace_in(&body.bytes));
    let may_be_light = !body.is_large() && !is_behind_others;
    let mut review = Pending {
        route,
        body,
        driver: Driver::new(server.authorizer.clone())
            .within(&server.store)
            .verifying(Some(&server.verifier), Some(deadlines.of_registries)),
    };
    if may_be_light {
        loop {
            match review.run(server, &limit_of(LIGHT_STEPS, server))? {
                Round::Response(response) => return Ok(response),
                Round::Needs(needs) => review.fetch(needs).await,
                Round::OverLimit => break,
            }
        }
    }
    start.keep(&[&review.body.bytes]);
    let answering = Box::pin(timeout_at(
        deadlines.of_response,
        respond_in_turn(server, review),
    ));
    answering.await.unwrap_or(Err(Refusal::Busy))
}

async fn respond_in_turn(server: &Arc<Server>, mut review: Pending) -> Result<Vec<u8>, Refusal> {
    let namespace = namespace_in(&review.body.bytes).to_owned();
    server.bodies.set_aside(&mut review.body)?;
    while !review.body.is_large() {
        // Only one such request runs at a time, which leaves the other worker to light requests.
        let turn = server.moderate_turns.wait(&namespace).await;
        // Without this, one turn would hand this thread straight to the next.
        yield_now().await;
        let round = review.run(server, &limit_of(MODERATE_STEPS, server))?;
        drop(turn);
        match round {
            Round::Response(response) => return Ok(response),
            Round::Needs(needs) => review.fetch(needs).await,
            Round::OverLimit => break,
        }
    }

    server.metrics.note_slow_review(review.route);
    loop {
        let shared = server.clone();
        // The body moves to the slow thread, so that it keeps its memory budget while it is read.
        let job = move |limit| (review.run(&shared, &limit), review);
        let round;
        (round, review) = (server.slow_lane.run(&namespace, job).await).ok_or(Refusal::Internal)?;
        match round? {
            Round::Response(response) => return Ok(response),
            Round::Needs(needs) => review.fetch(needs).await,
            // The caller has hung up.
            Round::OverLimit => return Err(Refusal::Busy),
        }
    }
}

fn limit_of(steps: u64, server: &Server) -> Limit {
    let with_rego = server.store.config().custom_rules.with_rego as u64;
    Limit::Steps(steps + (with_rego * STEPS_FOR_REGO).min(MOST_STEPS_FOR_REGO))
}
