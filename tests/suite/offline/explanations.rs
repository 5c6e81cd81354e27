//! `--explain`.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, stream};

fn explain(configuration: &[Value], object: Value, flags: &str) -> Ran {
    let folder = Folder::new();
    folder.write("policy.yaml", stream(configuration));
    folder.plimsoll(
        &format!("check --policy policy.yaml {flags} -"),
        &stream(&[object]),
    )
}

#[test]
fn it_says_why_a_rule_did_not_match() {
    let never = || rule("a", "/pods", "false");
    let changed = |spec: Value| vec![with_spec(never(), spec)];
    let in_rule = |fields: Value| {
        let own = merged(matching("/pods")["resourceRules"][0].clone(), fields);
        changed(json!({"matchConstraints": {"resourceRules": [own]}}))
    };
    let selecting = |field: &str| {
        changed(json!({"matchConstraints": {field: {"matchLabels": {"stage": "prod"}}}}))
    };
    let excluding = json!({"excludeResourceRules": matching("/pods")["resourceRules"]});
    let condition = json!([{"name": "a", "expression": "has(object.spec.hostname)"}]);
    let (bare, web) = (pod(json!({})), deployment("web", 1));
    let in_system = merged(
        bare.clone(),
        json!({"metadata": {"namespace": "kube-system"}}),
    );
    #[rustfmt::skip]
    let cases = [
        (vec![never()], service("a", json!({})), "does not list services"),
        (in_rule(json!({"operations": ["UPDATE"]})), bare.clone(), "lists UPDATE for pods"),
        (in_rule(json!({"apiVersions": ["v2"]})), bare.clone(), "the version v1"),
        (in_rule(json!({"resourceNames": ["b"]})), bare.clone(), "other names"),
        (changed(json!({"matchConstraints": excluding})), bare.clone(), "excludeResourceRules"),
        (selecting("namespaceSelector"), bare.clone(), "kubernetes.io/metadata.name=default"),
        (selecting("objectSelector"), bare.clone(), "objectSelector does not match"),
        (changed(json!({"matchConditions": condition})), bare.clone(), "[0] is false"),
        (changed(json!({"workloads": false})), web, "workloads: false"),
        (vec![never(), policy(json!({"rules": {"custom": "Skip"}}))], bare, "action is Skip"),
        (vec![never()], in_system, "kube-system is excluded"),
    ];
    for (configuration, object, words) in cases {
        let ran = explain(&configuration, object, "--explain custom/a");
        assert_has(&ran.ok(), &["result: not matched", words]);
    }
}

#[test]
fn it_gives_each_value_and_leaves_the_report_and_the_exit_status_alone() {
    let spec = json!({
        "each": "containers",
        "variables": [{"name": "parts", "expression": "[container.name, container.?workingDir]"}],
        "validations": [
            {"expression": "true", "messageExpression": "container.workingDir"},
            {"expression": "container.args == []"},
        ],
    });
    let configuration = [with_spec(rule("a", "/pods", "true"), spec)];

    let ran = explain(
        &configuration,
        deployment("web", 1),
        "--explain custom/a -o json",
    );
    assert_eq!(ran.status, 1);
    assert_has(
        &ran.stderr,
        &[
            "Deployment default/web",
            "as the Pod",
            "variables.parts is [\"app\", optional.none()]",
            "validations[0] is true",
            "validations[0].messageExpression fails",
            "validations[1] fails: no such key: args",
            "result: deny",
        ],
    );
    assert_eq!(
        ran.stdout,
        explain(&configuration, deployment("web", 1), "-o json").stdout
    );
}

#[test]
fn it_explains_admission_policies_and_exceptions_and_refuses_an_unknown_id() {
    let own = rule("a", "/pods", "1 > 2");
    let mut configuration = admission_policy("b", own["spec"].clone(), "Warn").to_vec();
    configuration.extend([own, exception("old", json!({"rules": ["custom"]}))]);
    let of = |id: &str| explain(&configuration, pod(json!({})), &format!("--explain {id}"));

    assert_has(
        &of("vap/b").ok(),
        &["validations[0] is false", "result: warn"],
    );
    assert_has(&of("custom/a").ok(), &["Exception \"old\" excuses it"]);
    assert_has(&of("pss/privileged").ok(), &["result: no finding"]);
    of("custom/aa").failed(2, &["did you mean \"custom/a\"?"]);
}
