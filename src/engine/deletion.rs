//! The deletions that no Rule may prevent.

use super::snapshot::Snapshot;
use crate::model::views::Request;

/// The kinds of the cluster-scoped objects that Plimsoll installs, and that a webhook can receive.
#[rustfmt::skip]
const INSTALLED: [&str; 4] = [
    "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "PriorityClass",
];

/// Why a deletion gets through whatever the Rules say. `None` if Rules check it.
pub(super) fn exemption(snapshot: &Snapshot, request: &Request) -> Option<&'static str> {
    let (kind, metadata) = (request.kind(), request.object.metadata());
    // The chart cuts a long name, which can remove the word "plimsoll" from it.
    let installation = snapshot.facts.installation.as_deref();
    let has_own_name = metadata.name.contains("plimsoll")
        || installation.is_some_and(|own| metadata.name.starts_with(own));
    let is_installed = kind.group().ends_with(".k8s.io") && INSTALLED.contains(&kind.name());
    let namespace = snapshot.namespace(request.namespace);
    if kind.is_own() || is_installed && has_own_name {
        Some("Plimsoll's own objects can always be deleted")
    } else if !metadata.deletion_timestamp.is_empty() {
        Some("the object is being deleted already")
    } else if namespace.is_some_and(|it| it.is_terminating) {
        Some("its namespace is being deleted")
    } else {
        None
    }
}
