//! The defaults of each kind.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::encoding::reencode;
use super::fields::{default_all, default_each, each, set_default};
use super::{networking, pod, workloads};
use crate::model::apis;
use crate::model::json::patch::remove;
use crate::model::kind::Kind;
use crate::model::labels::NAMESPACE_NAME;
use crate::model::schema::{self, Schema};

/// A placeholder for `metadata.uid`, which only the API server can assign.
const UID: &str = "00000000-0000-0000-0000-000000000000";
const RBAC: &str = "rbac.authorization.k8s.io";

type Defaults = fn(&mut Value);

/// For each of Kubernetes' own kinds that has defaults: its name, whether its objects have a
/// `metadata.generation`, and the function that sets the defaults.
#[rustfmt::skip]
const KINDS: &[(&str, bool, Defaults)] = &[
    ("APIService", false, |it| default_each(it, "spec.service", || json!({"port": 443}))),
    ("ClusterRole", false, role),
    ("ClusterRoleBinding", false, binding),
    ("CronJob", true, workloads::cron_job),
    ("CSIDriver", false, csi_driver),
    ("CustomResourceDefinition", true, crd),
    ("DaemonSet", true, workloads::daemon_set),
    ("Deployment", true, workloads::deployment),
    ("Endpoints", false, |it| default_each(it, "subsets.ports", || json!({"protocol": "TCP"}))),
    ("HorizontalPodAutoscaler", false, workloads::autoscaler),
    ("Ingress", true, |it| it["status"] = json!({"loadBalancer": {}})),
    ("IngressClass", true, |it| default_each(it, "spec.parameters",
        || json!({"scope": "Cluster"}))),
    ("Job", true, workloads::job),
    ("LimitRange", false, |it| each(it, "spec.limits", limit)),
    ("MutatingWebhookConfiguration", true, mutating_webhooks),
    ("Namespace", false, namespace),
    ("NetworkPolicy", true, networking::network_policy),
    ("PersistentVolume", false, volume),
    ("PersistentVolumeClaim", false, pvc),
    ("Pod", true, pod::pod),
    ("PodDisruptionBudget", true, workloads::pdb),
    ("PodTemplate", true, |it| each(it, "template", pod::template)),
    ("PriorityClass", true, priority_class),
    ("ReplicaSet", true, workloads::replica_set),
    ("ReplicationController", true, workloads::replication_controller),
    ("ResourceQuota", false, |it| it["status"] = json!({})),
    ("Role", false, role),
    ("RoleBinding", false, binding),
    ("Secret", false, secret),
    ("Service", false, networking::service),
    ("StatefulSet", true, workloads::stateful_set),
    ("StorageClass", false, storage_class),
    ("ValidatingWebhookConfiguration", true, webhooks),
];

/// Changes an object as its author wrote it into the object that the API server would send to
/// admission. `namespace` is empty for a cluster-scoped kind. Of a kind that the table of schemas
/// lacks, such as a custom resource, only the metadata changes.
pub fn present(object: &mut Value, kind: &Kind, namespace: &str, now: Timestamp) {
    if !object.is_object() {
        return;
    }
    encode(object, kind);
    set_default(object, "metadata", json!({}));
    each(object, "metadata", |it| metadata(it, namespace));
    set_default(object, "metadata.creationTimestamp", format!("{now:.0}"));
    let row = row_of(kind);
    let is_custom = !apis::is_built_in_group(kind.group());
    if row.map_or(is_custom, |(_, has_generation, _)| *has_generation) {
        set_default(object, "metadata.generation", 1);
    }
    if let Some((.., defaults)) = row {
        defaults(object);
    }
}

/// Sets the defaults that an object has when it is mutated. The API server generates its name, uid
/// and status only afterwards.
pub fn complete(object: &mut Value, kind: &Kind) {
    let status = remove(object, "status");
    encode(object, kind);
    if let Some((.., defaults)) = row_of(kind).filter(|_| object.is_object()) {
        defaults(object);
    }
    remove(object, "status");
    if let Some(status) = status {
        object["status"] = status;
    }
}

/// The schema of an object of one of Kubernetes' own kinds.
pub fn schema_of(object: &Value, kind: &Kind) -> Option<&'static Schema> {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let current = || {
        schema::of_kind(
            apis::current_version(api_version, kind.name())?,
            kind.name(),
        )
    };
    let schema = schema::of_kind(api_version, kind.name()).or_else(current);
    schema.filter(|_| apis::is_built_in_group(kind.group()))
}

fn encode(object: &mut Value, kind: &Kind) {
    if let Some(schema) = schema_of(object, kind) {
        reencode(object, Some(schema));
    } else {
        let of_metadata = Schema::Reference(schema::OBJECT_META.to_owned());
        each(object, "metadata", |it| reencode(it, Some(&of_metadata)));
    }
}

fn row_of(kind: &Kind) -> Option<&'static (&'static str, bool, Defaults)> {
    let is_own = apis::is_built_in_group(kind.group());
    KINDS.iter().find(|row| is_own && row.0 == kind.name())
}

/// Adds the defaults that Kubernetes has gained since 1.34, if release 1.`minor` has them.
pub fn add_newer_defaults(object: &mut Value, kind: &Kind, minor: u32) {
    if *kind == Kind::StatefulSet && minor >= 37 {
        let bounds = || json!({"maxUnavailable": 1});
        default_each(object, "spec.updateStrategy.rollingUpdate", bounds);
    }
}

fn metadata(metadata: &mut Value, namespace: &str) {
    remove(metadata, "namespace");
    if !namespace.is_empty() {
        set_default(metadata, "namespace", namespace);
    }
    if let Some(prefix) = metadata["generateName"].as_str() {
        let start = &prefix[..prefix.floor_char_boundary(58)];
        set_default(metadata, "name", format!("{start}xxxxx"));
    }
    set_default(metadata, "uid", UID);
}

fn namespace(object: &mut Value) {
    let name = object["metadata"]["name"].clone();
    set_default(object, "metadata.labels", json!({}));
    each(object, "metadata.labels", |it| {
        it[NAMESPACE_NAME] = name.clone()
    });
    set_default(object, "spec.finalizers", json!(["kubernetes"]));
    object["status"] = json!({"phase": "Active"});
}

fn secret(object: &mut Value) {
    set_default(object, "type", "Opaque");
    let Some(Value::Object(plain)) = remove(object, "stringData") else {
        return;
    };
    set_default(object, "data", json!({}));
    each(object, "data", |data| {
        for (key, text) in &plain {
            data[key] = BASE64_STANDARD
                .encode(text.as_str().unwrap_or_default())
                .into();
        }
    });
}

fn role(object: &mut Value) {
    set_default(object, "rules", Value::Null);
}

fn binding(object: &mut Value) {
    set_default(object, "roleRef.apiGroup", RBAC);
    each(object, "subjects", |subject| {
        if subject["kind"] != "ServiceAccount" {
            set_default(subject, "apiGroup", RBAC);
        }
    });
}

fn pvc(object: &mut Value) {
    pod::pvc(object);
    object["status"] = json!({"phase": "Pending"});
}

fn volume(object: &mut Value) {
    let defaults =
        || json!({"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"});
    default_each(object, "spec", defaults);
    each(object, "spec", |spec| {
        pod::source(spec);
        // Unlike in a PVC, this field is not a Go pointer, so an empty value is omitted.
        if spec["storageClassName"] == "" {
            remove(spec, "storageClassName");
        }
    });
    object["status"] = json!({"phase": "Pending"});
}

fn storage_class(object: &mut Value) {
    default_all(
        object,
        json!({"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}),
    );
}

fn csi_driver(object: &mut Value) {
    let defaults = || {
        json!({
            "attachRequired": true,
            "fsGroupPolicy": "ReadWriteOnceWithFSType",
            "podInfoOnMount": false,
            "requiresRepublish": false,
            "seLinuxMount": false,
            "storageCapacity": false,
            "volumeLifecycleModes": ["Persistent"],
        })
    };
    default_each(object, "spec", defaults);
}

fn priority_class(object: &mut Value) {
    default_all(
        object,
        json!({"value": 0, "preemptionPolicy": "PreemptLowerPriority"}),
    );
}

fn limit(limit: &mut Value) {
    if limit["type"] != "Container" {
        return;
    }
    for (unset, given) in [
        ("default", "max"),
        ("defaultRequest", "default"),
        ("defaultRequest", "min"),
    ] {
        let Some(Value::Object(amounts)) = limit.get(given).cloned() else {
            continue;
        };
        set_default(limit, unset, json!({}));
        if let Some(own) = limit[unset].as_object_mut() {
            for (resource, amount) in amounts {
                own.entry(resource).or_insert(amount);
            }
        }
    }
}

fn webhooks(object: &mut Value) {
    let defaults = || {
        json!({
            "failurePolicy": "Fail",
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            "timeoutSeconds": 10,
        })
    };
    default_each(object, "webhooks", defaults);
    default_each(object, "webhooks.rules", || json!({"scope": "*"}));
    default_each(
        object,
        "webhooks.clientConfig.service",
        || json!({"port": 443}),
    );
}

fn mutating_webhooks(object: &mut Value) {
    webhooks(object);
    default_each(
        object,
        "webhooks",
        || json!({"reinvocationPolicy": "Never"}),
    );
}

fn crd(object: &mut Value) {
    set_default(object, "spec.conversion.strategy", "None");
    let service = "spec.conversion.webhook.clientConfig.service";
    default_each(object, service, || json!({"port": 443}));
    each(object, "spec.names", |names| {
        let kind = names["kind"].as_str().unwrap_or_default();
        let defaults = json!({"singular": kind.to_lowercase(), "listKind": format!("{kind}List")});
        default_all(names, defaults);
    });
}
