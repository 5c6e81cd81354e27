//! Finds the selector of a pod's controller. It is fetched only if mutations change a label that
//! the pod came with.

use serde_json::Value;

use super::ownership::OwnerTrust;
use super::run::Run;
use crate::model::facts::{Fetch, FetchResult};
use crate::model::json::decode_value;
use crate::model::kind::Kind;
use crate::model::labels::Selector;
use crate::model::views::{Origin, Owner};
use crate::rules::custom::mutation::selection;

/// What must be fetched before the request's object, which was `sent`, may become `mutated`.
pub(super) fn need(run: &Run, sent: &Value, mutated: &Value) -> Option<Fetch> {
    let owner = controller(run)?;
    let labels = &mutated["metadata"]["labels"];
    let mut earlier = sent["metadata"]["labels"].as_object()?.iter();
    earlier.find(|(key, value)| labels[*key] != **value)?;
    match &run.owner_trust {
        OwnerTrust::Trusted => Some(Fetch::Object(owner.kind, owner.name.into())),
        OwnerTrust::Unconfirmed(review) => Some(review.clone()),
        OwnerTrust::Untrusted => None,
    }
}

/// The fetched selector. If it could not be read, any label of the pod may be in it.
pub(super) fn selector(run: &Run, pod: &Value) -> Option<Selector> {
    let Owner { kind, name } = controller(run)?;
    let fetched = &run.snapshot.fetched.results;
    let read = match fetched.get(&Fetch::Object(kind.clone(), name.into()))? {
        FetchResult::Object(Some(json)) => decode_value(json).ok(),
        _ => None,
    };
    let own = read.and_then(|owner| selection::of_workload(&owner, &kind));
    own.or_else(|| Some(selection::of_all(&pod["metadata"]["labels"])))
}

fn controller(run: &Run) -> Option<Owner> {
    let request = run.request;
    let is_live_pod = *request.kind() == Kind::Pod && request.origin == Origin::Admission;
    is_live_pod.then(|| request.object.metadata().controller())?
}
