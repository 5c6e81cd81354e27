//! Rules that guard deletions.

use serde_json::{Value, json};

use super::installation::Release;
use crate::support::eventually;
use crate::support::objects::*;

fn guarding(name: &str, groups: &[&str], resources: &[&str], expression: &str) -> Value {
    let matched = json!({
        "apiGroups": groups,
        "apiVersions": ["*"],
        "operations": ["DELETE"],
        "resources": resources,
    });
    let constraints = json!({"matchConstraints": {"resourceRules": [matched]}});
    with_spec(rule(name, "/pods", expression), constraints)
}

#[test]
fn a_rule_protects_a_pvc_but_not_from_its_owner_or_its_namespace() {
    let release = Release::install("deletions", "");
    let (cluster, tenant) = (&release.cluster, &release.tenant);
    let _server = release.serve();
    let run = |arguments: &str| release.in_tenant(arguments, &Value::Null);
    let kept = |name| labelled(claim(name, sized("1Gi")), json!({"keep": "yes"}));
    for object in [
        kept("data"),
        claim("scratch", sized("1Gi")),
        config_map("owner", json!({})),
    ] {
        release.in_tenant("apply --filename -", &object).ok();
    }
    let mut owned = owned_by(kept("owned"), "v1", "ConfigMap", "owner");
    let owner = cluster.get(&format!("--namespace {tenant} configmap owner"));
    owned["metadata"]["ownerReferences"][0]["uid"] = owner["metadata"]["uid"].clone();
    release.in_tenant("apply --filename -", &owned).ok();

    let is_free = "!oldObject.metadata.?labels.?keep.hasValue()";
    let mut any_operation = rule("any", "/configmaps", "false");
    any_operation["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["*"]);
    let keep = guarding("keep", &[""], &["persistentvolumeclaims"], is_free);
    cluster.apply(&[keep, any_operation]).quiet();
    eventually("it is protected", || {
        run("delete pvc data --dry-run=server").status == 1
    });
    run("delete pvc data").failed(1, &["custom/keep", "keep it"]);
    let all = format!("delete --raw /api/v1/namespaces/{tenant}/persistentvolumeclaims");
    run(&all).failed(1, &["custom/keep"]);
    run("delete pvc scratch --ignore-not-found").ok();

    run("delete configmap owner").ok();
    eventually("the garbage collector deletes it", || {
        run("get pvc owned").status == 1
    });
    run("get pvc data").ok();
    cluster
        .kubectl(&format!("delete namespace {tenant} --timeout=90s"))
        .ok();
}

#[test]
fn no_rule_blocks_its_own_deletion_or_an_uninstall() {
    let release = Release::install("uninstall", "");
    let cluster = &release.cluster;
    let _server = release.serve();
    cluster
        .apply(&[role("ClusterRole", "guarded", &["get"])])
        .ok();
    #[rustfmt::skip]
    let resources = [
        "clusterroles", "clusterrolebindings", "customresourcedefinitions", "deployments",
        "priorityclasses", "roles", "rolebindings", "rules", "serviceaccounts", "services",
    ];
    let never = |name| guarding(name, &["*"], &resources, "false");
    cluster.apply(&[never("first"), never("second")]).ok();
    eventually("deletions are checked", || {
        cluster
            .kubectl("delete clusterrole guarded --dry-run=server")
            .status
            == 1
    });

    let name = "disguised-".repeat(5) + "role";
    let label = json!({"app.kubernetes.io/name": "plimsoll"});
    cluster
        .apply(&[labelled(role("ClusterRole", &name, &["get"]), label)])
        .ok();
    let delete_disguised = format!("delete clusterrole {name}");
    cluster
        .kubectl(&delete_disguised)
        .failed(1, &["custom/first"]);

    cluster.kubectl("delete rule first").ok();
    let own = "clusterrole/plimsoll clusterrolebinding/plimsoll-reader crd/rules.plimsoll.dev";
    cluster
        .kubectl(&format!("delete --dry-run=server {own}"))
        .ok();
    cluster.helm("uninstall plimsoll").ok();
    cluster.kubectl("delete clusterrole guarded").ok();
    cluster.kubectl(&delete_disguised).ok();
}
