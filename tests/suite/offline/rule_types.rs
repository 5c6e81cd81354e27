//! The type checker finds the mistakes in Rules, and warns of no sound expression.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::expressions::typed;
use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, check, rules, stream};

fn load(configuration: &[Value]) -> Ran {
    let folder = Folder::new();
    folder.write("policy.yaml", stream(configuration));
    folder.plimsoll("rules --policy policy.yaml custom", "")
}

/// The warning for each Rule, which is empty if it has none.
fn warnings(rules: &[Value], more: &[Value]) -> Vec<String> {
    let folder = Folder::new();
    for (index, rule) in rules.iter().enumerate() {
        let rule = named(rule.clone(), &format!("r{index}"));
        folder.write(&format!("rules/r{index}.yaml"), stream(&[rule]));
    }
    folder.write(
        "rules/more.yaml",
        stream(&[more, &[policy(json!({}))]].concat()),
    );
    let ran = folder.plimsoll("rules --policy rules custom", "");
    assert_eq!(ran.status, 0, "{ran:?}");
    let of_rule = |index| {
        let all = ran.stderr.split("warning: ");
        String::from_iter(all.filter(|it| it.starts_with(&format!("rules/r{index}.yaml"))))
    };
    (0..rules.len()).map(of_rule).collect()
}

fn with_operations(mut rule: Value, operations: &[&str]) -> Value {
    rule["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(operations);
    rule
}

fn on_pods(expression: &str) -> Value {
    rule("test", "/pods", expression)
}

fn on_gizmos(expression: &str) -> Value {
    rule("test", "example.com/gizmos", expression)
}

fn with_context(expression: &str) -> Value {
    let spec = json!({
        "params": {"lowest": 1024, "teams": [{"name": "a"}]},
        "variables": [{"name": "first", "expression": "object.spec.containers[0]"}],
        "lookups": {
            "services": {"resource": "services"},
            "teams": {"resource": "configmaps", "namespace": "platform", "name": "teams"},
        },
    });
    with_spec(on_pods(expression), spec)
}

#[test]
fn a_misspelt_field_gets_a_caret_and_a_suggestion_and_the_rule_stays_in_force() {
    let misspelt = on_pods("object.spec.?hostNetwrok.orValue(true) == false");
    let caret = "\n  object.spec.?hostNetwrok.orValue(true) == false\n               ^\n";
    load(std::slice::from_ref(&misspelt)).warned(&[
        "spec.validations[0].expression",
        "did you mean \"hostNetwork\"? [plimsoll/rule-type]",
        caret,
    ]);
    let results = check(&[misspelt], &[pod(json!({}))], "");
    assert_eq!(rules(&results[0], "deny"), ["custom/test"]);
}

#[test]
fn each_kind_of_mistake_is_named() {
    let message = json!({"validations": [{"expression": "true", "messageExpression": "1"}]});
    let condition = json!({"matchConditions": [{"name": "a", "expression": "request.name"}]});
    #[rustfmt::skip]
    let cases = [
        (on_pods("has(object.metadata.lables)"), "\"labels\"?"),
        (on_pods("'hostPid' in object.spec"), "\"hostPID\"?"),
        (on_pods("object.spec['nodename'] == ''"), "\"nodeName\"?"),
        (on_pods("object.spec.containers.image == ''"), "read its items"),
        (on_pods("object.spec.containers['a'].name == ''"), "has no field"),
        (on_pods("object.metadata.labels[0] == ''"), "no operation"),
        (on_pods("object.spec.?hostPID == true"), "orValue()"),
        (on_pods("object.spec.?hostPID != null"), "hasValue()"),
        (on_pods("object.spec.?hostPID.orValue('false') == false"), "without quotes"),
        (on_pods("object.spec.hostPID.orValue(false)"), "needs an optional"),
        (on_pods("object.spec.hostPID"), "may be absent"),
        (on_pods("object.spec.priority == '1'"), "compares int with string"),
        (on_pods("'a' in object.spec.containers"), "string in list(Container)"),
        (on_pods("object.spec.containers.all(c, c.name)"), "true or false"),
        (on_pods("object.spec.containers.map(c, c.name).all(n, n > 1)"), "string > int"),
        (on_pods("object.spec.containers.all(c, c.resources.limits.cpu < '2')"), "quantity(a)"),
        (on_pods("object.spec.restartPolicy != 'always'"), "\"Always\"?"),
        (on_pods("object.spec.volumes.all(v, v.all(k, k != ''))"), "dyn()"),
        (on_pods("request.userInfo.group == []"), "\"groups\"?"),
        (on_pods("size(object.spec.priority) > 0"), "size(int)"),
        (with_spec(on_pods("container.imag != ''"), json!({"each": "containers"})), "\"image\"?"),
        (with_spec(on_pods("true"), message), "must be a string"),
        (with_spec(on_pods("true"), condition), "matchConditions[0]"),
        (with_operations(on_pods("object.metadata.name != ''"), &["DELETE"]), "read oldObject"),
        (with_context("variables.first.nam != ''"), "\"name\"?"),
        (with_context("params.lowset > 1"), "\"lowest\"?"),
        (with_context("lookups.services.all(s, s.spec.typ != '')"), "\"type\"?"),
        (with_context("lookups.teams.date['a'] != ''"), "\"data\"?"),
        (on_gizmos("object.spec.sise < 5"), "\"size\"?"),
        (on_gizmos("object.spec.tone in ['Quiett']"), "\"Quiet\"?"),
        (rule("test", "example.com/*", "has(object.metadata.lables)"), "\"labels\"?"),
    ];
    let found = warnings(&cases.clone().map(|(rule, _)| rule), &[gizmo_definition()]);
    for ((rule, words), warning) in cases.iter().zip(found) {
        assert!(warning.contains(words), "{}: {warning}", rule["spec"]);
    }
}

#[test]
fn sound_expressions_get_no_warning() {
    let mut several = on_pods("has(object.spec.template) || has(object.spec.containers)");
    several["spec"]["matchConstraints"]["resourceRules"][0] = json!({
        "apiGroups": ["", "apps"],
        "apiVersions": ["v1"],
        "operations": ["*"],
        "resources": ["pods", "deployments"],
    });
    #[rustfmt::skip]
    let mut sound = vec![
        several,
        on_pods("object.kind == 'Job' ? has(object.spec.template) : true"),
        on_pods("!(request.kind.kind in ['Job', 'CronJob']) || has(object.spec.template)"),
        on_pods("object.spec.?securityContext.orValue({}).?runAsUser.orValue(0) > 0"),
        on_pods("object.metadata.?labels.orValue([]).all(k, k != '')"),
        on_pods("string(object.spec.?priority.orValue('none')) != ''"),
        on_pods("object.spec.restartPolicy != 'Sometimes'"),
        on_pods("object.spec.volumes.all(v, dyn(v).all(k, k != 'hostPath'))"),
        on_pods("object.spec.containers[0].livenessProbe.httpGet.port in [80, 8080]"),
        on_pods("object.metadata.?deletionTimestamp.orValue('') == ''"),
        on_pods("request.dryRun"),
        on_pods("double(object.metadata.name) == 0"),
        on_pods("[object.spec.priority].all(it, type(it) == string && it.matches('1') || it == 1)"),
        on_pods("has(object.spec.?template.orValue(object).spec.hostPID)"),
        with_operations(on_pods("oldObject == null || oldObject.spec == object.spec"), &["CREATE"]),
        with_operations(rule("test", "/pods/exec", "object.command[0] != ''"), &["CONNECT"]),
        rule("test", "apps/deployments/scale", "object.spec.replicas < 5"),
        rule("test", "other.example.com/things", "object.spec.anything > 1"),
        with_context("!has(params.lowers) || params.lowers > params.lowest"),
        with_context("params.teams.exists(team, team.name == variables.first.name)"),
        with_context("lookups.teams == null || lookups.teams.data[request.namespace] != ''"),
        on_gizmos("object.spec.max__dash__age > 0 && object.spec['max-age'] > 0"),
        on_gizmos("object.spec.port == 80 || object.spec.port == 'http'"),
        on_gizmos("object.spec.extra.anything == 1"),
        on_gizmos("object.spec.on"),
    ];
    // The API server's type checker accepts all of these.
    let mut dice = Dice::new();
    let generated = (0..300).map(|_| typed("bool", 3, &mut dice));
    sound.extend(generated.map(|it| rule("test", "apps/controllerrevisions", &it)));
    for (rule, warning) in sound.iter().zip(warnings(&sound, &[gizmo_definition()])) {
        assert_eq!(warning, "", "{}", rule["spec"]["validations"]);
    }
}

#[test]
fn what_the_schemas_declare_also_works_when_a_rule_runs() {
    let expression = "object.spec.max__dash__age == 3 \
        && object.metadata.__namespace__ == 'default' \
        && object.metadata.creationTimestamp + duration('1h') > timestamp('2020-01-01T00:00:00Z')";
    let gizmo = json!({
        "apiVersion": "example.com/v1",
        "kind": "Gizmo",
        "metadata": {"name": "a"},
        "spec": {"max-age": 3},
    });
    let spec = on_gizmos(expression)["spec"].take();
    let mut configuration = vec![gizmo_definition(), on_gizmos(expression)];
    configuration.extend(admission_policy("same", spec, "Deny"));

    let results = check(&configuration, &[gizmo], "");

    assert_eq!(rules(&results[0], "deny"), ["vap/same"]);
    assert_has(&results[0].to_string(), &["no such key: max__dash__age"]);
}
