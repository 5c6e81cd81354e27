//! Where a patch or a denial would itself be the trouble.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{Folder, assert_has, eventually, stream};

const WAYS: [(&str, &str); 2] = [("client", ""), ("server", "--server-side")];

fn hardening() -> Value {
    policy(json!({"podSecurity": {"harden": true}}))
}

/// Gives the stored spec.
#[track_caller]
fn apply_twice(cluster: &Cluster, flags: &str, object: &Value) -> Value {
    let command = format!("apply {flags} --output json --filename -");
    let apply = || cluster.send(&command, &object.to_string());
    apply().ok();
    apply().json()["spec"].take()
}

#[test]
fn a_list_or_a_null_that_the_author_wrote_is_left_alone() {
    let cluster = Cluster::take("authored");
    let defaults = json!({"storage": {"defaults": {"storageClassName": "fast"}}});
    let _server = cluster.serve(&[policy(defaults)]);
    for (way, flags) in WAYS {
        let stored = |name: &str, object: Value| {
            apply_twice(&cluster, flags, &named(object, &format!("{name}-{way}")))
        };
        let config = json!({"options": [{"name": "timeout", "value": "3"}]});
        assert_eq!(
            stored("own", pod(json!({"dnsConfig": config})))["dnsConfig"],
            config
        );
        assert_has(&stored("bare", pod(json!({}))).to_string(), &["ndots"]);

        let mut classless = claim("", json!({}));
        classless["spec"]["storageClassName"] = Value::Null;
        assert_eq!(stored("null", classless)["storageClassName"], Value::Null);
        let bare = stored("bare", claim("", json!({"accessModes": null})));
        assert_eq!(bare["storageClassName"], "fast");
        assert_eq!(bare["accessModes"], json!(["ReadWriteOnce"]));

        let modeless = claim("empty", json!({"accessModes": []}));
        cluster
            .send(
                &format!("apply {flags} --filename -"),
                &modeless.to_string(),
            )
            .failed(1, &["at least 1 access mode"]);
    }
}

#[test]
fn coredns_keeps_its_own_tolerations_and_its_generation_with_plimsoll_away() {
    let cluster = Cluster::take("tolerant");
    let _server = cluster.serve(&[]);
    let tolerations = json!([{"key": "example.com/infra", "operator": "Exists"}]);
    let server = merged(
        dns_server("kube-dns", "example.com/coredns:1.12.1"),
        json!({"spec": {"template": {"spec": {"tolerations": tolerations}}}}),
    );
    let apply = || {
        cluster.send(
            "apply --namespace kube-system --filename -",
            &server.to_string(),
        )
    };
    assert_has(&apply().ok(), &["created"]);
    assert_has(&apply().ok(), &["unchanged"]);
    cluster.unregister();
    assert_has(&apply().ok(), &["unchanged"]);

    let stored = cluster.get("deployment coredns --namespace kube-system");
    cluster
        .kubectl("delete deployment coredns --namespace kube-system")
        .ok();
    assert_eq!(stored["metadata"]["generation"], 1);
    assert_eq!(
        stored["spec"]["template"]["spec"]["tolerations"],
        tolerations
    );
}

#[test]
fn a_root_container_that_comes_later_inherits_nothing_that_would_stop_it() {
    let cluster = Cluster::take("inherited");
    let _server = cluster.serve(&[hardening()]);
    cluster
        .apply(&[pod(json!({"securityContext": {"runAsUser": 10001}}))])
        .quiet();
    let folder = Folder::new();
    let root = folder.write("root.json", r#"{"securityContext": {"runAsUser": 0}}"#);
    let debug = format!("debug web --image=example.com/tools --profile=baseline --custom {root}");
    cluster.kubectl(&debug).ok();

    let spec = cluster.get("pod web")["spec"].take();
    let non_root = |holder: &Value| holder["securityContext"]["runAsNonRoot"].as_bool();
    assert_eq!(non_root(&spec["containers"][0]), Some(true));
    assert_eq!(non_root(&spec), None);
    assert_eq!(
        spec["ephemeralContainers"][0]["securityContext"]["runAsUser"],
        0
    );
    assert_eq!(non_root(&spec["ephemeralContainers"][0]), None);
}

#[test]
fn only_a_nodes_mirror_pod_goes_unpatched() {
    let cluster = Cluster::take("mirrors");
    cluster.add_editor("system:node:a");
    let _server = cluster.serve(&[hardening()]);
    let mirror = merged(
        pod(json!({"nodeName": "a"})),
        json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "0123"}}}),
    );
    let is_patched = |requester: &str| {
        let command = format!("create {requester} --dry-run=server --output json --filename -");
        let created = cluster.send(&command, &mirror.to_string()).json();
        created["metadata"]["annotations"]["plimsoll.dev/patched"].is_string()
    };
    assert!(!is_patched("--as system:node:a --as-group system:nodes"));
    assert!(is_patched(""));
}

#[test]
fn a_count_that_is_left_to_the_autoscaler_installs_in_any_order() {
    let cluster = Cluster::take("ordering");
    let _server = cluster.serve(&[policy(json!({"rules": {"pdb/no-disruptions": "Enforce"}}))]);
    for (way, flags) in WAYS {
        let apply = |object: &Value, more: &str| {
            cluster.send(
                &format!("apply {flags} {more} --filename -"),
                &stream(std::slice::from_ref(object)),
            )
        };
        for order in ["budget", "workload"] {
            let name = format!("{order}-first-{way}");
            let mut objects = [
                budget(&name, json!({"minAvailable": 1})),
                workload("Deployment", &name, json!({})),
            ];
            if order == "workload" {
                objects.reverse();
            }
            apply(&objects[0], "").ok();
            eventually("the first is seen", || {
                apply(&objects[1], "--dry-run=server")
                    .stderr
                    .contains("pdb/no-disruptions")
            });
            apply(&objects[1], "").warned(&["pdb/no-disruptions"]);
            apply(&autoscaler(&name, 3), "").ok();
        }

        let name = format!("typed-{way}");
        apply(&budget(&name, json!({"minAvailable": 1})), "").ok();
        eventually("a typed count is denied", || {
            apply(&deployment(&name, 1), "--dry-run=server")
                .stderr
                .contains("(Forbidden)")
        });
    }
}

#[test]
fn a_labels_denial_of_a_pod_is_kubernetes_own() {
    let cluster = Cluster::take("labelled");
    cluster
        .kubectl("label namespace labelled pod-security.kubernetes.io/enforce=baseline")
        .ok();
    let server = cluster.serve(&[]);
    // Kubernetes sends such a pod on only if its own configuration exempts it.
    let exempt = cluster.place(pod(privileged()));
    assert!(server.allows(&crate::support::server::create(&exempt)));
    cluster
        .try_apply(pod(privileged()))
        .failed(1, &["violates PodSecurity"]);
    cluster
        .try_apply(workload("Job", "once", privileged()))
        .failed(1, &["pss/privileged"]);
}

#[test]
fn no_two_entries_share_a_name_and_so_an_audit_annotation() {
    let cluster = Cluster::take("entries");
    let _server = cluster.serve(&[]);
    let listed = cluster.get("mutatingwebhookconfigurations,validatingwebhookconfigurations");
    let configurations = listed["items"].as_array().unwrap();
    assert_eq!(configurations.len(), 2);
    let entries = configurations
        .iter()
        .flat_map(|one| one["webhooks"].as_array().unwrap());
    let mut seen = std::collections::BTreeSet::new();
    for entry in entries {
        assert!(seen.insert(entry["name"].to_string()), "{}", entry["name"]);
    }
}
