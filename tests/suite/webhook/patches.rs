//! Patches apply, keep what was there, and are idempotent.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::*;
use crate::support::{assert_has, check, seeded};

fn hardened() -> Value {
    policy(json!({"podSecurity": {"enforce": "privileged", "harden": true}}))
}

fn contains(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Null => true,
        Value::Object(fields) => fields
            .iter()
            .all(|(key, value)| contains(&whole[key], value)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .all(|(index, item)| contains(&whole[index], item)),
        scalar => whole == scalar,
    }
}

/// Pods whose every patched parent is absent, null, empty or filled, with invented fields at each
/// depth.
pub fn pods() -> impl Strategy<Value = Value> {
    let field = |key: &'static str, filled: Value| {
        let values = filled
            .as_array()
            .unwrap()
            .iter()
            .cloned()
            .chain([Value::Null, json!({})])
            .map(|value| json!({key: value}));
        select(values.chain([json!({})]).collect::<Vec<_>>())
    };
    let join = |mut left: Value, right: Value| {
        left.as_object_mut()
            .unwrap()
            .extend(right.as_object().unwrap().clone());
        left
    };
    let context = field(
        "securityContext",
        json!([
            {"new": 1},
            {"capabilities": null},
            {"capabilities": {"drop": [], "add": ["CHOWN"]}},
            {"runAsUser": 5},
            {"privileged": true},
        ]),
    );
    let containers = prop::collection::vec(
        context.prop_map(move |context| {
            join(json!({"name": "app", "restartPolicy": "Always"}), context)
        }),
        1..3,
    );
    let annotations = field("annotations", json!([{"a/b~c": "on"}]));
    let dns = field(
        "dnsConfig",
        json!([
            {"options": null},
            {"options": []},
            {"searches": ["a"], "options": [{"name": "edns0", "new": 1}]},
        ]),
    );
    let pod_context = field(
        "securityContext",
        json!([{"runAsUser": 7, "new": [9_007_199_254_740_993_u64]}]),
    );
    let parts = (
        annotations,
        dns,
        pod_context,
        containers.clone(),
        containers,
    );
    parts.prop_map(move |(annotations, dns, context, init, containers)| {
        let spec = json!({
            "initContainers": init,
            "containers": containers,
            "volumes": [{"name": "v", "new": 1, "emptyDir": {}}],
        });
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "new": true,
            "metadata": join(json!({"name": "web"}), annotations),
            "spec": join(join(spec, dns), context),
        })
    })
}

/// The pod as `kubectl apply` sends it.
fn last_applied(pod: &Value) -> Value {
    let mut applied = pod.clone();
    let key = "kubectl.kubernetes.io/last-applied-configuration";
    applied["metadata"]["annotations"][key] = "".into();
    applied["metadata"]["annotations"][key] = applied.to_string().into();
    applied
}

#[test]
fn patches_only_add_keep_everything_and_are_idempotent() {
    let defaulting = json!({
        "privileged": true,
        "allowedCapabilities": ["CHOWN"],
        "requiredDropCapabilities": ["KILL"],
        "readOnlyRootFilesystem": true,
        "fsGroup": {"rule": "MustRunAs", "ranges": [{"min": 1, "max": 1}]},
    });
    let with_psp = vec![
        policy(json!({"podSecurityPolicy": {"enabled": true, "use": ["*"]}})),
        psp("a", defaulting),
    ];
    for configuration in [vec![hardened()], with_psp] {
        let server = Server::offline(&configuration);
        let outcome = seeded(100).run(&pods(), |pod| {
            let patch = json!(server.patch(&create(&pod)));
            let patched = server.mutate(&create(&pod));
            prop_assert!(
                patch
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|step| step["op"] == "add")
            );
            prop_assert!(contains(&patched, &pod), "{patched}");
            let options = &patched["spec"]["dnsConfig"]["options"];
            match &pod["spec"]["dnsConfig"]["options"] {
                Value::Null => prop_assert_eq!(&options[0]["name"], "ndots"),
                own => prop_assert_eq!(options, own),
            }
            prop_assert!(server.patch(&create(&patched)).is_empty());
            prop_assert!(server.allows(&create(&patched)));
            // `check` reads the file, which a client-side apply shows the webhook.
            let applied = last_applied(&pod);
            let checked = check(&configuration, std::slice::from_ref(&applied), "");
            prop_assert_eq!(
                &checked[0]["patch"],
                &json!(server.patch(&create(&applied)))
            );
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn templates_get_no_patch_and_a_pod_always_gets_the_same_bytes() {
    let server = Server::offline(&[hardened()]);
    for kind in ["ReplicaSet", "Deployment", "CronJob"] {
        assert!(
            server
                .patch(&create(&workload(kind, "web", json!({}))))
                .is_empty()
        );
    }
    let answer = |dry_run| {
        server
            .post(
                "mutate",
                with(create(&pod(json!({}))), json!({"dryRun": dry_run}))
                    .to_string()
                    .as_bytes(),
            )
            .body
    };
    assert_eq!(answer(false), answer(true));
    assert_has(&answer(false), &["JSONPatch"]);
}

#[test]
fn after_a_sidecar_is_injected_only_the_sidecar_changes() {
    let server = Server::offline(&[hardened()]);
    let mut injected = server.mutate(&create(&pod(json!({}))));
    injected["spec"]["containers"]
        .as_array_mut()
        .unwrap()
        .push(container("proxy", json!({})));
    let mut expected = injected.clone();
    expected["spec"]["containers"][1]["securityContext"] =
        json!({"capabilities": {"drop": ["ALL"]}, "allowPrivilegeEscalation": false});
    assert_eq!(server.mutate(&create(&injected)), expected);
    assert!(server.patch(&create(&expected)).is_empty());
    // Judging is left to /validate, since a later webhook may yet repair the pod.
    assert_eq!(
        Server::offline(&[]).ask("mutate", &create(&pod(privileged())))["allowed"],
        true
    );
}

#[test]
fn the_authors_dns_settings_win() {
    let server = Server::offline(&[]);
    let own =
        json!({"dnsConfig": {"options": [{"name": "ndots", "value": "1"}, {"name": "rotate"}]}});
    assert!(server.patch(&create(&pod(own.clone()))).is_empty());
    let made = owned_by(pod(own), "apps/v1", "ReplicaSet", "web");
    let expected = json!([
        {"name": "ndots", "value": "1"},
        {"name": "rotate"},
        {"name": "single-request-reopen"},
    ]);
    assert_eq!(
        server.mutate(&create(&made))["spec"]["dnsConfig"]["options"],
        expected
    );

    let coredns = merged(
        pod(json!({"containers": [container("coredns", json!({}))]})),
        json!({"metadata": {"labels": {"k8s-app": "coredns"}}}),
    );
    let untouched = [
        json!({"dnsPolicy": "None"}),
        json!({"dnsPolicy": "Default"}),
        json!({"hostNetwork": true, "dnsPolicy": "ClusterFirst"}),
        json!({"os": {"name": "windows"}}),
        json!({"nodeSelector": {"kubernetes.io/os": "windows"}}),
    ];
    for object in untouched.map(pod).into_iter().chain([coredns]) {
        assert!(server.patch(&create(&object)).is_empty(), "{object}");
    }
    assert!(
        !server
            .patch(&create(&pod(
                json!({"hostNetwork": true, "dnsPolicy": "ClusterFirstWithHostNet"})
            )))
            .is_empty()
    );
}

#[test]
fn ndots_is_four_until_a_policy_opts_in_and_then_broken_names_warn() {
    let calling = |value| {
        let app = container("app", json!({"env": [{"name": "DB", "value": value}]}));
        pod(json!({"containers": [app]}))
    };
    let warnings = |server: &Server, value| {
        server.ask(
            "validate",
            &create(&server.mutate(&create(&calling(value)))),
        )["warnings"]
            .to_string()
    };
    assert_eq!(warnings(&Server::offline(&[]), "db.prod.svc"), "null");
    let low = Server::offline(&[
        policy(json!({"dns": {"ndots": 2}})),
        namespace("prod", json!({})),
    ]);
    assert_has(
        &warnings(&low, "postgres://me:secret@db.prod.svc:5432/shop"),
        &["dns/short-names", "db.prod.svc.cluster.local"],
    );
    assert_has(&warnings(&low, "db-0.db.prod"), &["musl"]);
    for safe in [
        "db.prod",
        "db.prod.svc.cluster.local",
        "api.example.com",
        "1.2.3",
    ] {
        assert_eq!(warnings(&low, safe), "null", "{safe}");
    }
}
