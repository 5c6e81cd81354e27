//! The Exceptions in force, and those that need a look: those that have expired, will soon, or
//! excuse nothing.

use std::collections::BTreeSet;

use crate::engine::Snapshot;
use crate::policy::exception::Exception;
use crate::report::{ExceptionInForce, ExceptionNote};

pub(super) fn in_force(snapshot: &Snapshot) -> Vec<ExceptionInForce> {
    let all = snapshot.config.exceptions.iter();
    let current = all.filter(|exception| !exception.is_expired(snapshot.now));
    let described = current.map(|exception| ExceptionInForce {
        name: exception.name.clone(),
        rules: exception.rules.clone(),
        namespaces: exception.namespaces.clone(),
        reason: exception.reason.clone(),
        expires: exception.expires.map(|time| time.to_string()),
    });
    described.collect()
}

/// `only` is the one namespace that was scanned, if not all were, and `used` names the Exceptions
/// that excused something.
pub(super) fn notes(
    snapshot: &Snapshot,
    only: Option<&str>,
    used: &BTreeSet<String>,
) -> Vec<ExceptionNote> {
    let mut notes = Vec::new();
    for exception in &snapshot.config.exceptions {
        let is_used = used.contains(&exception.name);
        let names_scanned = |only| exception.namespaces.iter().any(|name| name == only);
        if !is_used && !only.is_none_or(names_scanned) {
            continue;
        }
        if exception.is_expired(snapshot.now) {
            notes.push(note(exception, "expired"));
            continue;
        }
        if exception.expires_soon(snapshot.now) {
            notes.push(note(exception, "expiring"));
        }
        if !is_used && would_have_seen_a_use(exception, snapshot, only) {
            notes.push(note(exception, "unused"));
        }
    }
    notes
}

/// A scan does not know who made each object, and of one namespace, knows nothing of the others.
fn would_have_seen_a_use(exception: &Exception, snapshot: &Snapshot, only: Option<&str>) -> bool {
    let saw_its_namespaces = only.is_none_or(|only| exception.namespaces == [only]);
    let facts = snapshot.facts;
    let mut of_coredns = snapshot.config.coredns_namespaces();
    let missed_coredns = of_coredns.any(|namespace| {
        only.is_none_or(|only| only == namespace) && !facts.knows_all_within(namespace)
    });
    !exception.is_personal() && saw_its_namespaces && facts.unknown.is_empty() && !missed_coredns
}

fn note(exception: &Exception, state: &'static str) -> ExceptionNote {
    ExceptionNote {
        name: exception.name.clone(),
        state,
        expires: exception.expires.map(|time| time.to_string()),
        reason: exception.reason.clone(),
    }
}
