//! Rules that look up other objects among the files, and Rules that ignore their errors.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, assert_has, check, rules, stream};

fn within(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

/// A Rule that denies each Service, with the value of an expression as the message.
fn showing(lookup: Value, expression: &str) -> Value {
    let message = format!("'%s'.format([{expression}])");
    let validations = json!([{"expression": "false", "messageExpression": message}]);
    let spec = json!({"lookups": {"found": lookup}, "validations": validations});
    with_spec(rule("show", "/services", "false"), spec)
}

#[test]
fn a_lookup_gives_the_objects_that_it_names_and_never_the_object_itself() {
    let web = within("shop", service("web", json!({})));
    let context = [
        within("shop", service("db", json!({}))),
        within("blog", service("web", json!({}))),
        within("platform", config_map("teams", json!({"shop": "a"}))),
        within("platform", config_map("other", json!({}))),
        class("fast", true),
    ];
    let names =
        "lookups.found.map(it, it.metadata.?namespace.orValue('') + '/' + it.metadata.name)";
    let everywhere = json!({"resource": "services", "allNamespaces": true});
    let classes = json!({"apiGroup": "storage.k8s.io", "resource": "storageclasses"});
    let teams = json!({"resource": "configmaps", "namespace": "platform", "name": "teams"});
    #[rustfmt::skip]
    let cases = [
        (json!({"resource": "services"}), names, r#"["shop/db"]"#),
        (everywhere, names, r#"["blog/web", "shop/db"]"#),
        (json!({"resource": "services", "namespace": "blog"}), names, r#"["blog/web"]"#),
        (json!({"resource": "services", "name": "db"}), "lookups.found.spec.type", "ClusterIP"),
        (json!({"resource": "configmaps", "name": "teams"}), "lookups.found", "null"),
        (teams, "lookups.found.data[request.namespace]", "a"),
        (classes, names, r#"["/fast"]"#),
    ];
    for (lookup, expression, wanted) in cases {
        let rule = [showing(lookup, expression)];
        let as_inputs = check(
            &rule,
            &[std::slice::from_ref(&web), &context].concat(),
            "--select custom",
        );
        let as_policy = check(
            &[&rule[..], &context].concat(),
            std::slice::from_ref(&web),
            "--select custom",
        );
        for results in [as_inputs, as_policy] {
            assert_eq!(results[0]["findings"][0]["message"], wanted, "{}", rule[0]);
        }
    }
}

#[test]
fn a_notice_says_that_the_inputs_hold_nothing_to_look_up() {
    let folder = Folder::new();
    let rule = showing(json!({"resource": "configmaps"}), "lookups.found");
    folder.write("rule.yaml", stream(&[rule]));
    let web = service("web", json!({}));
    let run = |objects: &[Value]| folder.plimsoll("check --policy rule.yaml -", &stream(objects));

    let alone = run(std::slice::from_ref(&web));
    assert_has(
        &alone.stderr,
        &["custom/show", "looks up configmaps", "hold none"],
    );
    assert_eq!(run(&[web, config_map("a", json!({}))]).stderr, "");
}

#[test]
fn a_lookup_that_cannot_work_is_refused() {
    #[rustfmt::skip]
    let cases = [
        (json!({"resource": "configmap"}), "lookups.found", "did you mean \"configmaps\"?"),
        (json!({"resource": "ConfigMap"}), "lookups.found", "lower-case plural"),
        (json!({"resource": "ingresses"}), "lookups.found", "\"networking.k8s.io\""),
        (json!({"resource": "pods", "apiGroup": "apps/v1"}), "lookups.found", "without a version"),
        (json!({"resource": "pods", "namespace": "../a"}), "lookups.found", "found.namespace"),
        (json!({"resource": "pods", "name": "a,b=c"}), "lookups.found", "found.name"),
        (json!({"resource": "pods", "name": "a", "allNamespaces": true}), "1", "together"),
        (json!({"resource": "pods"}), "lookups.fuond", "did you mean \"found\"?"),
    ];
    for (lookup, expression, words) in cases {
        let input = stream(&[showing(lookup, expression)]);
        (Folder::new().plimsoll("rules --policy -", &input)).failed(2, &[words]);
    }
}

#[test]
fn failure_policy_ignore_skips_only_the_expression_that_fails() {
    let failing = json!({"expression": "object.metadata.labels.team != ''"});
    let denies = |spec: Value| {
        let results = check(
            &[with_spec(rule("a", "/pods", "false"), spec)],
            &[pod(json!({}))],
            "",
        );
        rules(&results[0], "deny").len()
    };
    let validations = json!([failing, {"expression": "false"}]);
    let conditions = json!([merged(failing, json!({"name": "a"}))]);

    assert_eq!(denies(json!({"validations": validations})), 2);
    assert_eq!(
        denies(json!({"validations": validations, "failurePolicy": "Ignore"})),
        1
    );
    assert_eq!(
        denies(json!({"matchConditions": conditions, "failurePolicy": "Fail"})),
        1
    );
    assert_eq!(
        denies(json!({"matchConditions": conditions, "failurePolicy": "Ignore"})),
        0
    );
}
