//! Undoes what Kubernetes' admission plugins derived from a field that a Rule has changed. They run
//! before any webhook, and once more after it.

use serde_json::Value;

use crate::model::json::patch::remove;

/// The start of the name that the ServiceAccount plugin gives its volume.
const TOKEN_VOLUME: &str = "kube-api-access-";

/// Changes a new pod, which was `sent` and is now `mutated`.
pub fn undo(sent: &Value, mutated: &mut Value) {
    let (before, Some(spec)) = (&sent["spec"], mutated.get_mut("spec")) else {
        return;
    };
    if spec["priorityClassName"] != before["priorityClassName"] {
        for derived in ["priority", "preemptionPolicy"] {
            if spec[derived] == before[derived] {
                remove(spec, derived);
            }
        }
    }
    let is_off = |spec: &Value| spec["automountServiceAccountToken"] == false;
    if is_off(spec) && !is_off(before) {
        remove_token(spec, "volumes");
        for list in ["initContainers", "containers"] {
            let containers = spec.get_mut(list).and_then(Value::as_array_mut);
            for container in containers.into_iter().flatten() {
                remove_token(container, "volumeMounts");
            }
        }
    }
}

fn remove_token(holder: &mut Value, list: &str) {
    if let Some(Value::Array(items)) = holder.get_mut(list) {
        items.retain(|it| !(it["name"].as_str()).is_some_and(|it| it.starts_with(TOKEN_VOLUME)));
    }
}
