//! Installing, running and removing the chart.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::installation::{CONFIGURATIONS, Release};
use crate::support::cluster::Cluster;
use crate::support::http::Connection;
use crate::support::objects::*;
use crate::support::server::Server;
use crate::support::{Folder, eventually};

#[test]
fn replicas_agree_on_one_ca_repair_it_and_leave_nothing_behind() {
    let mut release = Release::install("agreement", "");
    let replicas = [release.replica(release.port), release.replica(0)].map(Server::ready);
    release.await_answers();
    let [first, second] = [0, 1].map(|index| {
        Connection::open(replicas[index].port)
            .unwrap()
            .certificate()
    });
    let bundle =
        String::from_utf8(BASE64_STANDARD.decode(release.secret("ca.crt")).unwrap()).unwrap();
    assert_eq!(first, second);
    assert_eq!(bundle.matches("BEGIN").count(), 1);
    assert!(release.is_published());
    eventually("every watch is allowed", || {
        !replicas[0]
            .metrics()
            .lines()
            .any(|line| line.starts_with("plimsoll_cache_synced") && line.ends_with(" 0"))
    });
    let kubeconfig = release.cluster.kubeconfig_of("plimsoll");
    for forbidden in [
        "list secrets",
        "get secret/other",
        "list pods",
        "list configmaps",
        "patch deployments",
        "delete validatingwebhookconfigurations",
    ] {
        assert_eq!(
            release
                .cluster
                .kubectl(&format!("--kubeconfig {kubeconfig} auth can-i {forbidden}"))
                .status,
            1,
            "{forbidden}"
        );
    }

    let certificate = release.secret("tls.crt");
    release.cluster.kubectl("delete secret plimsoll").ok();
    eventually("the Secret is restored", || {
        release.secret("tls.crt") == certificate
    });
    let overwrite = json!([
        {
            "op": "replace",
            "path": "/webhooks/0/clientConfig/caBundle",
            "value": BASE64_STANDARD.encode("other"),
        },
    ]);
    release
        .cluster
        .kubectl(&format!(
            "patch validatingwebhookconfiguration plimsoll --type=json --patch {overwrite}"
        ))
        .ok();
    eventually("the bundle is repaired", || release.is_published());

    release.cluster.restart_api_server();
    eventually("it catches up", || {
        release
            .cluster
            .apply(&[policy(json!({"mode": "Warn"}))])
            .status
            == 0
            && release.create_pod(privileged()).status == 0
    });

    drop(replicas);
    release.cluster.helm("uninstall plimsoll").ok();
    assert_eq!(release.cluster.get(CONFIGURATIONS)["items"], json!([]));
    assert_eq!(release.cluster.get("policy test")["spec"]["mode"], "Warn");
    eventually("the key is collected", || {
        release.secret("tls.key").is_empty()
    });
}

#[test]
fn a_rotation_fails_no_request_and_an_expired_certificate_is_replaced() {
    let release = Release::install("rotation", "--set certificate.lifetime=24s");
    let server = release.serve();
    let other = release.replica(0).ready();
    let mut served = BTreeSet::new();
    // A changed bundle makes the API server open new connections, so these requests do verify the
    // certificates.
    eventually("three certificates were served", || {
        release.create_pod(json!({})).quiet();
        served.insert(Connection::open(server.port).unwrap().certificate());
        served.len() == 3
    });
    release.create_pod(json!({})).quiet();

    let expiry = server
        .metric("certificate_expiry_timestamp_seconds")
        .unwrap();
    drop((server, other));
    eventually("it has expired", || {
        jiff::Timestamp::now().as_second() as f64 > expiry
    });
    release.serve();
}

#[test]
fn with_plimsoll_stopped_only_new_tenant_pods_and_claims_are_refused() {
    let release = Release::install("stopped", "--set excludeNamespaces={default}");
    let cluster = &release.cluster;
    let server = release.serve();
    let held = merged(
        pod(json!({})),
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    for object in [
        held,
        deployment("web", 0),
        claim("data", json!({"storageClassName": "later"})),
    ] {
        release.in_tenant("apply --filename -", &object).ok();
    }
    cluster
        .send(
            "apply --namespace kube-system --filename -",
            &corefile(".:53 {\n errors\n}").to_string(),
        )
        .ok();

    // Other ConfigMaps, and updates that change nothing we judge, never reach the webhook.
    let calls = || {
        server
            .metrics()
            .lines()
            .filter(|line| line.starts_with("plimsoll_requests_total"))
            .collect::<String>()
    };
    let before = calls();
    cluster
        .kubectl("create configmap other --namespace kube-system --from-literal a=b")
        .ok();
    let idle = "--image example.com/other --replicas 0";
    cluster
        .kubectl(&format!(
            "create deployment other --namespace kube-system {idle}"
        ))
        .ok();
    release
        .in_tenant("label pod,deployment,pvc --all early=yes", &Value::Null)
        .ok();
    assert_eq!(calls(), before);
    drop(server);

    release
        .create_pod(json!({}))
        .failed(1, &["failed calling webhook"]);
    release
        .in_tenant("create --filename -", &claim("new", json!({})))
        .failed(1, &["failed calling webhook"]);
    release
        .in_tenant("set image pod/web app=example.com/app:2", &Value::Null)
        .failed(1, &["failed calling webhook"]);
    for namespace in ["kube-system", "stopped", "default"] {
        cluster
            .send(
                &format!("create --namespace {namespace} --dry-run=server --filename -"),
                &pod(privileged()).to_string(),
            )
            .ok();
    }
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": "leader"},
    });
    for object in [
        lease,
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}),
        volume("later", json!({"storageClassName": "later"})),
    ] {
        release.in_tenant("apply --filename -", &object).ok();
    }
    eventually("the claim binds", || {
        cluster.get(&format!("pvc data --namespace {}", release.tenant))["status"]["phase"]
            == "Bound"
    });
    for change in [
        "label pod,deployment,pvc --all late=yes",
        "scale deployment web --replicas 2",
        r#"patch pod/web pvc/data --type=merge --patch {"metadata":{"finalizers":null}}"#,
        "delete pod web",
    ] {
        release.in_tenant(change, &Value::Null).ok();
    }
    cluster
        .send(
            "apply --namespace kube-system --filename -",
            &corefile(".:53 {\n log\n}").to_string(),
        )
        .ok();
    cluster
        .kubectl(
            "delete --namespace kube-system configmap/coredns configmap/other deployment/other",
        )
        .ok();

    cluster
        .kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration plimsoll")
        .ok();
    eventually("the emergency command has unblocked it", || {
        release.create_pod(json!({})).status == 0
    });
}

#[test]
fn without_pod_patches_a_template_must_pass_as_it_is_written() {
    let release = Release::install("unpatched", "--set webhook.mutatePods=false");
    let _server = release.serve();
    let create = "create --dry-run=server --output json --filename -";
    let created = release.in_tenant(create, &pod(json!({}))).json();
    assert_eq!(created["spec"]["dnsConfig"], Value::Null);

    let hardening = json!({"podSecurity": {"enforce": "restricted", "harden": true}});
    release.set_policy(hardening.clone()).ok();
    let user = json!({"securityContext": {"runAsUser": 1000}});
    let web = workload("Deployment", "web", user);
    release.await_finding(&web, "pss/seccomp");
    release.try_apply(&web).failed(1, &["pss/seccomp"]);

    let folder = Folder::new();
    folder.write("policy.yaml", policy(hardening).to_string());
    let fixed = folder.plimsoll("check --policy policy.yaml --fix -", &web.to_string());
    let apply = format!("-n {} apply --dry-run=server --filename -", release.tenant);
    release.cluster.send(&apply, &fixed.ok()).ok();
}

#[test]
fn the_plain_manifests_install_and_delete_cleanly() {
    let cluster = Cluster::take("plain");
    let rendered = cluster
        .kubectl(&format!(
            "kustomize {}",
            crate::support::repository("deploy").display()
        ))
        .ok();
    // The entries go by URL here, since nothing may dial the Service's cluster address.
    let service = |route| {
        let fields = format!("name: plimsoll\nnamespace: plimsoll\npath: /{route}\nport: 443");
        format!("    service:\n      {}\n", fields.replace('\n', "\n      "))
    };
    let local = ["mutate", "validate"].iter().fold(rendered, |text, route| {
        text.replace(&service(route), "    url: https://127.0.0.1:1/\n")
    });
    assert!(!local.contains("path: /mutate"));
    assert!(!local.contains("path: /validate"));
    let kubectl = |verb| {
        crate::support::run(
            cluster.command("kubectl").args([verb, "--filename", "-"]),
            &local,
        )
    };
    kubectl("apply").quiet();
    eventually("both replicas are admitted", || {
        cluster.get("pods --namespace plimsoll")["items"]
            .as_array()
            .unwrap()
            .len()
            == 2
    });
    kubectl("delete").ok();
    assert_eq!(cluster.get(CONFIGURATIONS)["items"], json!([]));
}
