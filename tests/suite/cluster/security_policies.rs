//! PodSecurityPolicies, with grants decided by the API server.

use serde_json::{Value, json};

use super::watches::{limited, reading};
use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::objects::*;
use crate::support::server::{by, create};

fn enabled() -> Value {
    policy(json!({"podSecurityPolicy": {"enabled": true}}))
}

fn await_grant(cluster: &Cluster, policy: &str, user: &str) {
    let question = format!("auth can-i use podsecuritypolicies.policy/{policy} --as {user}");
    let review = json!({
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": user,
            "resourceAttributes": {
                "verb": "use",
                "group": "policy",
                "resource": "podsecuritypolicies",
                "name": policy,
                "namespace": cluster.namespace,
            },
        },
    });
    eventually(&question, || {
        cluster
            .send("create --output json --filename -", &review.to_string())
            .json()["status"]["allowed"]
            == true
    });
}

#[test]
fn a_deployments_pods_follow_their_service_accounts_grant() {
    let cluster = Cluster::take("granted");
    cluster.install_definitions();
    cluster.add_editor("dev");
    cluster
        .apply(&[
            enabled(),
            psp(
                "apps",
                json!({"runAsUser": {"rule": "MustRunAs", "ranges": [{"min": 1000, "max": 2000}]}}),
            ),
        ])
        .ok();
    let _server = cluster.serve(&[]);
    let as_dev = || {
        cluster.send(
            "create --as dev --dry-run=server --filename -",
            &pod(json!({})).to_string(),
        )
    };
    as_dev().failed(
        1,
        &[
            "no PodSecurityPolicy is granted to user \"dev\" or service account \"default\"",
            "admit this pod: apps",
        ],
    );

    cluster.apply(&grant("apps", account("default"))).ok();
    await_grant(&cluster, "apps", "system:serviceaccount:granted:default");
    as_dev().quiet();
    cluster.apply(&[deployment("web", 1)]).quiet();
    let stored = cluster.pods("web", 1).remove(0);
    assert_eq!(
        stored["metadata"]["annotations"]["kubernetes.io/psp"],
        "apps"
    );
    assert_eq!(
        stored["spec"]["containers"][0]["securityContext"]["runAsUser"],
        1000
    );
    let debug = |profile| {
        cluster.kubectl(&format!(
            "debug {} --image=example.com/shell --profile={profile}",
            stored["metadata"]["name"].as_str().unwrap()
        ))
    };
    debug("sysadmin").failed(1, &["psp/privileged"]);
    debug("baseline").ok();

    cluster.kubectl("delete rolebinding apps").ok();
    eventually("the revocation counts", || as_dev().status == 1);
    cluster.kubectl("scale deployment web --replicas 2").ok();
    eventually("the controller is refused", || {
        cluster
            .get("replicasets")
            .to_string()
            .contains("psp/no-policy")
    });
}

#[test]
fn hundreds_of_policies_cost_few_reviews_and_denials_cannot_flood() {
    let cluster = Cluster::take("reviews");
    cluster
        .apply(&grant(
            "p299",
            json!({"kind": "User", "name": "system:dev"}),
        ))
        .ok();
    await_grant(&cluster, "p299", "system:dev");
    let configuration: Vec<_> = (0..300)
        .map(|number| psp(&format!("p{number:03}"), json!({})))
        .chain([enabled()])
        .collect();
    let server = cluster.serve(&configuration);
    let reviews = || {
        cluster.api_metric(&[
            "apiserver_request_total",
            "resource=\"subjectaccessreviews\"",
        ])
    };
    let review = |user| by(user, create(&cluster.place(pod(json!({})))));

    let before = reviews();
    let started = std::time::Instant::now();
    assert!((0..200).all(|_| server.allows(&review("system:dev"))));
    // One review, and one more each time that its answer has aged.
    assert!(reviews() - before <= 1.0 + started.elapsed().as_secs_f64() / 7.0);

    let before = reviews();
    let started = std::time::Instant::now();
    assert!((0..50).all(|_| !server.allows(&review("system:other"))));
    assert!(reviews() - before <= 120.0 + 20.0 * started.elapsed().as_secs_f64());
}

#[test]
fn reviews_alone_decide_without_the_rbac_watch_and_their_failure_denies() {
    let cluster = Cluster::take("unwatched");
    let namespaces = reading("", &["namespaces"], &["get", "list", "watch"]);
    let kubeconfig = limited(
        &cluster,
        json!([
            namespaces,
            reading(
                "authorization.k8s.io",
                &["subjectaccessreviews"],
                &["create"]
            )
        ]),
    );
    let server = cluster.serve_as(
        &kubeconfig,
        &[enabled(), psp("a", json!({})), psp("b", json!({}))],
    );
    let review = |user| by(user, create(&cluster.place(pod(json!({})))));
    server.assert_denies(&review("dev"), &["no PodSecurityPolicy is granted"]);
    cluster
        .apply(&grant("b", json!({"kind": "User", "name": "dev"})))
        .ok();
    await_grant(&cluster, "b", "dev");
    assert_eq!(
        server.mutate(&review("dev"))["metadata"]["annotations"]["kubernetes.io/psp"],
        "b"
    );
    cluster.kubectl("delete rolebinding b").ok();
    eventually("the cached grant runs out", || {
        !server.allows(&review("dev"))
    });

    limited(&cluster, json!([namespaces]));
    eventually("the cause is given", || {
        server
            .ask("validate", &review("other"))
            .to_string()
            .contains("cannot review access")
    });
}
