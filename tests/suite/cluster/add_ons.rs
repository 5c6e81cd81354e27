//! Kinds that a cluster has only once an add-on is installed.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{BINARY, eventually, rules, run};

pub fn rollout(name: &str, pod_spec: Value) -> Value {
    merged(
        workload("Rollout", name, pod_spec),
        json!({"apiVersion": "argoproj.io/v1alpha1", "spec": {"replicas": 3}}),
    )
}

#[test]
fn kinds_that_are_installed_later_are_judged_watched_and_audited() {
    let cluster = Cluster::take("add-ons");
    let _server = cluster.serve(&[]);
    cluster.define("argoproj.io/v1alpha1", "Rollout", "Namespaced");
    cluster.define("keda.sh/v1alpha1", "ScaledObject", "Namespaced");
    cluster
        .try_apply(rollout("agent", privileged()))
        .failed(1, &["pss/privileged"]);

    let warns_at = |minimum: u32, words: &str| {
        let tried = cluster.try_apply(budget("web", json!({"minAvailable": minimum})));
        tried.stderr.contains(words)
    };
    cluster.apply(&[rollout("web", json!({}))]).quiet();
    eventually("the Rollout counts", || {
        warns_at(3, "Rollout \"web\" (3 replicas)")
    });
    let target = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web"});
    let scaler = json!({
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "web"},
        "spec": {"scaleTargetRef": target, "minReplicaCount": 2},
    });
    cluster.apply(&[scaler]).quiet();
    eventually("its floor counts", || warns_at(2, "autoscaled down to 2"));

    cluster.unregister();
    let unjudged = [
        rollout("agent", privileged()),
        budget("web", json!({"minAvailable": 2})),
    ];
    eventually("it is let in", || cluster.apply(&unjudged).status == 0);
    let arguments = ["audit", "--output=json", "--namespace", cluster.namespace];
    let report = run(cluster.command(BINARY).args(arguments), "").json();
    let found = |action| {
        let results = report["results"].as_array().unwrap().iter();
        Vec::from_iter(results.flat_map(|result| rules(result, action)))
    };
    assert_eq!(found("deny"), ["pss/privileged"]);
    // The budget, the Rollout and its autoscaler share one cause.
    assert_eq!(found("warn"), ["pdb/no-disruptions"]);
}
