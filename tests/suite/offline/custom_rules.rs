//! Rules, in the commands that read files.

use serde_json::{Value, json};

use super::kyverno::cluster_policy;
use crate::support::objects::*;
use crate::support::{Folder, NONE, assert_has, check, rules, stream};

const ID: &str = "custom/test";

fn for_pods(expression: &str) -> Value {
    rule("test", "/pods", expression)
}

fn for_containers(expression: &str) -> Value {
    with_spec(for_pods(expression), json!({"each": "containers"}))
}

fn findings(configuration: &[Value], objects: &[Value]) -> Vec<Value> {
    let results = check(configuration, objects, "--select custom");
    let each = results.iter().map(|it| it["findings"].as_array().unwrap());
    each.flatten().cloned().collect()
}

#[track_caller]
fn assert_holds(rule: Value, object: Value) {
    let expression = rule["spec"]["validations"][0]["expression"]
        .as_str()
        .unwrap();
    let opposite = json!({"validations": [{"expression": format!("!({expression})")}]});
    let opposite = named(with_spec(rule.clone(), opposite), "opposite");

    let results = check(&[rule, opposite], &[object], "--select custom");

    assert_eq!(
        rules(&results[0], "deny"),
        ["custom/opposite"],
        "{results:?}"
    );
}

#[test]
fn each_container_of_any_sort_is_checked_and_named() {
    let validation = json!({
        "expression": "!has(container.workingDir)",
        "message": "sets its folder",
        "field": "workingDir",
        "fix": "leave it to the image",
    });
    let rule = with_spec(for_containers("true"), json!({"validations": [validation]}));
    let moved = |name| container(name, json!({"workingDir": "/"}));
    let spec = json!({
        "initContainers": [moved("setup")],
        "containers": [container("tame", json!({})), moved("app")],
    });

    let found = findings(&[rule], &[workload("CronJob", "web", spec)]);

    let template = "spec.jobTemplate.spec.template.spec";
    assert_eq!(found.len(), 2);
    assert_eq!(
        found[1]["message"],
        "init container \"setup\" sets its folder"
    );
    assert_eq!(
        found[0]["field"],
        format!("{template}.containers[1].workingDir")
    );
    assert_eq!(found[0]["fix"], "leave it to the image");
}

#[test]
fn a_workload_is_checked_as_the_pod_that_it_would_make() {
    let limited = with_resources(json!({"limits": {"cpu": 0.5}}));
    let expression = "object.kind == 'Pod' && object.metadata.labels.app == 'web' \
                      && object.metadata.ownerReferences[0].kind == 'ReplicaSet' \
                      && object.spec.containers[0].resources.requests.cpu == '500m'";
    assert_holds(for_pods(expression), workload("Deployment", "web", limited));
}

#[test]
fn a_rule_can_leave_workloads_alone_or_take_them_as_they_are() {
    let objects = [deployment("web", 1), workload("Job", "job", json!({}))];
    assert_eq!(findings(&[for_pods("false")], &objects).len(), 2);

    let for_pods_alone = with_spec(for_pods("false"), json!({"workloads": false}));
    assert_eq!(findings(&[for_pods_alone], &objects).len(), 0);

    let mut for_both = for_pods("object.kind != 'Deployment'");
    let matched = &mut for_both["spec"]["matchConstraints"]["resourceRules"][0];
    matched["apiGroups"] = json!(["", "apps"]);
    matched["resources"] = json!(["pods", "deployments"]);
    assert_eq!(findings(&[for_both], &objects).len(), 1);
}

#[test]
fn an_expression_sees_the_params_the_request_and_the_namespace() {
    let expression = "params.most == 3 && request.operation == 'CREATE' && oldObject == null \
                      && request.resource.resource == 'services' \
                      && namespaceObject.metadata.name == 'default'";
    let rule = with_spec(
        rule("test", "/services", expression),
        json!({"params": {"most": 3}}),
    );
    assert_holds(rule, service("web", json!({})));
}

#[test]
fn a_custom_resource_gets_the_plural_and_the_defaults_of_its_definition() {
    let size = json!({"type": "integer", "default": 2});
    let spec = json!({"type": "object", "properties": {"size": size}});
    let definition = definition_of("Mouse", "mice", spec);
    let mouse = json!({"apiVersion": "example.com/v1", "kind": "Mouse", "spec": {}});
    let rule = rule("test", "example.com/mice", "object.spec.size != 2");

    let found = findings(&[rule], &[definition, named(mouse, "one")]);

    assert_eq!(
        found[0]["message"],
        "failed expression: object.spec.size != 2"
    );
}

#[test]
fn policies_and_exceptions_treat_it_like_any_other_rule() {
    let action = |rule: Value, more: &[Value]| {
        let found = findings(&[&[rule], more].concat(), &[pod(json!({}))]);
        found
            .first()
            .map_or(json!("none"), |it| it["action"].clone())
    };
    let never = || for_containers("false");
    let warning = || with_spec(never(), json!({"action": "Warn"}));
    let with_action = |action| policy(json!({"rules": {ID: action}}));
    let excusing = |images| exception("old", json!({"rules": [ID], "images": [images]}));

    assert_eq!(action(never(), &[]), "deny");
    assert_eq!(action(warning(), &[]), "warn");
    assert_eq!(action(warning(), &[with_action("Enforce")]), "deny");
    assert_eq!(action(never(), &[with_action("Skip")]), "none");
    assert_eq!(
        action(never(), &[policy(json!({"rules": {"custom": "Warn"}}))]),
        "warn"
    );
    assert_eq!(
        action(never(), &[policy(json!({"mode": "Audit"}))]),
        "audit"
    );
    assert_eq!(action(never(), &[excusing("example.com/app:*")]), "none");
    assert_eq!(action(never(), &[excusing("example.com/other:*")]), "deny");

    let in_kube_system = json!({"metadata": {"namespace": "kube-system"}});
    let results = check(&[never()], &[merged(pod(json!({})), in_kube_system)], "");
    assert_eq!(rules(&results[0], "deny"), NONE);
}

#[test]
fn an_error_is_a_finding_that_names_its_cause() {
    let found = findings(&[for_pods("object.spec.hostPid")], &[pod(json!({}))]);

    assert_eq!(found[0]["action"], "deny");
    assert_has(
        found[0]["message"].as_str().unwrap(),
        &["no such key: hostPid"],
    );
}

#[test]
fn a_mistake_is_refused_with_a_caret_under_its_place() {
    // The caret belongs under the first character after the bar.
    for (marked, cause) in [
        ("size(object.spec) > |> 1", "syntax error"),
        ("'é' == |objet.kind", "did you mean \"object\"?"),
        ("true || |sise(object)", "did you mean \"size\"?"),
        ("has(|container.name)", "container"),
        ("|authorizer.path('/').check('get').allowed()", "authorizer"),
        (
            "object.metadata.labels.example.com/|team == 'a'",
            "map['key']",
        ),
        ("object.kind.matches(|'(')", "regular expression"),
    ] {
        let (before, after) = marked.rsplit_once('|').unwrap();
        let expression = format!("{before}{after}");
        let folder = Folder::new();
        folder.write("rule.yaml", stream(&[for_pods(&expression)]));

        let ran = folder.plimsoll("rules --policy rule.yaml", "");

        let lines: Vec<_> = ran.stderr.lines().collect();
        let shown = lines.iter().rposition(|it| it.ends_with(&expression));
        let shown = shown.unwrap_or_else(|| panic!("{}", ran.stderr));
        let column = lines[shown].chars().count() - after.chars().count();
        assert_eq!(lines[shown + 1].find('^'), Some(column), "{}", ran.stderr);
        ran.failed(2, &["rule.yaml:2", "spec.validations[0].expression", cause]);
    }
}

#[test]
fn what_a_rule_would_never_judge_is_said() {
    let with_only = |list: &str, item: &str| {
        let mut rule = for_pods("true");
        rule["spec"]["matchConstraints"]["resourceRules"][0][list] = json!([item]);
        rule
    };
    let mut deleting = rule("test", "plimsoll.dev/rules", "true");
    deleting["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["DELETE"]);
    let connecting = with_only("operations", "CONNECT");
    let outdated = with_only("apiVersions", "v1beta1");
    for (rule, words) in [
        (deleting, "can always be deleted"),
        (connecting, "only pods/exec"),
        (outdated, "no version"),
        (
            with_spec(
                rule("test", "/services", "true"),
                json!({"each": "containers"}),
            ),
            "no containers",
        ),
        (
            rule("test", "/deployments", "true"),
            "without its group, \"apps\"",
        ),
        (rule("test", "/pod", "true"), "did you mean \"pods\"?"),
        (
            rule("test", "/pods/exec", "true"),
            "without the operation CONNECT",
        ),
    ] {
        let folder = Folder::new();
        folder.write("rule.yaml", stream(&[rule]));
        folder
            .plimsoll("rules --policy rule.yaml", "")
            .warned(&[words]);
    }
}

#[test]
fn every_report_has_it_and_suggest_excuses_it() {
    let folder = Folder::new();
    let validation = json!({"expression": "false", "messageExpression": "'<b>\\u001b[1m'"});
    let spec = json!({"description": "No pods at all.", "validations": [validation]});
    folder.write("rule.yaml", stream(&[with_spec(for_pods("true"), spec)]));
    folder.write("pod.yaml", stream(&[pod(json!({}))]));
    let run = |arguments: &str| folder.plimsoll(&format!("{arguments} --policy rule.yaml"), "");

    assert_has(&run("rules").ok(), &[ID, "No pods at all."]);
    assert_has(&run("policy").ok(), &[ID, "# Rule test"]);
    for format in ["text", "json", "sarif", "junit", "html"] {
        let report = run(&format!("check pod.yaml --output {format}")).stdout;
        assert_has(&report, &[ID]);
        assert!(!report.contains('\u{1b}'), "{format}");
        assert!(!report.contains("<b>") || !["junit", "html"].contains(&format));
    }
    folder.write("suggested.yaml", run("suggest pod.yaml").ok());
    run("check pod.yaml --select custom --policy suggested.yaml").ok();
}

#[test]
fn a_workloads_pod_is_asked_for_by_the_workloads_author() {
    let only_devs = for_pods("'devs' in request.userInfo.groups");
    let denials = |flags| {
        let results = check(
            std::slice::from_ref(&only_devs),
            &[deployment("web", 1)],
            flags,
        );
        rules(&results[0], "deny").len()
    };

    assert_eq!(denials("--as someone --as-group devs"), 0);
    assert_eq!(denials("--as someone"), 1);
}

#[test]
fn only_a_rule_that_names_them_judges_plimsolls_own_objects() {
    let excusing = [exception("way-out", json!({"rules": ["custom"]}))];

    assert_eq!(findings(&[rule("all", "*/*", "false")], &excusing).len(), 0);
    let by_name = rule("own", "plimsoll.dev/exceptions", "has(object.spec.expires)");
    assert_eq!(findings(&[by_name], &excusing).len(), 1);
}

#[test]
fn another_products_policy_under_policy_points_to_migrate() {
    let folder = Folder::new();
    folder.write("theirs.yaml", stream(&[cluster_policy("old", json!({}))]));

    let ran = folder.plimsoll("rules --policy theirs.yaml", "");

    ran.warned(&["theirs.yaml:2", "migrate --from kyverno"]);
    let ran = folder.plimsoll("migrate theirs.yaml", "");
    assert_has(&ran.stderr, &["migrate --from kyverno"]);
}

#[test]
fn includes_searches_a_list_and_compares_anything_else() {
    let holds = "[1, 2].includes(2) && ![1, 2].includes(3) && 'a'.includes('a') && \
                 !'ab'.includes('a')";
    let pods = [pod(json!({}))];

    assert!(findings(&[for_pods(holds)], &pods).is_empty());
    assert_eq!(
        findings(&[for_pods(&format!("!({holds})"))], &pods).len(),
        1
    );
}
