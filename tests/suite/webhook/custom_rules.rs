//! What a Rule makes of updates and connections.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::*;

fn with_validation(resource: &str, validation: Value) -> Value {
    let spec = json!({"validations": [validation]});
    with_spec(rule("test", resource, "true"), spec)
}

fn settings(data: Value) -> Value {
    config_map("settings", data)
}

/// It passes, and takes about half of the work that one expression may.
/// It costs about a million units, half of what one expression may, and little real time.
fn costly_rule(name: &str) -> Value {
    let expression = "params.list.all(a, params.list.all(b, params.text.startsWith(params.text)))";
    let params = json!({"list": Vec::from_iter(0..32), "text": "a".repeat(16_000)});
    with_spec(rule(name, "/pods", expression), json!({"params": params}))
}

fn on_creation(mut rule: Value) -> Value {
    rule["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["CREATE"]);
    rule
}

#[test]
fn an_update_is_denied_only_if_it_adds_a_violation() {
    let validation = json!({"expression": "object.data.level == 'info'", "field": "data.level"});
    let server = Server::offline(&[with_validation("/configmaps", validation)]);
    let [sound, wrong, worse] = ["info", "debug", "trace"].map(|it| settings(json!({"level": it})));

    server.assert_denies(&create(&wrong), &["custom/test", "data.level"]);
    server.assert_denies(&update(&sound, &wrong), &["custom/test"]);
    server.assert_denies(&update(&wrong, &worse), &["custom/test"]);
    assert!(server.allows(&update(&wrong, &labelled(wrong.clone(), json!({"a": "b"})))));
    assert!(server.allows(&update(&wrong, &sound)));
    let denials = r#"findings_total{action="deny",rule="custom/test"}"#;
    assert_eq!(server.metric(denials), Some(3.0));
}

#[test]
fn managed_fields_are_there_however_an_expression_comes_to_them() {
    let managers = json!({"metadata": {"managedFields": [{"manager": "helm"}]}});
    let review = create(&merged(pod(json!({})), managers));
    for expression in [
        "object.metadata.managedFields[0].manager == 'helm'",
        "object.metadata.exists(key, key == 'managedFields' && object.metadata[key] != null)",
        "[object].all(it, size(it.metadata.managedFields) == 1)",
        "object.spec.containers[0].name == 'app'",
    ] {
        let server = Server::offline(&[rule("test", "/pods", expression)]);
        assert!(server.allows(&review), "{expression}");
    }
}

#[test]
fn an_expression_that_reads_the_old_object_judges_every_update() {
    let expression = "oldObject == null || int(object.data.serial) > int(oldObject.data.serial)";
    let server = Server::offline(&[rule("test", "/configmaps", expression)]);
    let old = settings(json!({"serial": "1"}));

    assert!(server.allows(&update(&old, &settings(json!({"serial": "2"})))));
    let unbumped = settings(json!({"serial": "1", "more": "a"}));
    server.assert_denies(&update(&old, &unbumped), &["custom/test"]);
}

#[test]
fn while_a_validation_fails_nothing_that_it_reads_may_change() {
    let server = Server::offline(&[
        rule("few", "apps/deployments", "object.spec.replicas <= 5"),
        rule("failing", "/configmaps", "int(object.data.level) > 0"),
    ]);
    let replicas = |old, new| update(&deployment("web", old), &deployment("web", new));
    server.assert_denies(&replicas(6, 500), &["custom/few"]);
    server.assert_denies(&replicas(500, 6), &["custom/few"]);
    assert!(server.allows(&replicas(500, 5)));

    let old = settings(json!({"level": "high"}));
    let changed = |data| update(&old, &merged(old.clone(), json!({"data": data})));
    server.assert_denies(&changed(json!({"level": "higher"})), &["custom/failing"]);
    assert!(server.allows(&changed(json!({"other": "a"}))));
}

#[test]
fn rules_share_a_budget_and_audited_ones_cannot_spend_that_of_the_enforced() {
    let in_action = |action: &str, number| {
        let name = format!("{}-{number}", action.to_lowercase());
        with_spec(costly_rule(&name), json!({"action": action}))
    };
    let review = create(&pod(json!({})));

    let audited = (0..20).map(|number| in_action("Audit", number));
    let server = Server::offline(&Vec::from_iter(audited.chain([in_action("Enforce", 0)])));
    let response = server.ask("validate", &review);
    assert_eq!(response["allowed"], true, "{response}");
    assert!(
        response["auditAnnotations"]
            .to_string()
            .contains("custom/audit-19"),
        "{response}"
    );

    let server = Server::offline(&Vec::from_iter((0..20).map(|it| in_action("Enforce", it))));
    server.assert_denies(&review, &["the other Rules cheaper"]);
}

#[test]
fn a_request_that_cannot_be_checked_in_time_is_denied() {
    let server = Server::offline(&[costly_rule("costly")]);
    let review = create(&pod(json!({})));

    // On a busy machine, the check can end before the server looks at the time.
    let mut responses = (0..20).map(|_| server.ask("validate?timeout=0s", &review));
    let response = responses.find(|it| it["allowed"] == false).unwrap();

    assert!(response.to_string().contains("in time"), "{response}");
    assert!(server.allows(&review));
}

#[test]
fn a_hundred_rules_with_unicode_patterns_stay_small() {
    let with_pattern = |number| {
        let pattern = format!(r"^[\p{{L}}\p{{N}}-]{{1,16}}({number})?$");
        let expression = format!("object.data.name.matches(r'{pattern}')");
        rule(&format!("name-{number}"), "/configmaps", &expression)
    };
    let idle = Server::offline(&[with_pattern(0)]).memory("VmRSS");
    let server = Server::offline(&Vec::from_iter((0..100).map(with_pattern)));

    assert!(server.allows(&create(&settings(json!({"name": "web"})))));
    let growth = server.memory("VmRSS") - idle;
    assert!(growth < 15.0, "{growth} MiB");
}

#[test]
fn removing_a_finalizer_always_works_and_carries_no_other_change_past_a_rule() {
    let server = Server::offline(&[
        rule("frozen", "/configmaps", "object == oldObject"),
        rule("failing", "/configmaps", "object.data.absent == 'a'"),
        rule("held", "/configmaps", "has(object.metadata.finalizers)"),
    ]);
    let with_metadata = |object: &Value, more| merged(object.clone(), json!({"metadata": more}));
    let held = with_metadata(
        &settings(json!({"a": "1"})),
        json!({"finalizers": ["a.b/c"]}),
    );
    let ending = with_metadata(&held, json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}));
    let released = json!({"finalizers": null, "resourceVersion": "2"});
    let marked = json!({"finalizers": null, "labels": {"done": "yes"}});

    assert!(server.allows(&update(&held, &with_metadata(&held, released))));
    assert!(server.allows(&update(
        &ending,
        &with_metadata(&ending, json!({"finalizers": []}))
    )));
    let smuggled = update(&ending, &with_metadata(&ending, marked));
    server.assert_denies(&smuggled, &["1 problem", "custom/frozen"]);
    let edited = labelled(ending.clone(), json!({"a": "b"}));
    server.assert_denies(&update(&ending, &edited), &["custom/frozen"]);
    assert!(server.allows(&with(create(&held), json!({"operation": "DELETE"}))));
}

#[test]
fn a_workload_that_broke_it_before_can_be_scaled_and_updated() {
    let for_containers = with_spec(
        rule("test", "/pods", "!has(container.workingDir)"),
        json!({"each": "containers"}),
    );
    let server = Server::offline(&[on_creation(for_containers)]);
    let running = |containers| workload("Deployment", "web", json!({"containers": containers}));
    let moved = |name, image| container(name, json!({"workingDir": "/", "image": image}));
    let old = running(json!([moved("app", "app:1")]));

    assert!(server.allows(&update(
        &old,
        &with_spec(old.clone(), json!({"replicas": 5}))
    )));
    assert!(server.allows(&update(&old, &running(json!([moved("app", "app:2")])))));
    let grown = running(json!([moved("app", "app:1"), moved("more", "app:1")]));
    server.assert_denies(&update(&old, &grown), &["container \"more\""]);
}

#[test]
fn a_violation_that_only_an_update_can_have_is_always_new() {
    let is_open = "!object.metadata.?labels.?sealed.hasValue()";
    let only_updates = json!([{"name": "update", "expression": "request.operation == 'UPDATE'"}]);
    let in_validation = format!("request.operation != 'UPDATE' || {is_open}");
    let sealed = |value| {
        labelled(
            config_map("a", json!({"a": value})),
            json!({"sealed": "yes"}),
        )
    };
    let change = update(&sealed("1"), &sealed("2"));
    for rule in [
        rule("test", "/configmaps", &in_validation),
        with_spec(
            rule("test", "/configmaps", is_open),
            json!({"matchConditions": only_updates}),
        ),
    ] {
        let server = Server::offline(&[rule]);
        assert!(server.allows(&create(&sealed("1"))));
        server.assert_denies(&change, &["custom/test"]);
    }
    let of_both = format!("request.operation == 'DELETE' || {is_open}");
    assert!(Server::offline(&[rule("test", "/configmaps", &of_both)]).allows(&change));
}

#[test]
fn a_rule_for_new_pods_also_judges_a_debug_container_and_a_new_image() {
    let trusted = "container.image.startsWith('example.com/')";
    let for_containers = with_spec(
        rule("test", "/pods", trusted),
        json!({"each": "containers"}),
    );
    let server = Server::offline(&[on_creation(for_containers)]);
    let running = |image| pod(json!({"containers": [{"name": "app", "image": image}]}));
    let old = running("stray:1");

    assert!(server.allows(&debug(&old, container("shell", json!({})))));
    let shell = container("shell", json!({"image": "busybox"}));
    server.assert_denies(
        &debug(&old, shell),
        &["1 problem", "ephemeral container \"shell\""],
    );
    server.assert_denies(&update(&old, &running("stray:2")), &["custom/test"]);
    assert!(server.allows(&update(&old, &running("example.com/app:1"))));
    assert!(server.allows(&update(&old, &labelled(old.clone(), json!({"a": "b"})))));
}

#[test]
fn a_connection_is_checked_by_its_options_and_its_user() {
    let mut rule = rule("test", "/pods/exec", "object.command == ['date']");
    rule["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["CONNECT"]);
    let on_call = exception(
        "on-call",
        json!({"rules": ["custom/test"], "users": ["on-call"]}),
    );
    let server = Server::offline(&[rule, on_call]);
    let exec = |command| {
        let options = json!({"apiVersion": "v1", "kind": "PodExecOptions", "command": [command]});
        let resource = json!({"group": "", "version": "v1", "resource": "pods"});
        let call = json!({
            "operation": "CONNECT",
            "name": "web",
            "resource": resource,
            "subResource": "exec",
        });
        with(create(&options), call)
    };

    assert!(server.allows(&exec("date")));
    server.assert_denies(&exec("sh"), &["This exec to Pod \"web\"", "custom/test"]);
    assert!(server.allows(&by("on-call", exec("sh"))));
    assert!(server.allows(&create(&pod(json!({})))));
}

#[test]
fn of_the_control_planes_writes_only_objects_made_from_templates_are_checked() {
    let server = Server::offline(&[
        rule("no-settings", "/configmaps", "false"),
        rule("no-pods", "/pods", "false"),
        rule("no-claims", "/persistentvolumeclaims", "false"),
    ]);
    let controller = "system:kube-controller-manager";
    let new_settings = create(&settings(json!({})));
    let new_pod = create(&pod(json!({})));

    server.assert_denies(&new_settings, &["custom/no-settings"]);
    assert!(server.allows(&by(controller, new_settings)));
    server.assert_denies(&by(controller, new_pod), &["custom/no-pods"]);
    let data = claim("data", json!({}));
    server.assert_denies(&by(controller, create(&data)), &["custom/no-claims"]);
    let bound = with_spec(data.clone(), json!({"volumeName": "a"}));
    assert!(server.allows(&by(controller, update(&data, &bound))));
}

#[test]
fn admission_policies_are_left_to_kubernetes() {
    let validations = json!([{"expression": "false"}]);
    let spec = json!({"matchConstraints": matching("/pods"), "validations": validations});
    let server = Server::offline(&admission_policy("test", spec, "Deny"));

    assert!(server.allows(&create(&pod(json!({})))));
}

#[test]
fn the_deepest_expression_does_not_overflow_a_workers_stack() {
    let deepest = format!("{}false{}", "[1].all(x, ".repeat(45), ")".repeat(45));
    let rule = rule("test", "/pods", &deepest);
    let server = Server::offline(std::slice::from_ref(&rule));

    server.assert_denies(&create(&pod(json!({}))), &["failed expression"]);
    assert!(server.allows(&create(&rule)));
    let too_deep = with_validation("/pods", json!({"expression": "(".repeat(20_000)}));
    server.assert_denies(&create(&too_deep), &["nests more than 100 deep"]);
}

#[test]
fn counters_start_at_zero_and_go_with_their_rule() {
    let server = Server::offline(&[rule("test", "/pods", "true")]);
    let of_rule = r#"findings_total{action="deny",rule="custom/test"}"#;
    for series in [
        of_rule,
        r#"findings_total{action="deny",rule="pss/privileged"}"#,
        r#"findings_total{action="patch",rule="dns/ndots"}"#,
        r#"requests_total{decision="denied",kind="Pod",operation="CREATE",route="validate"}"#,
    ] {
        assert_eq!(server.metric(series), Some(0.0), "{series}");
    }

    server.reconfigure(&[policy(json!({}))]);

    assert_eq!(server.metric(of_rule), None);
}
