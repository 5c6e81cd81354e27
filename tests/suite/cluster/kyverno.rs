//! Converted Kyverno policies, behind a real API server.

use indoc::indoc;
use serde_json::{Value, json};

use super::installation::Release;
use crate::support::objects::*;
use crate::support::{Folder, eventually};

const POLICY: &str = indoc! {r#"
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: house}
    spec:
      validationFailureAction: Enforce
      rules:
      - name: images
        match: {any: [{resources: {kinds: [Pod], operations: [CREATE, UPDATE]}}]}
        validate:
          message: "{{ element.name }} has no tag"
          foreach:
          - list: request.object.spec.containers
            deny: {conditions: [{key: "{{ contains(element.image, ':') }}", operator: Equals,
                value: false}]}
      - name: team
        match: {any: [{resources: {kinds: [Pod]}}]}
        mutate:
          patchStrategicMerge:
            spec: {containers: [{(name): "*", env: [{name: TEAM, value: "{{ request.namespace \
                }}"}]}]}
    ---
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: house-kept}
    spec:
      validationFailureAction: Enforce
      rules:
      - name: kept
        match: {any: [{resources: {kinds: [Service], selector: {matchLabels: {keep: "yes"}},
            operations: [DELETE]}}]}
        exclude: {any: [{clusterRoles: [remover]}]}
        validate: {message: it is kept, deny: {}}
"#};

#[test]
fn a_converted_policy_denies_mutates_and_protects_as_it_did() {
    let release = Release::install("from-kyverno", "");
    let (cluster, _server) = (&release.cluster, release.serve());
    let run = |arguments: &str| release.in_tenant(arguments, &Value::Null);
    release.set_policy(json!({})).ok();
    let folder = Folder::new();
    let rules = folder.write(
        "rules.yaml",
        folder.plimsoll("migrate --from kyverno -", POLICY).ok(),
    );
    cluster
        .kubectl(&format!("apply --filename {rules}"))
        .quiet();
    for name in ["images", "kept", "team"] {
        cluster.await_condition(&format!("plimrule house-{name}"), "Valid", "in force");
    }

    let untagged = json!({"spec": {"containers": [{"name": "app", "image": "app"}]}});
    let workload = merged(
        deployment("bad", 1),
        json!({"spec": {"template": untagged}}),
    );
    release.await_finding(&workload, "app has no tag");

    let apply = || release.in_tenant("apply --filename -", &deployment("web", 1));
    apply().quiet();
    let get = |what: &str| cluster.get(&format!("--namespace {} {what}", release.tenant));
    eventually("it has a pod", || get("pods")["items"][0].is_object());
    let team = json!([{"name": "TEAM", "value": release.tenant}]);
    assert_eq!(
        get("pods")["items"][0]["spec"]["containers"][0]["env"],
        team
    );
    apply().quiet();
    assert_eq!(get("deployment web")["metadata"]["generation"], 1);

    let kept = merged(
        service("web", json!({})),
        json!({"metadata": {"labels": {"keep": "yes"}}}),
    );
    release.in_tenant("apply --filename -", &kept).ok();
    let delete = || run("delete service web --as admin --as-group system:masters");
    delete().failed(1, &["it is kept"]);
    run("create rolebinding removers --clusterrole remover --user admin").ok();
    eventually("the role is seen", || delete().status == 0);
}
