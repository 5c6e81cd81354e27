//! Mutations in `check`, `check --fix` and `test`.

use indoc::indoc;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::fix::styled;
use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, check, command, rules, run, seeded, stream};

const PREPEND: &str = "Object{spec: Object.spec{containers: [{'name': 'proxy', \
    'image': 'proxy:1'}, \
    {'name': object.spec.containers.filter(c, c.name != 'proxy')[0].name}]}}";

fn with_rules(configuration: &[Value], arguments: &str, input: &str) -> Ran {
    let folder = Folder::new();
    folder.write("rules.yaml", stream(configuration));
    folder.plimsoll(&format!("{arguments} --policy rules.yaml"), input)
}

fn setting(name: &str, resource: &str, fields: &str) -> Value {
    mutating(
        name,
        resource,
        &[&format!("Object{{spec: Object.spec{{{fields}}}}}")],
    )
}

#[test]
fn a_fix_adds_replaces_and_removes_in_a_template_and_keeps_the_comments() {
    let before = indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata:
              labels: {app: web, debug: 'on'}
            spec:
              nodeSelector:
                disk: ssd  # Fast.
              containers:
              # The shop.
              - name: app
                image: app:1  # Pinned.
                args:
                - --debug  # For now.
                - --serve
    "};
    let after = indoc! {r#"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata:
              labels: {app: web}
            spec:
              # Fast.
              containers:
              - name: proxy
                image: "proxy:1"
              # The shop.
              - name: app
                image: "app:2"  # Pinned.
                args:
                # For now.
                - --serve
    "#};
    let tidy = "has(object.spec.nodeSelector) ? [JSONPatch{op: 'remove', \
        path: '/spec/nodeSelector'}, \
        JSONPatch{op: 'remove', path: '/metadata/labels/debug'}, \
        JSONPatch{op: 'remove', path: '/spec/containers/1/args/0'}, \
        JSONPatch{op: 'replace', path: '/spec/containers/1/image', value: 'app:2'}] : []";
    let of_one_pod = "Object{metadata: Object.metadata{labels: {'hash': \
        object.metadata.labels['pod-template-hash']}}}";
    let configuration = [
        mutating("all", "/pods", &[PREPEND, tidy, of_one_pod]),
        with_spec(
            setting("only-pods", "/pods", "hostname: 'h'"),
            json!({"workloads": false}),
        ),
    ];
    assert_eq!(
        with_rules(&configuration, "check --fix --select custom -", before).stdout,
        after
    );
    assert_eq!(
        with_rules(&configuration, "check --fix --select custom -", after).stdout,
        after
    );
}

#[test]
fn a_fix_writes_a_mutation_once_and_only_if_it_is_selected() {
    let append = "[JSONPatch{op: 'add', path: '/spec/containers/0/args/-', value: '-v'}]";
    let app = pod(json!({"containers": [container("app", json!({"args": ["-a"]}))]})).to_string();
    let fixed = with_rules(
        &[mutating("verbose", "/pods", &[append])],
        "check --fix -",
        &app,
    )
    .json();
    assert_eq!(fixed["spec"]["containers"][0]["args"], json!(["-a", "-v"]));

    let configuration = [
        mutating("mesh", "/pods", &[PREPEND]),
        policy(json!({"podSecurity": {"harden": true}})),
    ];
    let only = "--select harden/privilege-escalation";
    let fixed = with_rules(&configuration, &format!("check --fix {only} -"), &app).json();
    let hardened = json!({"args": ["-a"], "securityContext": {"allowPrivilegeEscalation": false}});
    assert_eq!(
        fixed["spec"]["containers"],
        json!([container("app", hardened)])
    );
    let patch = check(&configuration, &[app.parse().unwrap()], only)[0]["patch"].to_string();
    assert!(
        patch.contains("/containers/0/") && !patch.contains("/containers/1"),
        "{patch}"
    );
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        (0..3).prop_map(Value::from),
        "a|b # c|- d".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 30, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("name|a|b|c", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Mostly the first value, with some parts removed, and some taken from the second.
fn blended(first: &Value, second: &Value, choices: &mut impl Iterator<Item = u8>) -> Value {
    let mut parts = |own: &Value| match choices.next().unwrap_or(0) % 6 {
        1 => vec![],
        2 => vec![second.clone(), own.clone()],
        3 if !own.is_array() && !own.is_object() => vec![second.clone()],
        _ => vec![blended(own, second, choices)],
    };
    match first {
        Value::Array(items) => items.iter().flat_map(parts).collect(),
        Value::Object(fields) => {
            let entries =
                |(key, own): (&String, _)| [key.clone(), "new".into()].into_iter().zip(parts(own));
            fields.iter().flat_map(entries).collect()
        }
        _ => first.clone(),
    }
}

#[test]
fn any_change_is_written_in_any_style_and_no_comment_is_lost() {
    let choices = || prop::collection::vec(any::<u8>(), 60);
    let case = (any_value(), any_value(), choices(), choices());
    let outcome = seeded(8).run(&prop::collection::vec(case, 60), |cases| {
        let (mut texts, mut wanted, mut params) = (Vec::new(), Vec::new(), json!({}));
        for (number, (first, second, blend, style)) in cases.into_iter().enumerate() {
            let name = format!("w{number}");
            let widget = |spec| {
                json!({
                    "apiVersion": "example.com/v1",
                    "kind": "Widget",
                    "metadata": {"name": name},
                    "spec": spec,
                })
            };
            let before = json!({"x": first, "z": [second, 1]});
            params[&name] = blended(&before, &second, &mut blend.into_iter());
            texts.push(format!(
                "---\n{}\n",
                styled(&widget(before), 0, &mut style.into_iter()).trim_start()
            ));
            wanted.push(widget(params[&name].clone()));
        }
        let replace = "[JSONPatch{op: 'replace', path: '/spec', \
            value: params[object.metadata.name]}]";
        let rule = with_spec(
            mutating("any", "example.com/widgets", &[replace]),
            json!({"params": params}),
        );
        let fixed = with_rules(&[rule], "check --fix -", &texts.concat());
        let skipped = fixed.stderr.lines().find(|it| it.starts_with("not fixed"));
        let unchanged = texts.iter().filter(|it| fixed.stdout.contains(*it));
        prop_assert!(
            skipped.is_none(),
            "{skipped:?}\n{}",
            String::from_iter(unchanged.cloned())
        );
        let comments = |text: &str| text.replace("b # c", "").matches('#').count();
        prop_assert_eq!(comments(&fixed.stdout), comments(&texts.concat()));
        let arguments = ["label", "--local", "--output=json", "a=b", "--filename=-"];
        let read = |text: &str| run(command("kubectl").args(arguments), text).ok();
        let (ours, wanted) = (read(&fixed.stdout), read(&stream(&wanted)));
        for ((ours, wanted), text) in ours.split("\n}").zip(wanted.split("\n}")).zip(&texts) {
            prop_assert!(ours == wanted, "{text}became {ours}, and not {wanted}");
        }
        prop_assert_eq!(ours.len(), wanted.len());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_test_fails_a_mutation_that_is_not_idempotent() {
    let app = pod(json!({"hostname": "h"})).to_string();
    for (expression, second) in [
        (
            "Object{spec: Object.spec{hostname: object.spec.hostname + 'x'}}",
            "to \"hxx\"",
        ),
        (
            "[JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': 'b'}}]",
            "adds {",
        ),
        (
            "[JSONPatch{op: 'remove', path: '/spec/hostname'}]",
            "/spec/hostname is absent",
        ),
    ] {
        for action in ["Enforce", "Warn"] {
            let rule = with_spec(
                mutating("a", "/pods", &[expression]),
                json!({"action": action}),
            );
            let ran = with_rules(&[rule], "test -", &app);
            assert_eq!(ran.status, 1, "{}", ran.stdout);
            assert_has(&ran.stdout, &["custom/a is not idempotent", second]);
        }
    }

    let respelt =
        "containers: [{'name': 'app', 'resources': {'limits': {'cpu': '0.5'}}}], hostIPC: false";
    let early = with_spec(
        mutating("a", "/pods", &["Object{tty: true}"]),
        json!({"each": "containers"}),
    );
    let configuration = [
        early,
        setting("b", "/pods", respelt),
        mutating("c", "/pods", &[PREPEND]),
    ];
    let said = with_rules(&configuration, "test -", &deployment("web", 1).to_string()).ok();
    assert_has(
        &said,
        &[
            "custom/a changes what a later Rule has set",
            "\"proxy\"",
            "1 passed",
        ],
    );
}

#[test]
fn an_explanation_shows_each_patch() {
    let app = pod(json!({})).to_string();
    let said = with_rules(
        &[setting("a", "/pods", "hostname: 'h'")],
        "check --explain custom/a -",
        &app,
    )
    .ok();
    assert_has(
        &said,
        &[
            r#"mutations[0] is {"spec": {"hostname": "h"}}"#,
            "result: patch: ",
        ],
    );
}

#[test]
fn a_mistake_in_a_patch_is_found_when_the_rule_is_loaded() {
    let warning = |expression: &str| {
        with_rules(&[mutating("a", "/pods", &[expression])], "rules custom", "").stderr
    };
    let operation = |fields: &str| format!("[JSONPatch{{{fields}}}]");
    for (expression, words) in [
        (
            "Object{spec: Object.spec{hostnme: 'h'}}",
            "did you mean \"hostname\"",
        ),
        (
            "Object{spec: {'securityContext': {'runAsUser': '1'}}}",
            "int is needed here",
        ),
        ("Object{spec: Object.spek{}}", "did you mean \"spec\""),
        (
            "Object{spec: Object.spec{restartPolicy: 'always'}}",
            "did you mean \"Always\"",
        ),
        (
            "Object{spec: Object.spec{containers: {'name': 'a'}}}",
            "list(Container) is needed",
        ),
        ("Objekt{}", "unknown type"),
        ("'text'", "Pod is needed here"),
        (
            &operation("op: 'ad', path: '/spec'"),
            "did you mean \"add\"",
        ),
        (
            &operation("op: 'remove', path: '/spec/containers/0/imag'"),
            "did you mean \"image\"",
        ),
        (
            &operation("op: 'add', path: '/metadata/labels/a/b', value: 'c'"),
            "as ~1",
        ),
        (
            &operation("op: 'add', path: '/spec/hostPID', value: 'true'"),
            "bool is needed",
        ),
        (
            &operation("op: 'add', pth: '/spec'"),
            "did you mean \"path\"",
        ),
        (
            "JSONPatch{op: 'remove', path: '/spec/hostname'}",
            "a JSONPatch is a list",
        ),
    ] {
        assert_has(&warning(expression), &["spec.mutations[0].", words]);
    }
    for sound in [
        PREPEND,
        "Object{spec: Object.spec{?hostname: object.metadata.?labels.?app, overhead: {'cpu': 1}}}",
        "Object{spec: Object.spec{containers: object.spec.containers.map(c, {'name': c.name, \
            'tty': true})}}",
        "Object{spec: Object.spec{volumes: [Object.spec.volumes{name: 'a', emptyDir: {}}]}}",
        &operation("op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: 'c'"),
        &operation(
            "op: 'copy', from: '/spec/containers/-1/env', path: '/spec/initContainers/0/env'",
        ),
    ] {
        assert_eq!(warning(sound), "", "{sound}");
    }
}

#[test]
fn two_rules_conflict_only_if_they_can_set_one_field_differently() {
    let warned = |rule: Value, others: &[Value]| {
        let result = check(others, &[rule], "").remove(0);
        rules(&result, "warn").join(" ")
    };

    let of_pods = |name, fields| setting(name, "/pods", fields);
    let staged = |rule, stage| {
        with_spec(
            rule,
            json!({"matchConstraints": {"namespaceSelector": {"matchLabels": {"stage": stage}}}}),
        )
    };
    let each = with_spec(
        mutating("b", "/pods", &["Object{tty: false}"]),
        json!({"each": "containers"}),
    );
    let tty = "containers: [{'name': 'a', 'tty': true}]";
    for (one, other, is_conflict) in [
        (
            of_pods("a", "hostname: 'a'"),
            of_pods("b", "hostname: 'b'"),
            true,
        ),
        (
            of_pods("a", "nodeSelector: {'a': 'b'}"),
            of_pods("b", "nodeSelector: {'c': 'd'}"),
            true,
        ),
        (of_pods("a", tty), each, true),
        (
            of_pods("a", tty),
            of_pods("b", "containers: [{'name': 'b', 'tty': false}]"),
            false,
        ),
        (
            of_pods("a", "hostname: 'a'"),
            of_pods("b", "hostname: 'a'"),
            false,
        ),
        (
            of_pods("a", "hostname: 'a'"),
            of_pods("a", "hostname: 'b'"),
            false,
        ),
        (
            of_pods("a", "hostname: 'a'"),
            of_pods("b", "hostname: request.name"),
            false,
        ),
        (
            staged(of_pods("a", "hostname: 'a'"), "x"),
            staged(of_pods("b", "hostname: 'b'"), "y"),
            false,
        ),
    ] {
        let expected = if is_conflict {
            "plimsoll/conflicting-mutations"
        } else {
            ""
        };
        assert_eq!(warned(one.clone(), &[other]), expected, "{one}");
    }
}

#[test]
fn a_list_of_a_custom_resource_is_not_replaced_for_want_of_its_crd() {
    let rule = setting("a", "example.com/gizmos", "extra: {'parts': [{'id': 'b'}]}");
    let spec = json!({"extra": {"parts": [{"id": "a"}]}});
    let gizmo = [json!({
        "apiVersion": "example.com/v1",
        "kind": "Gizmo",
        "metadata": {"name": "g"},
        "spec": spec,
    })];
    let unknown = check(std::slice::from_ref(&rule), &gizmo, "");
    assert_has(
        &unknown[0]["findings"].to_string(),
        &["deny", "pass the CRD with --policy"],
    );
    let known = check(&[rule, gizmo_definition()], &gizmo, "");
    assert_eq!(
        known[0]["patch"][0],
        json!({"op": "add", "path": "/spec/extra/parts/0/id", "value": "b"})
    );
}

#[test]
fn a_list_that_only_the_defaults_have_keeps_their_items() {
    let egress = "[JSONPatch{op: 'add', path: '/spec/policyTypes/-', value: 'Egress'}]";
    let rule = mutating("a", "networking.k8s.io/networkpolicies", &[egress]);
    let object = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": "n"},
        "spec": {"podSelector": {}},
    });
    let patch = &check(&[rule], &[object], "")[0]["patch"];
    assert_eq!(
        patch[0],
        json!({"op": "add", "path": "/spec/policyTypes", "value": ["Ingress", "Egress"]})
    );
}

const SECRET: &str = indoc! {"
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {password: hunter2, user: admin, old: gone}
"};

#[test]
fn a_fix_of_a_secret_changes_only_the_keys_that_the_rule_names() {
    let expressions = [
        "Object{stringData: {'user': 'root', 'port': '1'}}",
        "has(object.data.old) ? [JSONPatch{op: 'remove', path: '/data/old'}] : []",
    ];
    let rule = mutating("keys", "/secrets", &expressions);
    let fixed = with_rules(&[rule], "check --fix -", SECRET).stdout;
    let fixed: Value = serde_saphyr::from_str(&fixed).unwrap();
    assert_eq!(fixed["stringData"], json!({"password": "hunter2"}));
    assert_eq!(fixed["data"], json!({"user": "cm9vdA==", "port": "MQ=="}));
}

#[test]
fn an_error_quotes_no_value_of_a_secret() {
    let as_number =
        "Object{metadata: Object.metadata{labels: {'a': string(int(object.data.password))}}}";
    let all = [
        mutating("mutates", "/secrets", &[as_number]),
        rule("validates", "/secrets", "int(object.data.password) > 0"),
        rule("misses", "/secrets", "object.data.token != ''"),
    ];
    let said = with_rules(&all, "check --output json -", SECRET).stdout;
    assert_eq!(said.matches("it may quote a Secret").count(), 2, "{said}");
    assert_has(&said, &["no such key: token"]);
    assert!(!said.contains("aHVudGVy"), "{said}");
}

#[test]
fn a_fix_replaces_a_block_scalar_and_names_a_mutation_that_would_repeat() {
    let prefix = "Object{image: 'mirror.example.com/' + container.image}";
    let rule = with_spec(
        mutating("mirror", "/pods", &[prefix]),
        json!({"each": "containers"}),
    );
    for header in [">-", "|-"] {
        let pod = |image: &str| {
            format!(
                "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n  - \
                    image: {image}\n    name: app\n"
            )
        };
        let written = pod(&format!("{header}\n      app:1"));
        let ran = with_rules(
            std::slice::from_ref(&rule),
            "check --select custom --fix -",
            &written,
        );
        assert_eq!(ran.stdout, pod("\"mirror.example.com/app:1\""));
        assert_has(
            &ran.stderr,
            &["custom/mirror", "would change the result again"],
        );
    }
}

#[test]
fn a_fix_writes_nothing_that_only_a_request_knows() {
    let label = |name, value| {
        let labels = format!("Object{{metadata: Object.metadata{{labels: {{'a': {value}}}}}}}");
        mutating(name, "/pods", &[&labels])
    };
    let all = [
        label("requester", "request.userInfo.username"),
        label("owner", "object.metadata.ownerReferences[0].name"),
    ];
    let written = stream(&[deployment("web", 1)]);
    assert_eq!(
        with_rules(&all, "check --select custom --fix -", &written).stdout,
        written
    );
}

#[test]
fn a_fix_writes_a_value_that_is_also_the_default_and_adds_to_an_empty_map() {
    let expressions = [
        "Object{spec: Object.spec{dnsPolicy: 'ClusterFirst'}}",
        "has(object.spec.nodeSelector) ? [] : [JSONPatch{op: 'add', path: '/spec/nodeSelector', \
            value: {}}]",
        "[JSONPatch{op: 'add', path: '/spec/nodeSelector/zone', value: 'a'}]",
    ];
    let rule = mutating("explicit", "/pods", &expressions);
    let fixed = with_rules(
        &[rule],
        "check --select custom --fix -",
        &stream(&[pod(json!({}))]),
    )
    .ok();
    let fixed: Value = serde_saphyr::from_str(&fixed).unwrap();
    assert_eq!(fixed["spec"]["dnsPolicy"], "ClusterFirst");
    assert_eq!(fixed["spec"]["nodeSelector"], json!({"zone": "a"}));
}
