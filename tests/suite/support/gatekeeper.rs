//! Gatekeeper's own kinds.

use serde_json::{Value, json};

use super::objects::merged;
use super::{Folder, Ran, stream};

/// A ConstraintTemplate whose parameter `most` has the default 2.
pub fn template(kind: &str, target: Value) -> Value {
    let most = json!({"type": "integer", "default": 2});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"most": most}}});
    json!({
        "apiVersion": "templates.gatekeeper.sh/v1",
        "kind": "ConstraintTemplate",
        "metadata": {"name": kind.to_lowercase()},
        "spec": {
            "crd": {"spec": {"names": {"kind": kind}, "validation": schema}},
            "targets": [target],
        },
    })
}

/// A constraint called `few`, which matches Deployments unless `spec` says otherwise.
pub fn constraint(kind: &str, spec: Value) -> Value {
    let kinds = json!([{"apiGroups": ["apps"], "kinds": ["Deployment"]}]);
    json!({
        "apiVersion": "constraints.gatekeeper.sh/v1beta1",
        "kind": kind,
        "metadata": {"name": "few"},
        "spec": merged(json!({"match": {"kinds": kinds}, "parameters": {}}), spec),
    })
}

/// A template and a constraint that keep two Ingresses from having one host.
pub fn unique_hosts() -> [Value; 2] {
    let rego = r#"package hosts
        import data.lib.identity
        violation[{"msg": sprintf("%v is taken by %v/%v", [host, namespace, name])}] {
            host := input.review.object.spec.rules[_].host
            other := data.inventory.namespace[namespace][_].Ingress[name]
            other.spec.rules[_].host == host
            not identity.is_reviewed(namespace, name)
        }"#;
    let library = "package lib.identity
        is_reviewed(namespace, name) { [namespace, name] == [input.review.namespace,
            input.review.name] }";
    let kinds = json!([{"apiGroups": ["networking.k8s.io"], "kinds": ["Ingress"]}]);
    [
        template("UniqueHost", json!({"rego": rego, "libs": [library]})),
        constraint("UniqueHost", json!({"match": {"kinds": kinds}})),
    ]
}

/// A mutator of pods, unless `spec` says otherwise.
pub fn mutator(kind: &str, name: &str, spec: Value) -> Value {
    let pods = json!({"applyTo": [{"groups": [""], "versions": ["v1"], "kinds": ["Pod"]}]});
    let of_metadata = json!({"match": {"kinds": [{"apiGroups": [""], "kinds": ["Pod"]}]}});
    json!({
        "apiVersion": "mutations.gatekeeper.sh/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": merged(if kind == "AssignMetadata" { of_metadata } else { pods }, spec),
    })
}

pub fn migrate(objects: &[Value]) -> Ran {
    Folder::new().plimsoll("migrate --from gatekeeper -", &stream(objects))
}

/// The objects that `migrate` prints.
pub fn printed(ran: &Ran) -> Vec<Value> {
    serde_saphyr::from_multiple(&ran.stdout).unwrap()
}

/// The same, if it converts everything exactly.
#[track_caller]
pub fn converted(objects: &[Value]) -> Vec<Value> {
    let ran = migrate(objects);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    printed(&ran)
}
