//! Runs a case on the control plane, and asks the eviction API about its pods.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::budget_cases::{Budget, Case};
use crate::support::api::{Api, collection};
use crate::support::eventually;
use crate::support::objects::namespace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Eviction {
    Allowed,
    Refused,
    UnderTwoBudgets,
}

/// What Kubernetes makes of one budget.
#[derive(Debug)]
pub struct Observed {
    /// The answers for the pods that it selects.
    pub evictions: BTreeSet<Eviction>,
    pub disruptions_allowed: u64,
    pub lacks_a_scale: bool,
}

fn pods_path(case: &Case) -> String {
    collection(&case.namespace, "v1", "Pod")
}

fn collection_of(case: &Case, object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    collection(
        &case.namespace,
        api_version,
        object["kind"].as_str().unwrap(),
    )
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub fn create_workloads(api: &mut Api, case: &Case) {
    api.create("/api/v1/namespaces", &namespace(&case.namespace, json!({})));
    let accounts = collection(&case.namespace, "v1", "ServiceAccount");
    eventually("it has a service account", || {
        !api.list(&accounts).is_empty()
    });
    for workload in &case.workloads {
        api.create(&collection_of(case, workload), workload);
    }
}

/// Stands in for the kubelet.
pub fn mark_pods_ready(api: &mut Api, case: &Case) {
    let path = pods_path(case);
    eventually("every pod exists", || {
        api.list(&path).len() == case.pod_count
    });
    let ready = json!({"type": "Ready", "status": "True"});
    let status = json!({"status": {"phase": "Running", "conditions": [ready]}});
    for pod in api.list(&path) {
        api.patch(&format!("{path}/{}/status", name(&pod)), &status);
    }
}

pub fn create_budgets(api: &mut Api, case: &Case) {
    for Budget { object, .. } in &case.budgets {
        api.create(&collection_of(case, object), object);
    }
}

pub fn observe(api: &mut Api, case: &Case, budget: &Budget) -> Observed {
    let pods = api.list(&format!(
        "{}?labelSelector={}",
        pods_path(case),
        budget.query
    ));
    let path = format!(
        "{}/{}",
        collection_of(case, &budget.object),
        name(&budget.object)
    );
    let mut status = Value::Null;
    eventually("the controller has counted, or cannot", || {
        status = api.get(&path)["status"].take();
        let has_counted =
            status["observedGeneration"] == 1 && status["currentHealthy"] == pods.len();
        has_counted || lacks_a_scale(&status)
    });
    Observed {
        evictions: pods.iter().map(|pod| evict(api, case, name(pod))).collect(),
        disruptions_allowed: status["disruptionsAllowed"].as_u64().unwrap(),
        lacks_a_scale: lacks_a_scale(&status),
    }
}

fn lacks_a_scale(status: &Value) -> bool {
    let message = status["conditions"][0]["message"].as_str();
    message.is_some_and(|message| message.contains("does not implement the scale subresource"))
}

fn evict(api: &mut Api, case: &Case, pod: &str) -> Eviction {
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    let path = format!("{}/{pod}/eviction?dryRun=All", pods_path(case));
    let reply = api.post(&path, &eviction);
    match reply.status {
        201 => Eviction::Allowed,
        429 if reply.body.contains("disruption budget") => Eviction::Refused,
        500 if reply.body.contains("more than one") => Eviction::UnderTwoBudgets,
        _ => panic!("{reply:?}"),
    }
}

/// Keeps these objects out of later tests' scans. Deleting the namespace would take far longer.
pub fn remove(api: &mut Api, case: &Case) {
    for object in case.objects() {
        api.delete(&format!(
            "{}/{}",
            collection_of(case, &object),
            name(&object)
        ));
    }
}

pub fn await_removal(api: &mut Api, case: &Case) {
    eventually("its pods are gone", || {
        api.list(&pods_path(case)).is_empty()
    });
}
