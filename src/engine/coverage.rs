//! Tells an object that passed the rules from one that they never saw.

use super::run::Run;
use super::snapshot::{Snapshot, is_excluded};
use crate::model::kind::Kind;
use crate::model::views::Request;
use crate::rules::coredns;
use crate::rules::family::Phase;

/// Why the object's namespace keeps it from being judged, if it does.
pub fn exclusion(snapshot: &Snapshot, request: &Request) -> Option<String> {
    let namespace = request.home();
    if !is_excluded(snapshot.excluded, namespace) {
        return None;
    }
    let run = Run::new(snapshot, request, Phase::Validate);
    if *request.kind() == Kind::Namespace && !run.is_asked_for() {
        return None;
    }
    let is_within_reach = run.hooks(Phase::Validate).next().is_some();
    if is_within_reach && coredns::concerns(request.object, &run.scope(request.object, None)) {
        return None;
    }
    Some(format!("namespace {namespace} is excluded"))
}
