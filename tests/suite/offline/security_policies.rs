//! PodSecurityPolicies from files: grants, choice, defaults and migration.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, NONE, assert_has, check, rules, stream};

fn enabled(usable: &[&str]) -> Value {
    policy(json!({"podSecurityPolicy": {"enabled": true, "use": usable}, "rules": {"dns": "Skip"}}))
}

fn admitted(configuration: &[Value], mut object: Value, flags: &str) -> Option<Value> {
    let result = check(configuration, std::slice::from_ref(&object), flags).remove(0);
    let patch: json_patch::Patch = serde_json::from_value(result["patch"].clone()).unwrap();
    json_patch::patch(&mut object, &patch).unwrap();
    (result["allowed"] == true).then_some(object)
}

fn legacy(policy: Value) -> Value {
    merged(
        policy,
        json!({"apiVersion": "policy/v1beta1", "metadata": {"uid": "1", "resourceVersion": "7"}}),
    )
}

#[test]
fn a_bare_pod_receives_the_defaults_of_an_imported_policy() {
    let range =
        json!({"rule": "MustRunAs", "ranges": [{"min": 2000, "max": 3000}, {"min": 1, "max": 9}]});
    let spec = json!({
        "runAsUser": range,
        "fsGroup": range,
        "supplementalGroups": range,
        "requiredDropCapabilities": ["NET_RAW"],
        "allowPrivilegeEscalation": false,
    });
    let annotations = json!({
        "seccomp.security.alpha.kubernetes.io/defaultProfileName": "docker/default",
        "seccomp.security.alpha.kubernetes.io/allowedProfileNames": "runtime/default",
        "apparmor.security.beta.kubernetes.io/defaultProfileName": "localhost/app",
    });
    let old = merged(
        legacy(psp("old", spec)),
        json!({"metadata": {"annotations": annotations}}),
    );
    let export = json!({"apiVersion": "v1", "kind": "List", "items": [old]});
    let stored = admitted(&[enabled(&["old"]), export], pod(json!({})), "").unwrap();
    assert_eq!(
        stored["metadata"]["annotations"]["kubernetes.io/psp"],
        "old"
    );
    assert_eq!(
        stored["spec"]["securityContext"],
        json!({
            "fsGroup": 2000,
            "supplementalGroups": [2000],
            "seccompProfile": {"type": "RuntimeDefault"},
        })
    );
    let expected = json!({
        "runAsUser": 2000,
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["NET_RAW"]},
        "appArmorProfile": {"type": "Localhost", "localhostProfile": "app"},
    });
    assert_eq!(stored["spec"]["containers"][0]["securityContext"], expected);
}

#[test]
fn refused_and_skipped_policies_are_named_at_load() {
    let load = |spec| {
        let folder = Folder::new();
        folder.write("old.yaml", legacy(psp("old", spec)).to_string());
        folder.plimsoll("policy --policy old.yaml", "")
    };
    load(json!({"hostUsers": false})).failed(2, &["spec.hostUsers", "unknown field"]);
    load(json!({"fsGroup": {"rule": "MustRunAs", "ranges": [{"min": 2, "max": 1}]}}))
        .failed(2, &["spec.fsGroup.ranges[0].min"]);
    load(json!({"allowedUnsafeSysctls": ["kernel.*"], "forbiddenSysctls": ["kernel.msgmax"]}))
        .failed(2, &["overlaps"]);
    load(json!({"runAsUser": {"rule": "MustRunAs"}})).warned(&["admits no pod", "spec.runAsUser"]);
    load(json!({})).warned(&["no Policy sets podSecurityPolicy.enabled"]);
}

#[test]
fn the_first_policy_that_changes_nothing_wins_else_the_first_that_passes() {
    let defaulting = |name| psp(name, json!({"readOnlyRootFilesystem": true}));
    let chosen = |policies: &[Value]| {
        admitted(&[&[enabled(&["*"])], policies].concat(), pod(json!({})), "").unwrap()["metadata"]
            ["annotations"]["kubernetes.io/psp"]
            .clone()
    };
    assert_eq!(chosen(&[defaulting("9-a"), defaulting("10-a")]), "10-a");
    assert_eq!(chosen(&[defaulting("a"), psp("z", json!({}))]), "z");
    let wishful = merged(
        pod(json!({})),
        json!({
            "metadata": {
                "annotations": {"kubernetes.io/psp": "b", "plimsoll.dev/patched": "psp/defaults"},
            },
        }),
    );
    assert_eq!(
        admitted(
            &[enabled(&["*"]), defaulting("a"), defaulting("b")],
            wishful,
            ""
        )
        .unwrap()["metadata"]["annotations"]["kubernetes.io/psp"],
        "a"
    );
}

#[test]
fn a_denial_names_each_usable_policys_fields_or_the_missing_grant() {
    let policies = [
        psp("a", json!({"privileged": true})),
        psp("b", json!({"hostPID": true})),
    ];
    let denial = |usable| {
        check(
            &[&[enabled(usable)], &policies[..]].concat(),
            &[pod(merged(privileged(), json!({"hostPID": true})))],
            "--as dev",
        )[0]
        .to_string()
    };
    assert_has(
        &denial(&["*"]),
        &[
            r#"\"a\": the pod shares"#,
            r#"\"b\": container \"app\" runs privileged"#,
        ],
    );
    assert_has(
        &denial(&[]),
        &[
            "psp/no-policy",
            r#"user \"dev\" or service account \"default\""#,
        ],
    );
}

#[test]
fn rbac_decides_through_bindings_aggregation_and_wildcards() {
    let base = [enabled(&[]), psp("open", json!({}))];
    let group = |name| json!({"kind": "Group", "name": name});
    let passes =
        |rbac: &[Value], flags| admitted(&[&base, rbac].concat(), pod(json!({})), flags).is_some();
    assert!(passes(&grant("open", account("default")), ""));
    assert!(passes(
        &grant("open", group("system:serviceaccounts:default")),
        ""
    ));
    assert!(!passes(&grant("open", account("other")), ""));
    assert!(!passes(&grant("other", account("default")), ""));
    assert!(!passes(
        &grant("open", account("default"))
            .map(|object| merged(object, json!({"metadata": {"namespace": "shop"}}))),
        ""
    ));
    assert!(passes(&[], "--as root --as-group system:masters"));

    let [role, binding] = grant("open", group("ops"));
    let wildcard = json!({
        "kind": "ClusterRole",
        "metadata": {"name": "part", "labels": {"in": "whole"}},
        "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}],
    });
    let whole = json!({
        "kind": "ClusterRole",
        "rules": null,
        "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"in": "whole"}}]},
    });
    let aggregated = [
        merged(role.clone(), wildcard),
        merged(role, whole),
        merged(
            binding,
            json!({"kind": "ClusterRoleBinding", "roleRef": {"kind": "ClusterRole"}}),
        ),
    ];
    assert!(passes(&aggregated, "--as dev --as-group ops"));
    assert!(!passes(&aggregated, "--as dev"));
}

#[test]
fn check_applies_the_api_servers_defaults() {
    let denials = |spec, pod_spec| {
        rules(
            &check(&[enabled(&["*"]), psp("a", spec)], &[pod(pod_spec)], "")[0],
            "deny",
        )
        .join(" ")
    };
    let listening = json!({
        "hostNetwork": true,
        "containers": [container("app", json!({"ports": [{"containerPort": 80}]}))],
    });
    assert_eq!(
        denials(json!({"hostNetwork": true}), listening),
        "psp/host-ports"
    );
    assert_eq!(
        denials(json!({"volumes": ["emptyDir"]}), json!({})),
        "psp/volume-types"
    );
    assert_eq!(
        denials(
            json!({"volumes": ["emptyDir"]}),
            json!({"automountServiceAccountToken": false})
        ),
        ""
    );
    assert_eq!(denials(json!({"volumes": ["secret"]}), json!({})), "");
    let slashed =
        json!({"securityContext": {"sysctls": [{"name": "kernel/shm_rmid_forced", "value": "1"}]}});
    assert_eq!(
        denials(json!({"forbiddenSysctls": ["kernel.*"]}), slashed),
        "psp/sysctls"
    );
}

#[test]
fn a_workload_only_warns_and_an_exception_lets_a_pod_past_one_field() {
    let configuration = [
        enabled(&["*"]),
        psp("a", json!({"allowPrivilegeEscalation": false})),
    ];
    let result = &check(
        &configuration,
        &[workload("Deployment", "web", privileged())],
        "",
    )[0];
    assert_eq!(rules(result, "deny"), NONE);
    assert_eq!(
        rules(result, "warn"),
        ["psp/privilege-escalation", "psp/privileged"]
    );

    let half = exception("agent", json!({"rules": ["psp/privileged"]}));
    assert_eq!(
        rules(
            &check(
                &[&configuration[..], &[half]].concat(),
                &[pod(privileged())],
                ""
            )[0],
            "deny"
        ),
        ["psp/privilege-escalation"]
    );
    let excused = exception(
        "agent",
        json!({"rules": ["psp/privileged", "psp/privilege-escalation"]}),
    );
    let stored = admitted(
        &[&configuration[..], &[excused]].concat(),
        pod(privileged()),
        "",
    )
    .unwrap();
    assert_eq!(
        stored["spec"]["containers"][0]["securityContext"],
        json!({"privileged": true})
    );
}

#[test]
fn migrate_enables_the_granted_namespaces_and_keeps_the_verdicts() {
    let folder = Folder::new();
    let strict = json!({
        "runAsUser": {"rule": "MustRunAsNonRoot"},
        "allowPrivilegeEscalation": false,
        "volumes": ["secret"],
        "readOnlyRootFilesystem": true,
    });
    let policies = [
        legacy(psp("agent", json!({"privileged": true}))),
        legacy(psp("strict", strict)),
    ];
    let rbac = grant("agent", account("default"))
        .map(|object| merged(object, json!({"metadata": {"namespace": "ops"}})));
    folder.write("old.yaml", stream(&[policies, rbac].concat()));
    let migrated = folder.plimsoll("migrate old.yaml", "").ok();
    assert_has(
        &migrated,
        &[
            "level: privileged.",
            "level: restricted.",
            "lose the defaults for: runAsNonRoot, readOnlyRootFilesystem",
            "values: [ops]",
        ],
    );
    assert!(!migrated.contains("resourceVersion"));

    folder.write("new.yaml", migrated);
    let status = |namespace| {
        folder
            .plimsoll(
                &format!("check --policy new.yaml --policy old.yaml -n {namespace} -"),
                &pod(privileged()).to_string(),
            )
            .status
    };
    assert_eq!(status("ops"), 0);
    assert_eq!(status("shop"), 1);
}
