//! What converted Kyverno policies do on updates, with other objects and with hostile input, and
//! what becomes of their exceptions and tests.

use serde_json::{Value, json};

use super::kyverno::{cluster_policy, migrate, needing_team};
use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, stream};

fn annotated(object: Value, annotations: &[(&str, &str)]) -> Value {
    let all = Value::from_iter(
        annotations
            .iter()
            .map(|(key, it)| (format!("plimsoll.dev/{key}"), *it)),
    );
    merged(object, json!({"metadata": {"annotations": all}}))
}

fn expecting(result: &str, object: Value, more: &[(&str, &str)]) -> Value {
    annotated(object, &[&[("expect-results", result)], more].concat())
}

fn under(policies: &[Value], command: &str, objects: &[Value]) -> Ran {
    let folder = Folder::new();
    folder.write("rules.yaml", migrate(policies).ok());
    folder.plimsoll(
        &format!("{command} --policy rules.yaml -"),
        &stream(objects),
    )
}

#[track_caller]
fn assert_results(policies: &[Value], objects: &[Value]) {
    let ran = under(policies, "test", objects);
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
}

fn denying(key: &str, operator: &str, value: Value) -> Value {
    let condition = json!({"key": key, "operator": operator, "value": value});
    json!({"validate": {"deny": {"conditions": {"all": [condition]}}}})
}

fn in_shop(object: Value, labels: Value) -> Value {
    merged(
        object,
        json!({"metadata": {"namespace": "shop", "labels": labels}}),
    )
}

fn of_kyverno(kind: &str, version: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": "own"}, "spec": spec})
}

fn pod_with_note(note: &str) -> Value {
    merged(
        pod(json!({})),
        json!({"metadata": {"annotations": {"note": note}}}),
    )
}

#[test]
fn an_update_passes_only_if_the_old_object_was_matched_and_failed_too() {
    let resources = json!({"kinds": ["Deployment"], "selector": {"matchLabels": {"small": "yes"}}});
    let rule = denying(
        "{{ request.object.spec.replicas }}",
        "GreaterThan",
        json!(3),
    );
    let policy = cluster_policy(
        "few",
        merged(rule, json!({"match": {"any": [{"resources": resources}]}})),
    );
    let large = || in_shop(deployment("web", 5), json!({"small": "yes"}));
    let unlabelled = in_shop(deployment("web", 5), json!({"a": "b"}));
    assert_results(
        &[policy],
        &[
            expecting("custom/few=fail", large(), &[]),
            expecting("custom/few=fail", large(), &[("operation", "DELETE")]),
            expecting(
                "custom/few=pass",
                large(),
                &[("old-object", "spec: {replicas: 4}")],
            ),
            expecting(
                "custom/few=fail",
                large(),
                &[("old-object", "spec: {replicas: 3}")],
            ),
            expecting(
                "custom/few=fail",
                large(),
                &[("old-object", "metadata: {labels: null}")],
            ),
            expecting(
                "custom/few=fail",
                unlabelled,
                &[(
                    "old-object",
                    "{metadata: {labels: {small: 'yes'}}, spec: {replicas: 3}}",
                )],
            ),
        ],
    );
}

#[test]
fn config_maps_api_calls_and_roles_become_lookups() {
    let context = json!([
        {"name": "limits", "configMap": {"name": "limits", "namespace": "platform"}},
        {"name": "count", "apiCall": {"urlPath": "/api/v1/namespaces/{{ request.namespace \
            }}/services", "jmesPath": "items | length(@)"}},
        {"name": "most", "variable": {"jmesPath": "limits.data.\"{{ request.namespace \
            }}\"", "default": "0"}},
    ]);
    let rule = merged(
        denying("{{ count }}", "GreaterThan", json!("{{ most }}")),
        json!({"context": context, "exclude": {"any": [{"clusterRoles": ["admin"]}]}}),
    );
    let limits = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "limits", "namespace": "platform"},
        "data": {"shop": "1"},
    });
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "admins"},
        "roleRef": {"kind": "ClusterRole", "name": "admin"},
        "subjects": [{"kind": "Group", "name": "admins"}],
    });
    let placed =
        |object, namespace: &str| merged(object, json!({"metadata": {"namespace": namespace}}));
    assert_results(
        &[cluster_policy("few", rule)],
        &[
            limits,
            binding,
            placed(service("web", json!({})), "shop"),
            placed(service("web", json!({})), "other"),
            expecting("custom/few=pass", placed(pod(json!({})), "shop"), &[]),
            expecting("custom/few=fail", placed(pod(json!({})), "other"), &[]),
            expecting(
                "custom/few=pass",
                placed(pod(json!({})), "other"),
                &[("as", "root"), ("as-group", "admins")],
            ),
        ],
    );
}

#[test]
fn exceptions_overrides_and_pod_security_become_plimsolls_own_objects() {
    let overridden = json!({
        "validate": {"failureActionOverrides": [{"action": "Audit", "namespaces": ["lab"]}]},
    });
    let exclude =
        json!([{"controlName": "Privileged Containers", "images": ["example.com/tool:*"]}]);
    let level = cluster_policy(
        "level",
        json!({"validate": {"podSecurity": {"level": "baseline", "exclude": exclude}}}),
    );
    let exception = of_kyverno(
        "PolicyException",
        "kyverno.io/v2",
        json!({
            "exceptions": [{"policyName": "team", "ruleNames": ["only", "autogen-only"]}],
            "match": {"any": [{"resources": {"kinds": ["Deployment"], "namespaces": ["shop"],
                "names": ["old*"]}}]},
        }),
    );
    let privileged = |image: &str| {
        let app = json!({"name": "app", "image": image, "securityContext": {"privileged": true}});
        in_shop(pod(json!({"containers": [app]})), json!({"team": "a"}))
    };
    let in_lab = merged(
        deployment("new", 1),
        json!({"metadata": {"namespace": "lab"}}),
    );
    assert_results(
        &[needing_team(overridden), level, exception],
        &[
            annotated(
                in_shop(deployment("new", 1), json!({})),
                &[("expect", "custom/team")],
            ),
            annotated(
                in_shop(deployment("older", 1), json!({})),
                &[("expect-excused", "custom/team")],
            ),
            expecting("custom/team=fail", in_lab, &[("expect", "")]),
            annotated(
                privileged("example.com/app:1"),
                &[("expect", "pss/privileged")],
            ),
            privileged("example.com/tool:1"),
        ],
    );
}

#[test]
fn only_names_are_rewritten_in_cel_and_kyvernos_functions_work() {
    let expressions = [
        "object.spec.containers.all(object, parseImageReference(object.image).registry() == \
            'index.docker.io')",
        "image('nginx@sha256:ab').identifier() == 'sha256:ab' && !isImage('A B') && \
            image('a').repository() == 'library/a'",
        "parseServiceAccount('system:serviceaccount:a:b').Name == 'b' && \
            md5('').startsWith('d41d8')",
        "json.unmarshal('{\"a\": 1}').a == 1.0 && yaml.parse('a: [b]').a == ['b'] && \
            string(base64.decode('YQ==')) == 'a'",
        "math.greatest([1, 3, 2]) == 3 && math.round(1.26, 1) == 1.3",
        "resource.Get('v1', 'namespaces', '', object.metadata.namespace).metadata.labels.team == \
            object.metadata.labels.app",
    ];
    let mut spec = rule("own", "/pods", "true")["spec"].take();
    spec["matchConstraints"]["resourceRules"][0]["apiVersions"] = json!(["v1"]);
    spec["validations"] = expressions
        .iter()
        .map(|it| json!({"expression": it, "message": "see object.spec"}))
        .collect();
    let policy = of_kyverno("ValidatingPolicy", "policies.kyverno.io/v1", spec);
    let exception = of_kyverno(
        "PolicyException",
        "policies.kyverno.io/v1",
        json!({
            "policyRefs": [{"kind": "ValidatingPolicy", "name": "own"}],
            "matchConditions": [{"name": "old", "expression": "object.metadata.name == 'old'"}],
        }),
    );
    let workload = |name| {
        let spec = json!({
            "spec": {"template": {"spec": {"containers": [{"name": "app", "image": "nginx:1"}]}}},
        });
        merged(in_shop(deployment(name, 1), json!({})), spec)
    };
    let both = [policy, exception];
    assert_has(&migrate(&both).ok(), &["message: \"see object.spec\""]);
    assert_results(
        &both,
        &[
            namespace("shop", json!({"team": "web"})),
            expecting("custom/own=pass", workload("web"), &[]),
            expecting("custom/own=fail", workload("other"), &[]),
            expecting("custom/own=pass", workload("old"), &[]),
        ],
    );
}

#[test]
fn a_second_key_is_no_way_past_a_wildcard() {
    let pattern = json!({"metadata": {"=(labels)": {"=(example.com/*)": "good"}}});
    let policy = cluster_policy("keys", json!({"validate": {"pattern": pattern}}));
    let labelled = |a: &str, b: &str| {
        in_shop(
            pod(json!({})),
            json!({"example.com/a": a, "example.com/b": b}),
        )
    };
    assert_results(
        &[policy],
        &[
            expecting("custom/keys=pass", labelled("good", "good"), &[]),
            expecting("custom/keys=fail", labelled("good", "bad"), &[]),
            expecting("custom/keys=fail", labelled("bad", "good"), &[]),
        ],
    );
}

#[test]
fn hostile_values_stay_within_the_budget_and_cannot_quote_the_context() {
    let key = "is {{ request.object.metadata.annotations.note }}";
    let hidden = json!([{"name": "hidden", "variable": {"value": "hunter2"}}]);
    let rule = merged(
        denying(key, "NotEquals", json!("")),
        json!({"context": hidden, "validate": {"message": key}}),
    );
    let doubled = |step: &str, times| format!("{{{{ 'ab'{} }}}}", step.repeat(times));
    let cases = [
        ("{{ hidden }}".to_owned(), "is {{ hidden }}"),
        (key.to_owned(), "more work or memory"),
        (doubled(" | join('', [@, @])", 60), "more work or memory"),
        (doubled(" | [@, @]", 60), "more work or memory"),
        (doubled(" | [@]", 600), "more work or memory"),
        (
            doubled(" | replace_all(@, '', @)", 9),
            "more work or memory",
        ),
        (
            format!("{{{{ {}a }}}}", "(".repeat(4000)),
            "is not JMESPath",
        ),
        (format!("{{{{ {}a }}}}", "!".repeat(4000)), "is {{ !!!"),
        (
            format!("{{{{ {}a }}}}", "a.".repeat(2000)),
            "no such key: a",
        ),
        (
            format!("{{{{ {}a }}}}", "a.".repeat(20_000)),
            "longer than 4096 bytes",
        ),
        ("{{".repeat(100_000), "more work or memory"),
    ];
    let pods = cases.each_ref().map(|(note, _)| pod_with_note(note));
    let report = under(
        &[cluster_policy("note", rule)],
        "check --select custom --output json",
        &pods,
    )
    .json();
    for (index, (_, wanted)) in cases.iter().enumerate() {
        assert_has(
            report["results"][index]["findings"][0]["message"]
                .as_str()
                .unwrap(),
            &[wanted],
        );
    }
}

#[test]
fn a_test_becomes_objects_that_prove_the_conversion() {
    let folder = Folder::new();
    let label = json!({
        "name": "label",
        "match": {"resources": {"kinds": ["Service"]}},
        "mutate": {"patchStrategicMerge": {"metadata": {"labels": {"+(tier)": "web"}}}},
    });
    let labelling = of_kyverno("ClusterPolicy", "kyverno.io/v1", json!({"rules": [label]}));
    let audited = needing_team(json!({"validate": {"failureAction": "Audit"}}));
    folder.write("old/policies.yaml", stream(&[audited, labelling]));
    let good = in_shop(named(pod(json!({})), "good"), json!({"team": "a"}));
    let objects = [good, deployment("bad", 1), service("web", json!({}))];
    folder.write("old/.kyverno-test/objects.yaml", stream(&objects));
    let patched = merged(
        objects[2].clone(),
        json!({"metadata": {"labels": {"tier": "web"}}}),
    );
    folder.write("old/.kyverno-test/patched.yaml", stream(&[patched]));
    let test = json!({
        "apiVersion": "cli.kyverno.io/v1alpha1",
        "kind": "Test",
        "metadata": {"name": "both"},
        "resources": ["objects.yaml"],
        "results": [
            {"policy": "team", "rule": "only", "kind": "Pod", "resources": ["shop/good"],
                "result": "pass"},
            {"policy": "team", "rule": "autogen-only", "resources": ["bad"], "result": "fail"},
            {"policy": "own", "rule": "label", "resources": ["web"], "result": "pass",
                "patchedResources": "patched.yaml"},
            {"policy": "gone", "rule": "only", "resources": ["bad"], "result": "fail"},
        ],
    });
    folder.write("old/.kyverno-test/kyverno-test.yaml", test.to_string());

    let ran = folder.plimsoll("migrate --from kyverno --tests tests.yaml old", "");
    assert_has(
        &ran.stderr,
        &["tests.yaml expects 3 results", "\"gone\" is not converted"],
    );
    let rules = ran.ok();
    folder.write("rules.yaml", &rules);
    let test = || folder.plimsoll("test --policy rules.yaml tests.yaml", "");
    assert_has(&test().ok(), &["3 objects: 3 passed"]);

    folder.write(
        "rules.yaml",
        rules.replace("!= ''", "== ''").replace("web", "db"),
    );
    assert_has(
        &test().stdout,
        &["should pass it", "should fail it", "tier should be \"web\""],
    );
}

#[test]
fn a_rule_for_applications_is_checked_without_what_they_deploy() {
    let matched =
        json!({"match": {"any": [{"resources": {"kinds": ["argoproj.io/v1alpha1/Application"]}}]}});
    let rule = denying(
        "{{ request.object.spec.project }}",
        "Equals",
        json!("default"),
    );
    let policies = [cluster_policy("project", merged(rule, matched))];
    let source = json!({"repoURL": "https://example.com/apps.git", "path": "web"});
    let spec =
        json!({"project": "default", "source": source, "destination": {"namespace": "shop"}});
    let objects = [of_kyverno("Application", "argoproj.io/v1alpha1", spec)];

    assert_eq!(
        under(&policies, "check --select custom", &objects).status,
        1
    );
    under(&policies, "check", &objects).failed(2, &["is remote"]);
}

#[test]
fn an_exception_excuses_only_the_kinds_of_the_rules_that_it_names() {
    let excepting = |rule: &str, resources: Value| {
        let spec = json!({
            "exceptions": [{"policyName": "team", "ruleNames": [rule]}],
            "match": {"any": [{"resources": resources}]},
        });
        [
            needing_team(json!({})),
            of_kyverno("PolicyException", "kyverno.io/v2", spec),
        ]
    };
    assert_results(
        &excepting("autogen-only", json!({"namespaces": ["shop"]})),
        &[
            expecting(
                "custom/team=pass",
                in_shop(deployment("web", 1), json!({})),
                &[],
            ),
            expecting("custom/team=fail", in_shop(pod(json!({})), json!({})), &[]),
        ],
    );
    migrate(&excepting("autogen-only", json!({"kinds": ["Pod"]}))).failed(1, &["excuses nothing"]);
    let selected = json!({"selector": {"matchLabels": {"a": "b"}}});
    migrate(&excepting("*", selected)).failed(1, &["labels of the pod template"]);
}

#[test]
fn a_container_that_a_merge_moves_gets_no_defaults_in_its_file() {
    let containers = json!([{"(image)": "*:latest", "workingDir": "/new"}]);
    let patch = json!({"patchStrategicMerge": {"spec": {"containers": containers}}});
    let rule = json!({"name": "move", "match": {"resources": {"kinds": ["Pod"]}}, "mutate": patch});
    let policies = [of_kyverno(
        "ClusterPolicy",
        "kyverno.io/v1",
        json!({"rules": [rule]}),
    )];
    let [a, b] = [("a", "a:1"), ("b", "b:latest")]
        .map(|(name, image)| json!({"name": name, "image": image}));
    let pods = [pod(json!({"containers": [a, b]}))];

    let fixed = under(&policies, "check --select custom --fix", &pods).ok();

    let fixed: Value = serde_saphyr::from_str(&fixed).unwrap();
    assert_eq!(
        fixed["spec"]["containers"],
        json!([merged(b, json!({"workingDir": "/new"})), a])
    );
    let report = under(&policies, "check --select custom", &pods).ok();
    assert_has(&report, &["container \"b\": the mutation sets workingDir"]);
}

#[test]
fn an_export_with_empty_parts_converts_and_null_removes_a_label() {
    let rule = json!({
        "name": "untag",
        "match": {"any": [{"resources": {"kinds": ["Pod"]}}], "resources": {}},
        "exclude": {"resources": {}},
        "generate": {"clone": {}, "cloneList": {}},
        "validate": {},
        "mutate": {"patchStrategicMerge": {"metadata": {"labels": {"debug": null}}}},
    });
    let policy = of_kyverno("ClusterPolicy", "kyverno.io/v1", json!({"rules": [rule]}));
    let tagged = in_shop(pod(json!({})), json!({"debug": "on", "team": "a"}));
    let patched = (
        "expect-patched",
        "metadata: {labels: {debug: null, team: a}}",
    );
    assert_results(&[policy], &[annotated(tagged, &[patched])]);
}

#[test]
fn hostile_yaml_is_refused() {
    let rule = denying(
        "{{ parse_yaml(request.object.metadata.annotations.note) }}",
        "Equals",
        json!(1),
    );
    let doubling = (0..40).map(|it| format!("k{}: &k{} [*k{it}, *k{it}]\n", it + 1, it + 1));
    let notes = [
        "[".repeat(100_000),
        "- ".repeat(50_000),
        format!("k0: &k0 a\n{}", String::from_iter(doubling)),
    ];
    let pods = notes.map(|it| pod_with_note(&it));
    let said = under(
        &[cluster_policy("note", rule)],
        "check --select custom --output json",
        &pods,
    )
    .stdout;
    assert_eq!(said.matches("is not YAML").count(), 3, "{said}");
}
