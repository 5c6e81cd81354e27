//! `helm upgrade` from a released chart, with what that release stored.

use std::process::Command;

use serde_json::Value;

use super::resources::stored_resources;
use super::restorable;
use crate::cluster::installation::{CONFIGURATIONS, Release as Installed};
use crate::support::cluster::Cluster;
use crate::support::objects::{pod, privileged};
use crate::support::relay::Relay;
use crate::support::released::{Release, document, releases};
use crate::support::server::Server;
use crate::support::{assert_has, eventually, run, stream};

/// The stored certificate is for this namespace's Service.
const NAMESPACE: &str = "released-certificate";

#[test]
fn an_upgrade_that_reuses_values_fails_no_write_and_keeps_what_is_stored() {
    releases().iter().for_each(upgrade_from);
}

fn upgrade_from(release: &Release) {
    let version = &release.version;
    let chart = format!("tests/released/{version}/chart/plimsoll-{version}.tgz");
    let values = "--set image.repository=example.com/own,replicas=3";
    let mut installed = Installed::from_chart(NAMESPACE, &chart, values);
    let secret = restore_secret(&installed.cluster, release);

    let kubeconfig = format!("--kubeconfig={}", installed.cluster.file("kubeconfig"));
    let old_replica = start_old_replica(&installed, version, &kubeconfig);
    let service = Relay::start(installed.port, old_replica.port);
    installed.await_answers();
    installed.cluster.apply(&release.namespaces()).ok();
    let stored = stream(&stored_resources(release));
    installed.cluster.send("create --filename -", &stored).ok();
    let before = resources(&installed.cluster);

    // The changelog gives this flag for 0.1.0, whose values lack the defaults that came later.
    let reuse_values = match version.as_str() {
        "0.1.0" => "--reset-then-reuse-values",
        _ => "--reuse-values",
    };
    installed.without_a_failure(|| {
        // The second would take away whatever only the first had written.
        for _ in 0..2 {
            let upgrade = format!("upgrade plimsoll charts/plimsoll {reuse_values}");
            installed.cluster.helm(&upgrade).ok();
            eventually("every entry has the bundle", || installed.is_published());
        }
    });
    installed.read_flags();
    let new_replica = installed.replica(0).ready();
    service.send_to(new_replica.port);
    drop(old_replica);
    service.close_connections();

    let cluster = &installed.cluster;
    let deployment = cluster.get("deployment plimsoll");
    let image = &deployment["spec"]["template"]["spec"]["containers"][0]["image"];
    let present = env!("CARGO_PKG_VERSION");
    assert_eq!(image, &format!("example.com/own:{present}"));
    assert_eq!(deployment["spec"]["replicas"], 3);
    assert_eq!(cluster.get("secret plimsoll")["data"], secret["data"]);
    assert_eq!(resources(cluster), before);
    cluster
        .kubectl("wait --for=condition=Ready plimsoll --all --timeout=60s")
        .ok();
    release.assert_kept("effective-values", &release.effective_values(&kubeconfig));
    let entries = cluster.get(CONFIGURATIONS).to_string();
    assert_has(
        &entries,
        &["mutate-pods.plimsoll.dev", "advice.plimsoll.dev"],
    );
    eventually("the new replica denies a pod", || {
        let refusal = installed.try_apply(&pod(privileged())).stderr;
        refusal.contains("privileged") && refusal.contains("(Forbidden)")
    });
    // Other tests restore the same Secret, and cannot wait for this one to be collected.
    drop(new_replica);
    cluster.kubectl("delete secret plimsoll").ok();
}

/// Starts the release's own binary if `scripts/test-upgrade` has built it. Otherwise the present
/// binary stands in, and needs the admin's wider rights.
fn start_old_replica(installed: &Installed, version: &str, admin: &str) -> Server {
    let Ok(folder) = std::env::var("RELEASED_BINARIES") else {
        let certificates = format!("--manage-certs={NAMESPACE}/plimsoll");
        return Server::start(&[], &[admin, &certificates]);
    };
    let binary = || Command::new(format!("{folder}/{version}/plimsoll"));
    assert_has(&run(binary().arg("--version"), "").ok(), &[version]);
    let flags = Vec::from_iter(installed.flags.iter().map(String::as_str));
    Server::spawn(binary(), &[], &flags).ready()
}

fn restore_secret(cluster: &Cluster, release: &Release) -> Value {
    let mut secret = restorable(document(&release.read("certificate-secret.yaml")));
    secret["metadata"]["ownerReferences"][0]["uid"] =
        cluster.get("service plimsoll")["metadata"]["uid"].take();
    cluster
        .send("create --filename -", &secret.to_string())
        .ok();
    secret
}

/// The name, uid and spec of each of Plimsoll's objects.
fn resources(cluster: &Cluster) -> Vec<[Value; 3]> {
    let listed = cluster.get("plimsoll");
    let items = listed["items"].as_array().unwrap();
    assert!(!items.is_empty());
    let essence = |item: &Value| {
        let metadata = &item["metadata"];
        [&metadata["name"], &metadata["uid"], &item["spec"]].map(Value::clone)
    };
    items.iter().map(essence).collect()
}
