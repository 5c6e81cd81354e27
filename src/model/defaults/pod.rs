//! The defaults of pods and their templates.

use serde_json::{Map, Value, json};

use super::fields::{default_all, default_each, each, set_default};
use crate::model::quantity::Quantity;
use crate::model::views::{APPARMOR_ANNOTATION_PREFIX, peak_use};

const LASTING_CONTAINERS: [&str; 2] = ["initContainers", "containers"];
/// The `defaultMode` of a volume's files: 0644 in octal.
const USUAL_MODE: u32 = 420;

/// Sets the defaults that pods and pod templates share. `template` has `metadata` and `spec`.
pub fn template(template: &mut Value) {
    default_all(template, json!({"metadata": {}, "spec": {}}));
    each(template, "spec", |spec| {
        let defaults = json!({
            "dnsPolicy": "ClusterFirst",
            "restartPolicy": "Always",
            "schedulerName": "default-scheduler",
            "securityContext": {},
            "terminationGracePeriodSeconds": 30,
        });
        default_all(spec, defaults);
        let names = ["serviceAccountName", "serviceAccount"];
        if let Some(account) = names.iter().find_map(|name| spec.get(name)).cloned() {
            names.iter().for_each(|name| spec[name] = account.clone());
        }
        for list in ["initContainers", "containers", "ephemeralContainers"] {
            each(spec, list, container);
        }
        each(spec, "volumes", volume);
    });
}

/// Sets the defaults of a Pod: those of a template, and those that only a Pod gets.
pub fn pod(pod: &mut Value) {
    template(pod);
    let annotations = pod["metadata"]["annotations"].clone();
    each(pod, "spec", |spec| {
        set_default(spec, "enableServiceLinks", true);
        let is_on_host_network = spec["hostNetwork"] == true;
        for list in LASTING_CONTAINERS {
            each(spec, list, |container| {
                each(container, "resources", request_the_limits);
                if is_on_host_network {
                    each(container, "ports", |port| {
                        set_default(port, "hostPort", port["containerPort"].clone())
                    });
                }
                copy_app_armor(container, &annotations);
            });
        }
        complete_own_resources(spec);
    });
    pod["status"] = json!({"phase": "Pending", "qosClass": quality_of_service(&pod["spec"])});
}

fn container(container: &mut Value) {
    let defaults = json!({
        "imagePullPolicy": pull_policy(&container["image"]),
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    default_all(container, defaults);
    default_each(container, "ports", || json!({"protocol": "TCP"}));
    each(container, "env.valueFrom", field_reference);
    for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let defaults = || {
            json!({
                "timeoutSeconds": 1,
                "periodSeconds": 10,
                "successThreshold": 1,
                "failureThreshold": 3,
            })
        };
        default_each(container, probe, defaults);
        each(container, probe, handler);
    }
    each(container, "lifecycle.postStart", handler);
    each(container, "lifecycle.preStop", handler);
}

fn pull_policy(image: &Value) -> &'static str {
    let image = image.as_str().unwrap_or_default();
    let (named, digest) = image.split_once('@').unwrap_or((image, ""));
    let last_part = named.rsplit('/').next().unwrap_or_default();
    match last_part.split_once(':') {
        Some((_, "latest")) => "Always",
        None if digest.is_empty() && !image.is_empty() => "Always",
        _ => "IfNotPresent",
    }
}

fn handler(handler: &mut Value) {
    default_each(
        handler,
        "httpGet",
        || json!({"path": "/", "scheme": "HTTP"}),
    );
    default_each(handler, "httpGet.httpHeaders", || json!({"value": ""}));
    default_each(handler, "grpc", || json!({"service": ""}));
}

fn field_reference(holder: &mut Value) {
    default_each(holder, "fieldRef", || json!({"apiVersion": "v1"}));
    default_each(holder, "resourceFieldRef", || json!({"divisor": "0"}));
}

fn volume(volume: &mut Value) {
    let fields = volume.as_object().into_iter().flatten();
    if fields.map(|(name, _)| name).all(|name| name == "name") {
        set_default(volume, "emptyDir", json!({}));
    }
    for source in ["configMap", "downwardAPI", "projected", "secret"] {
        default_each(volume, source, || json!({"defaultMode": USUAL_MODE}));
    }
    each(volume, "downwardAPI.items", field_reference);
    each(
        volume,
        "projected.sources.downwardAPI.items",
        field_reference,
    );
    let token = "projected.sources.serviceAccountToken";
    default_each(volume, token, || json!({"expirationSeconds": 3600}));
    each(volume, "ephemeral.volumeClaimTemplate", pvc);
    each(volume, "image", |image| {
        set_default(image, "pullPolicy", pull_policy(&image["reference"]))
    });
    source(volume);
}

/// Sets the defaults of the volume sources that a pod's volume and a PersistentVolume share.
pub fn source(holder: &mut Value) {
    default_each(holder, "hostPath", || json!({"type": ""}));
    default_each(holder, "iscsi", || json!({"iscsiInterface": "default"}));
    let ceph = || json!({"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"});
    default_each(holder, "rbd", ceph);
    let azure = || {
        json!({
            "cachingMode": "ReadWrite",
            "fsType": "ext4",
            "kind": "Shared",
            "readOnly": false,
        })
    };
    default_each(holder, "azureDisk", azure);
}

/// Sets the defaults that PVCs and PVC templates share.
pub fn pvc(pvc: &mut Value) {
    let defaults = json!({"metadata": {}, "spec.resources": {}, "spec.volumeMode": "Filesystem"});
    default_all(pvc, defaults);
}

fn request_the_limits(resources: &mut Value) {
    let Some(Value::Object(limits)) = resources.get("limits").cloned() else {
        return;
    };
    set_default(resources, "requests", json!({}));
    if let Some(requests) = resources["requests"].as_object_mut() {
        for (resource, limit) in limits {
            requests.entry(resource).or_insert(limit);
        }
    }
}

/// If a pod has pod-level limits, its pod-level requests default to what its containers request in
/// total, or else to those limits.
fn complete_own_resources(spec: &mut Value) {
    if spec["resources"]["limits"]
        .as_object()
        .is_none_or(Map::is_empty)
    {
        return;
    }
    for resource in ["cpu", "memory"] {
        if let Some(total) = requested_by_containers(spec, resource) {
            set_default(
                spec,
                &format!("resources.requests.{resource}"),
                total.canonical(),
            );
        }
    }
    each(spec, "resources", request_the_limits);
}

fn requested_by_containers(spec: &Value, resource: &str) -> Option<Quantity> {
    let mut requests = Vec::new();
    for list in LASTING_CONTAINERS {
        for container in spec[list].as_array().into_iter().flatten() {
            let written = container["resources"]["requests"][resource].as_str();
            let keeps_running = list == "containers" || container["restartPolicy"] == "Always";
            let amount = written.and_then(|it| it.parse::<Quantity>().ok());
            requests.extend(amount.map(|amount| (amount, keeps_running)));
        }
    }
    let uses = requests.iter().map(|(it, lasts)| (it.nanos(), *lasts));
    Some(requests.first()?.0.with_nanos(peak_use(uses)))
}

fn copy_app_armor(container: &mut Value, annotations: &Value) {
    let name = container["name"].as_str().unwrap_or_default();
    let written = annotations[format!("{APPARMOR_ANNOTATION_PREFIX}{name}")].as_str();
    let profile = match written.map(|it| (it, it.strip_prefix("localhost/"))) {
        Some((_, Some(name))) => json!({"type": "Localhost", "localhostProfile": name}),
        Some(("runtime/default", _)) => json!({"type": "RuntimeDefault"}),
        Some(("unconfined", _)) => json!({"type": "Unconfined"}),
        _ => return,
    };
    set_default(container, "securityContext.appArmorProfile", profile);
}

fn quality_of_service(spec: &Value) -> &'static str {
    let lists = LASTING_CONTAINERS.map(|list| spec[list].as_array());
    let holders: Vec<_> = match spec.get("resources") {
        Some(_) => vec![spec],
        None => lists.into_iter().flatten().flatten().collect(),
    };
    let amount = |holder: &Value, bound: &str, resource: &str| {
        let parsed = holder["resources"][bound][resource].as_str()?.parse();
        parsed.ok().filter(Quantity::is_positive)
    };
    let bounds = |holder| {
        ["cpu", "memory"].map(|it| (amount(holder, "requests", it), amount(holder, "limits", it)))
    };
    let all: Vec<_> = holders.into_iter().flat_map(bounds).collect();
    if all.iter().all(|pair| *pair == (None, None)) {
        "BestEffort"
    } else if all
        .iter()
        .all(|(request, limit)| limit.is_some() && request == limit)
    {
        "Guaranteed"
    } else {
        "Burstable"
    }
}
