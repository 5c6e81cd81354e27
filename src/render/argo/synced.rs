//! Which of an Application's objects a sync applies.

use std::collections::BTreeSet;

use crate::manifest::Document;
use crate::render::helm::hooks;

/// The events of Helm's hooks that Argo CD has phases for.
const HELM_EVENTS: [&str; 7] = [
    "crd-install",
    "post-delete",
    "post-install",
    "post-upgrade",
    "pre-delete",
    "pre-install",
    "pre-upgrade",
];

/// Leaves out the hooks that never run, and each object that a later one of the same name replaces.
/// `namespace` is the destination's.
pub fn keep_applied(documents: &mut Vec<Document>, namespace: &str) {
    let mut seen = BTreeSet::new();
    documents.reverse();
    documents.retain(|it| {
        let own = it.metadata("namespace").unwrap_or(namespace).to_owned();
        let is_last =
            it.name().is_empty() || seen.insert((it.kind.clone(), own, it.name().to_owned()));
        is_last && is_applied(it)
    });
    documents.reverse();
}

fn is_applied(document: &Document) -> bool {
    let own = document.annotation_items("argocd.argoproj.io/hook");
    if !own.is_empty() {
        return own != ["Skip"];
    }
    let events = hooks::events_of(document);
    events.is_empty() || events.iter().any(|it| HELM_EVENTS.contains(it))
}
