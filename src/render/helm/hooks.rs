//! Helm's hooks.

use crate::manifest::Document;

/// The events of an object's `helm.sh/hook` annotation. Empty if it is no hook.
pub fn events_of(document: &Document) -> Vec<&str> {
    document.annotation_items("helm.sh/hook")
}

/// Whether an object is created only by `helm test`. helm's own `--skip-tests` also leaves out a
/// hook that has further events.
pub fn is_only_a_test(document: &Document) -> bool {
    let events = events_of(document);
    !events.is_empty() && events.iter().all(|it| it.starts_with("test"))
}
