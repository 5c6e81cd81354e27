//! Claim defaults beside the API server's own.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::objects::*;

fn defaulting(class: &str) -> Value {
    policy(json!({
        "storage": {"defaults": {"storageClassName": class, "size": "3Gi"}, "maxSize": "5Gi"},
    }))
}

fn stored_class(cluster: &Cluster, flags: &str, claim: Value) -> Value {
    cluster
        .send(
            &format!("apply {flags} --dry-run=server --output json --filename -"),
            &claim.to_string(),
        )
        .json()["spec"]["storageClassName"]
        .take()
}

#[test]
fn no_class_is_added_to_a_claim_that_chose_or_is_tied() {
    let cluster = Cluster::take("tied");
    let _server = cluster.serve(&[defaulting("fast")]);
    assert_eq!(stored_class(&cluster, "", claim("data", json!({}))), "fast");
    assert_eq!(
        stored_class(&cluster, "", claim("data", json!({"storageClassName": ""}))),
        ""
    );
    let annotated = merged(
        claim("data", json!({})),
        json!({"metadata": {"annotations": {"volume.beta.kubernetes.io/storage-class": "slow"}}}),
    );
    let tied = [
        json!({"volumeName": "disk"}),
        json!({"selector": {"matchLabels": {"a": "b"}}}),
        json!({"dataSource": {"kind": "PersistentVolumeClaim", "name": "source"}}),
    ];
    for object in tied
        .map(|spec| claim("data", spec))
        .into_iter()
        .chain([annotated])
    {
        assert_eq!(stored_class(&cluster, "", object), Value::Null);
    }
}

#[test]
fn the_policys_class_replaces_the_clusters_default_and_not_a_typed_one() {
    let cluster = Cluster::take("defaults");
    cluster
        .apply(&[
            class("standard", true),
            class("fast", false),
            volume("static", json!({})),
        ])
        .ok();
    let _server = cluster.serve(&[defaulting("fast")]);
    for flags in ["", "--server-side"] {
        assert_eq!(
            stored_class(&cluster, flags, claim("data", json!({}))),
            "fast"
        );
        assert_eq!(
            stored_class(
                &cluster,
                flags,
                claim("data", json!({"storageClassName": "standard"}))
            ),
            "standard"
        );
    }
    cluster
        .try_apply(claim("data", json!({"volumeName": "static"})))
        .warned(&["pvc/unbindable-volume", "set storageClassName: \"\""]);
    cluster
        .try_apply(claim("data", json!({"storageClassName": "fsat"})))
        .warned(&["pvc/unknown-class", "\"fast\""]);
}

#[test]
fn a_stateful_sets_claims_get_the_class_and_a_changed_default_blocks_nothing() {
    let cluster = Cluster::take("stateful");
    cluster
        .apply(&[
            class("standard", true),
            class("database", false),
            volume("database", json!({"storageClassName": "database"})),
        ])
        .ok();
    let server = cluster.serve(&[defaulting("database")]);
    let set = [merged(
        workload("StatefulSet", "db", json!({})),
        json!({"spec": {"volumeClaimTemplates": [claim("data", json!({}))]}}),
    )];
    cluster.apply(&set).quiet();
    cluster.pods("db", 1);
    eventually("the claim is bound", || {
        cluster.get("pvc data-db-0")["status"]["phase"] == "Bound"
    });
    assert_eq!(
        cluster.get("pvc data-db-0")["spec"]["storageClassName"],
        "database"
    );
    cluster.apply(&set).quiet();

    server.reconfigure(&[merged(
        defaulting("standard"),
        json!({"spec": {"storage": {"allowedClasses": ["standard"]}}}),
    )]);
    cluster.apply(&set).quiet();
    cluster
        .patch("pvc data-db-0", json!({"spec": sized("2Gi")}))
        .quiet();
    cluster
        .patch("pvc data-db-0", json!({"spec": sized("6Gi")}))
        .failed(1, &["pvc/size-range"]);
    cluster
        .patch("pvc data-db-0", json!({"metadata": {"finalizers": null}}))
        .quiet();
}
