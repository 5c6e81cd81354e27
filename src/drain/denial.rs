//! Whether Pod Security admission or Plimsoll would deny the replacement of an evicted pod.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::obstacle::{Cause, Obstacle, Outlook};
use crate::cluster::Driver;
use crate::engine::Snapshot;
use crate::model::facts::as_service_account;
use crate::model::findings::{Effect, Violation};
use crate::model::json::decode_value;
use crate::model::kind::Kind;
use crate::model::labels::Labels;
use crate::model::views::{Metadata, Object, Origin, Request, User};
use crate::model::words::listed;
use crate::registry::Verifier;
use crate::rules::pss;

/// The fields that a pod gains after its creation, grouped by their parent field.
const GAINED_LATER: [(&str, &[&str]); 2] = [
    ("metadata", &["resourceVersion", "managedFields"]),
    ("spec", &["nodeName", "ephemeralContainers"]),
];

/// How Plimsoll would check a new pod.
pub struct Admission<'a> {
    pub snapshot: Snapshot<'a>,
    /// `None` if no registry is to be asked.
    pub verifier: Option<&'a Arc<Verifier>>,
}

/// The obstacle if a pod's replacement would be denied. The replacement is assumed to be like the
/// running pod that `json` and `metadata` describe. `namespace` has the labels of the pod's
/// namespace, and `admission` is set if Plimsoll is installed.
pub(super) fn obstacle(
    json: &str,
    metadata: &Metadata,
    namespace: Option<&Labels>,
    admission: Option<&Admission>,
) -> Option<Obstacle> {
    let standard = namespace.and_then(pss::levels::enforced_by_label);
    if !metadata.has_controller() || standard.is_none() && admission.is_none() {
        return None;
    }
    let json = as_new(decode_value(json).ok()?).to_string();
    let pod = Object::new(Kind::Pod, &json);
    let mut by_label = Vec::new();
    if let (Some(standard), Ok(Some(pod))) = (standard, pod.pod()) {
        pss::shortfalls(pod, standard, &mut by_label);
    }
    let relax = "change the namespace's label pod-security.kubernetes.io/enforce";
    describe("Pod Security admission", &by_label, relax).or_else(|| {
        let by_plimsoll = plimsolls_denials(admission?, &pod, &metadata.controller()?.kind);
        describe("Plimsoll", &by_plimsoll, "add an Exception")
    })
}

fn plimsolls_denials(admission: &Admission, pod: &Object, owner: &Kind) -> Vec<Violation> {
    let denials = |user: &User, origin| {
        let request = Request::create(pod, &pod.metadata().namespace, user, origin);
        let outcome = Driver::of_command(admission.verifier).admit(&admission.snapshot, &request);
        Vec::from_iter(outcome.with(Effect::Deny).map(|it| it.violation.clone()))
    };
    let controller = owner.pods().and_then(|pods| pods.controller);
    let controller = controller.filter(|_| owner.is_of_kubernetes());
    let account = controller.unwrap_or("replicaset-controller");
    let mut found = as_service_account("kube-system", account, &["system:authenticated"], |user| {
        denials(user, Origin::Admission)
    });
    // An operator's account is unknown, so only a denial that holds for any requester counts.
    if controller.is_none() && !found.is_empty() {
        let certain = denials(&User::default(), Origin::Stored);
        found.retain(|it| certain.iter().any(|other| other.rule == it.rule));
    }
    found
}

fn as_new(mut pod: Value) -> Value {
    for (parent, fields) in GAINED_LATER {
        if let Some(Value::Object(map)) = pod.get_mut(parent) {
            map.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }
    if let Value::Object(map) = &mut pod {
        map.insert("apiVersion".into(), "v1".into());
        map.insert("kind".into(), "Pod".into());
        map.insert("status".into(), json!({"phase": "Pending"}));
    }
    pod
}

fn describe(denier: &str, denials: &[Violation], other_fix: &str) -> Option<Obstacle> {
    let first = denials.first()?;
    let rules = listed(BTreeSet::from_iter(denials.iter().map(|it| it.rule.id())));
    let message = format!(
        "{denier} would deny its replacement, by {rules}: {}",
        first.message
    );
    let fix = format!("{}, or {other_fix}", first.fix);
    Some(Obstacle::new(
        Cause::Denied,
        Outlook::OnlyWithDowntime,
        message,
        fix,
    ))
}
