//! The pod that a workload's controller would create.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::model::controller_labels::LabelValue;
use crate::model::defaults;
use crate::model::json::patch::remove;
use crate::model::kind::Kind;
use crate::model::views::Object;

/// A placeholder for a generated hash or id, which cannot be predicted from a manifest.
pub(super) const UNKNOWN: &str = "xxxxx";

/// Builds the pod that a workload's controller would create, with the API server's defaults.
/// `template` is the workload's pod template, with Plimsoll's defaults already applied.
pub fn of(workload: &Object, template: &Value, namespace: &str, now: Timestamp) -> Value {
    let mut pod = named(workload, template);
    defaults::present(&mut pod, &Kind::Pod, namespace, now);
    pod
}

/// The pod as its controller would send it. Most pods get their name only after they are mutated.
pub fn as_sent(workload: &Object, template: &Value) -> Value {
    let mut pod = named(workload, template);
    if pod["metadata"]["name"]
        .as_str()
        .is_some_and(|name| name.ends_with(UNKNOWN))
    {
        remove(&mut pod["metadata"], "name");
    }
    if owner_kind(workload.kind()) != workload.kind() {
        let name = workload.metadata().display_name();
        pod["metadata"]["ownerReferences"][0]["name"] = format!("{name}-{UNKNOWN}").into();
    }
    pod
}

fn named(workload: &Object, template: &Value) -> Value {
    let kind = workload.kind();
    let name = workload.metadata().display_name();
    let controller_labels = kind.pods().map_or(&[][..], |pods| pods.controller_labels);
    let is_numbered = controller_labels
        .iter()
        .any(|(_, value)| *value == LabelValue::Ordinal);
    let pod_name = format!("{name}-{}", if is_numbered { "0" } else { UNKNOWN });

    let written = &template["metadata"];
    let mut labels: Map<_, _> = written["labels"].as_object().cloned().unwrap_or_default();
    for (key, value) in controller_labels {
        labels.entry(*key).or_insert(json!(match value {
            LabelValue::Name => name,
            LabelValue::PodName => &pod_name,
            LabelValue::Ordinal => "0",
            LabelValue::Unknown => UNKNOWN,
        }));
    }
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": pod_name,
            "generateName": format!("{name}-"),
            "labels": labels,
            "annotations": written["annotations"],
            "finalizers": written["finalizers"],
            "ownerReferences": [controller_reference(owner_kind(kind), name)],
        },
        "spec": template["spec"],
    })
}

/// The owner reference that a controller writes on what it creates.
pub(super) fn controller_reference(owner: &Kind, name: &str) -> Value {
    json!({
        "apiVersion": owner.api_version(),
        "kind": owner.name(),
        "name": name,
        "uid": UNKNOWN,
        "controller": true,
        "blockOwnerDeletion": true,
    })
}

fn owner_kind(workload: &Kind) -> &Kind {
    match workload.pods().and_then(|pods| pods.controller) {
        Some("replicaset-controller") => &Kind::ReplicaSet,
        Some("replication-controller") => &Kind::ReplicationController,
        Some("job-controller") => &Kind::Job,
        _ => workload,
    }
}
