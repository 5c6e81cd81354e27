//! The defaults of Kubernetes' own workloads, and of HPAs and PDBs.

use serde_json::{Value, json};

use super::fields::{default_all, default_each, each, set_default};
use super::pod;

/// Sets the defaults of a ReplicaSet.
pub fn replica_set(object: &mut Value) {
    set_default(object, "spec.replicas", 1);
    each(object, "spec.template", pod::template);
    object["status"] = json!({"replicas": 0});
}

/// Sets the defaults of a ReplicationController. Its labels and selector default to the labels of
/// its template.
pub fn replication_controller(object: &mut Value) {
    replica_set(object);
    inherit_labels(object, "metadata.labels");
    inherit_labels(object, "spec.selector");
}

/// Sets the defaults of a Deployment.
pub fn deployment(object: &mut Value) {
    let defaults = || {
        json!({
            "replicas": 1,
            "revisionHistoryLimit": 10,
            "progressDeadlineSeconds": 600,
        })
    };
    default_each(object, "spec", defaults);
    roll(
        object,
        "spec.strategy",
        json!({"maxUnavailable": "25%", "maxSurge": "25%"}),
    );
    each(object, "spec.template", pod::template);
    object["status"] = json!({});
}

/// Sets the defaults of a DaemonSet.
pub fn daemon_set(object: &mut Value) {
    set_default(object, "spec.revisionHistoryLimit", 10);
    set_default(object, "metadata.annotations", json!({}));
    each(object, "metadata.annotations", |annotations| {
        annotations["deprecated.daemonset.template.generation"] = "1".into();
    });
    roll(
        object,
        "spec.updateStrategy",
        json!({"maxUnavailable": 1, "maxSurge": 0}),
    );
    each(object, "spec.template", pod::template);
    object["status"] = json!({
        "currentNumberScheduled": 0,
        "desiredNumberScheduled": 0,
        "numberMisscheduled": 0,
        "numberReady": 0,
    });
}

/// Sets the defaults of a StatefulSet and of its PVC templates.
pub fn stateful_set(object: &mut Value) {
    let defaults = || {
        json!({
            "replicas": 1,
            "revisionHistoryLimit": 10,
            "serviceName": "",
            "podManagementPolicy": "OrderedReady",
            "persistentVolumeClaimRetentionPolicy.whenDeleted": "Retain",
            "persistentVolumeClaimRetentionPolicy.whenScaled": "Retain",
        })
    };
    default_each(object, "spec", defaults);
    // The API server adds `rollingUpdate` only if the strategy's `type` is left out too.
    if object["spec"]["updateStrategy"]["type"].is_null() {
        roll(object, "spec.updateStrategy", json!({}));
    }
    default_each(
        object,
        "spec.updateStrategy.rollingUpdate",
        || json!({"partition": 0}),
    );
    each(object, "spec.volumeClaimTemplates", |pvc| {
        pod::pvc(pvc);
        let rest =
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status.phase": "Pending"});
        default_all(pvc, rest);
    });
    each(object, "spec.template", pod::template);
    object["status"] = json!({"replicas": 0, "availableReplicas": 0});
}

fn roll(object: &mut Value, strategy: &str, bounds: Value) {
    set_default(object, &format!("{strategy}.type"), "RollingUpdate");
    each(object, strategy, |strategy| {
        if strategy["type"] == "RollingUpdate" {
            set_default(strategy, "rollingUpdate", json!({}));
            default_each(strategy, "rollingUpdate", || bounds.clone());
        }
    });
}

/// Sets the defaults of a Job, and generates its selector unless `manualSelector` is true.
pub fn job(object: &mut Value) {
    each(object, "spec", |spec| {
        if spec["parallelism"].is_null() {
            set_default(spec, "completions", 1);
        }
        let is_per_index = spec.get("backoffLimitPerIndex").is_some();
        let has_failure_policy = spec.get("podFailurePolicy").is_some();
        let replaced = match has_failure_policy {
            true => "Failed",
            false => "TerminatingOrFailed",
        };
        let defaults = json!({
            "parallelism": 1,
            "backoffLimit": if is_per_index { i32::MAX } else { 6 },
            "completionMode": "NonIndexed",
            "manualSelector": false,
            "suspend": false,
            "podReplacementPolicy": replaced,
        });
        default_all(spec, defaults);
        default_each(
            spec,
            "podFailurePolicy.rules.onPodConditions",
            || json!({"status": "True"}),
        );
        each(spec, "template", pod::template);
    });
    // The selector is generated together with the uid, after the Job has been mutated.
    if object["spec"]["manualSelector"] == false && object["metadata"]["uid"].is_string() {
        generate_selector(object);
    }
    inherit_labels(object, "metadata.labels");
    object["status"] = json!({});
}

fn generate_selector(job: &mut Value) {
    let (name, uid) = (
        job["metadata"]["name"].clone(),
        job["metadata"]["uid"].clone(),
    );
    set_default(job, "spec.template.metadata.labels", json!({}));
    each(job, "spec.template.metadata.labels", |labels| {
        for prefix in ["", "batch.kubernetes.io/"] {
            labels[format!("{prefix}job-name")] = name.clone();
            labels[format!("{prefix}controller-uid")] = uid.clone();
        }
    });
    let selected = json!({"batch.kubernetes.io/controller-uid": uid});
    set_default(job, "spec.selector.matchLabels", selected);
}

fn inherit_labels(object: &mut Value, dotted: &str) {
    if let Some(labels) = object.pointer("/spec/template/metadata/labels").cloned() {
        set_default(object, dotted, labels);
    }
}

/// Sets the defaults of a CronJob. Of its Job template, only the pod template gets defaults.
pub fn cron_job(object: &mut Value) {
    let defaults = || {
        json!({
            "concurrencyPolicy": "Allow",
            "suspend": false,
            "successfulJobsHistoryLimit": 3,
            "failedJobsHistoryLimit": 1,
            "jobTemplate.metadata": {},
        })
    };
    default_each(object, "spec", defaults);
    each(object, "spec.jobTemplate.spec.template", pod::template);
    object["status"] = json!({});
}

/// Sets the defaults of an HPA, in `autoscaling/v1` or `autoscaling/v2`.
pub fn autoscaler(object: &mut Value) {
    set_default(object, "spec.minReplicas", 1);
    object["status"] = json!({"desiredReplicas": 0});
    if object["apiVersion"] == "autoscaling/v1" {
        set_default(object, "spec.targetCPUUtilizationPercentage", 80);
        return set_default(object, "status.currentReplicas", 0);
    }
    let target = json!({"type": "Utilization", "averageUtilization": 80});
    let by_cpu = json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]);
    set_default(object, "spec.metrics", by_cpu);
    set_default(object, "status.currentMetrics", Value::Null);
    let step = |unit, value| json!({"type": unit, "value": value, "periodSeconds": 15});
    let behaviour = || {
        json!({
            "scaleUp.stabilizationWindowSeconds": 0,
            "scaleUp.selectPolicy": "Max",
            "scaleUp.policies": [step("Pods", 4), step("Percent", 100)],
            "scaleDown.selectPolicy": "Max",
            "scaleDown.policies": [step("Percent", 100)],
        })
    };
    default_each(object, "spec.behavior", behaviour);
}

/// Gives a PDB its initial status, and an empty `spec` if it has none.
pub fn pdb(object: &mut Value) {
    set_default(object, "spec", json!({}));
    object["status"] = json!({
        "currentHealthy": 0,
        "desiredHealthy": 0,
        "disruptionsAllowed": 0,
        "expectedPods": 0,
    });
}
