//! `migrate --from gatekeeper`.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, stream};

fn template(kind: &str, target: Value) -> Value {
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

fn few_replicas() -> Value {
    let source = json!({
        "variables": [{"name": "count", "expression": "variables.anyObject.spec.replicas"}],
        "validations": [{
            "expression": "variables.count <= variables.params.most",
            "messageExpression": "'more than ' + string(variables.params.most)",
        }],
    });
    let form = json!({"engine": "K8sNativeValidation", "source": source});
    template("FewReplicas", json!({"code": [form]}))
}

fn constraint(kind: &str, spec: Value) -> Value {
    let kinds = json!([{"apiGroups": ["apps"], "kinds": ["Deployment"]}]);
    json!({
        "apiVersion": "constraints.gatekeeper.sh/v1beta1",
        "kind": kind,
        "metadata": {"name": "few"},
        "spec": merged(json!({"match": {"kinds": kinds}, "parameters": {}}), spec),
    })
}

fn migrate(objects: &[Value]) -> Ran {
    Folder::new().plimsoll("migrate --from gatekeeper -", &stream(objects))
}

/// What the Rule makes of a Deployment of three in `team-a`.
fn finding(spec: Value) -> Value {
    let folder = Folder::new();
    let migrated = migrate(&[constraint("FewReplicas", spec), few_replicas()]);
    folder.write("rules.yaml", migrated.ok());
    let objects = [
        labelled(deployment("web", 3), json!({"tier": "front"})),
        namespace("team-a", json!({"stage": "live"})),
    ];
    let check = "check --policy rules.yaml --select custom --namespace team-a --output json -";
    folder.plimsoll(check, &stream(&objects)).json()["results"][0]["findings"][0].clone()
}

#[test]
fn parameters_their_defaults_and_the_action_are_kept() {
    assert_eq!(finding(json!({}))["rule"], "custom/few");
    assert_eq!(finding(json!({}))["message"], "more than 2");
    assert_eq!(finding(json!({"parameters": {"most": 3}})), Value::Null);
    for (theirs, ours) in [("deny", "deny"), ("warn", "warn"), ("dryrun", "audit")] {
        assert_eq!(
            finding(json!({"enforcementAction": theirs}))["action"],
            ours
        );
    }
}

#[test]
fn the_match_is_kept() {
    let crossed = json!({"apiGroups": ["", "apps", "extensions"], "kinds": ["Pod", "Deployment"]});
    let cases = json!([
        [{"namespaces": ["team-*"]}, true],
        [{"namespaces": ["team"]}, false],
        [{"excludedNamespaces": ["*-a"]}, false],
        [{"excludedNamespaces": ["*-b"]}, true],
        [{"name": "w*"}, true],
        [{"name": "api"}, false],
        [{"scope": "Cluster"}, false],
        [{"labelSelector": {"matchLabels": {"tier": "front"}}}, true],
        [{"labelSelector": {"matchLabels": {"tier": "back"}}}, false],
        [{"namespaceSelector": {"matchLabels": {"stage": "live"}}}, true],
        [{"namespaceSelector": {"matchLabels": {"stage": "test"}}}, false],
        [{"kinds": [{"apiGroups": ["apps"], "kinds": ["StatefulSet"]}]}, false],
        [{"kinds": [crossed]}, true],
    ]);
    for case in cases.as_array().unwrap() {
        let is_denied = finding(json!({"match": case[0]})).is_object();
        assert_eq!(is_denied, case[1], "{case}");
    }
}

#[test]
fn rego_is_not_converted_and_what_does_its_job_is_named() {
    for (kind, advice) in [
        (
            "K8sAllowedRepos",
            "image/allowed does that job, with images.allowed",
        ),
        ("OurOwn", "write it as a Rule"),
    ] {
        let ran = migrate(&[
            template(kind, json!({"rego": "package own"})),
            constraint(kind, json!({})),
            few_replicas(),
            constraint("FewReplicas", json!({})),
        ]);

        assert_has(&ran.stdout, &["# From FewReplicas"]);
        ran.failed(1, &[kind, "is not converted", "only Rego", advice]);
    }
}

#[test]
fn a_constraint_without_its_template_is_named() {
    migrate(&[constraint("FewReplicas", json!({}))]).failed(1, &["not among the input"]);
}

#[test]
fn a_templates_operations_are_kept() {
    let only = |operations: Value| {
        let mut template = few_replicas();
        template["spec"]["targets"][0]["operations"] = operations;
        migrate(&[template, constraint("FewReplicas", json!({}))])
    };

    assert_has(&only(json!(["CREATE"])).ok(), &["operations: [CREATE]"]);
    only(json!(["DELETE"])).failed(1, &["not converted: its template is only for DELETE"]);
    only(json!(["UPDATE", "DELETE"])).failed(1, &["not converted exactly"]);
}
