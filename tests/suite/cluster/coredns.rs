//! CoreDNS's objects on `kubectl apply`.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{assert_has, eventually, repository, stream};

fn in_system(cluster: &Cluster, arguments: &str, objects: &[Value]) -> crate::support::Ran {
    cluster.send(
        &format!("--namespace kube-system {arguments}"),
        &stream(objects),
    )
}

#[test]
fn applying_again_keeps_the_patches_and_starts_no_second_rollout() {
    let cluster = Cluster::take("rollouts");
    let settings = json!({
        "resources": {"limits": {"memory": "170Mi"}},
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "podAnnotations": {"a/b": "c"},
        "rollingUpdate": {"maxUnavailable": 1},
        "terminationGracePeriodSeconds": 45,
        "preStopSleep": 5,
        "topologySpreadConstraints": [
            {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"},
        ],
    });
    let server = cluster.serve(&[]);
    let manifest = repository("examples/coredns.yaml");
    for (flags, settings) in [
        ("", json!({})),
        ("--server-side", json!({"preStopSleep": 1})),
        ("", settings.clone()),
        ("--server-side", settings),
    ] {
        let mut configured = policy(json!({"coreDNS": settings}));
        server.reconfigure(&[configured.clone()]);
        let apply = || {
            in_system(
                &cluster,
                &format!("apply {flags} --filename {}", manifest.display()),
                &[],
            )
            .ok()
        };
        let stored = || cluster.get("deployment coredns --namespace kube-system")["spec"].take();
        apply();
        let first = stored();
        assert_has(&first.to_string(), &["system-cluster-critical", "70Mi"]);
        if settings["nodeSelector"].is_object() {
            assert_has(
                &first.to_string(),
                &[
                    "170Mi",
                    "a/b",
                    "\"terminationGracePeriodSeconds\":45",
                    "\"sleep\"",
                    "\"maxUnavailable\":1",
                    "zone",
                ],
            );
        }
        for _ in 0..2 {
            apply();
            assert_eq!(stored(), first, "{flags}");
        }
        // A new setting waits for a rollout that the user starts.
        configured["spec"]["coreDNS"]["podAnnotations"]["new"] = "yes".into();
        server.reconfigure(&[configured]);
        apply();
        in_system(&cluster, "scale deployment coredns --replicas 2", &[]).ok();
        assert_eq!(stored(), first, "{flags}");
        in_system(
            &cluster,
            "set image deployment/coredns coredns=example.com/coredns:2",
            &[],
        )
        .ok();
        assert_eq!(
            stored()["template"]["metadata"]["annotations"]["new"],
            "yes"
        );
        let service = cluster.get("service kube-dns --namespace kube-system");
        assert_eq!(
            service["metadata"]["annotations"]["prometheus.io/port"],
            "9153"
        );
        in_system(
            &cluster,
            &format!("delete --filename {}", manifest.display()),
            &[],
        )
        .ok();
    }
}

#[test]
fn a_probe_waits_for_its_plugin_and_the_plugin_cannot_go_from_under_it() {
    let cluster = Cluster::take("probes");
    let _server = cluster.serve(&[policy(json!({
        "coreDNS": {"readinessProbe": {"periodSeconds": 5}},
        "rules": {"coredns/probe-mismatch": "Enforce"},
    }))]);
    let without = corefile(".:53 {\n errors\n}");
    let with = corefile(".:53 {\n ready :8282\n}");
    let server = [dns_server("kube-dns", "example.com/coredns:1")];
    let probe = || {
        in_system(
            &cluster,
            "create --dry-run=server --output json --filename -",
            &server,
        )
        .json()["spec"]["template"]["spec"]["containers"][0]["readinessProbe"]
            .take()
    };
    let apply = |object: &Value, flags| {
        in_system(
            &cluster,
            &format!("apply {flags} --filename -"),
            std::slice::from_ref(object),
        )
    };
    apply(&without, "").ok();
    assert_eq!(probe(), Value::Null);
    apply(&with, "").ok();
    eventually("the probe is added", || probe()["httpGet"]["port"] == 8282);
    apply(&server[0], "").ok();
    eventually("removing ready is refused", || {
        apply(&without, "--dry-run=server")
            .stderr
            .contains("[coredns/probe-mismatch]")
    });
    apply(&corefile(".:53 {\n ready :8282\n cache\n cache\n}"), "")
        .failed(1, &["line 4: cache appears twice"]);
    in_system(&cluster, "delete deployment,configmap coredns", &[]).ok();
}

#[test]
fn earlier_patches_give_way_to_the_users_own_change() {
    let cluster = Cluster::take("give-way");
    let _server = cluster.serve(&[policy(json!({
        "coreDNS": {"preStopSleep": 20, "rollingUpdate": {"maxSurge": 0}, "readinessProbe": {}},
    }))]);
    let mut server = dns_server("kube-dns", "example.com/coredns:1");
    in_system(
        &cluster,
        "apply --filename -",
        &[corefile(".:53 {\n ready\n}")],
    )
    .ok();
    eventually("the Corefile is known", || {
        in_system(
            &cluster,
            "create --dry-run=server --output json --filename -",
            std::slice::from_ref(&server),
        )
        .stdout
        .contains("/ready")
    });
    in_system(
        &cluster,
        "apply --filename -",
        std::slice::from_ref(&server),
    )
    .ok();

    server["spec"]["strategy"] = json!({"rollingUpdate": {"maxUnavailable": 0}});
    let pod = &mut server["spec"]["template"]["spec"];
    pod["terminationGracePeriodSeconds"] = 15.into();
    pod["containers"][0]["resources"] = json!({"limits": {"memory": "64Mi"}});
    pod["containers"][0]["readinessProbe"] = json!({"tcpSocket": {"port": 53}});
    let stored = in_system(&cluster, "apply --output json --filename -", &[server]).json();
    assert_eq!(
        stored["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"],
        "64Mi"
    );
    in_system(&cluster, "delete deployment,configmap coredns", &[]).ok();
}
