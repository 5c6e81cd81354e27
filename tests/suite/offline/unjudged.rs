//! Nothing that was not checked looks as if it had passed.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::repository::{PRIVILEGED, WEB};
use crate::support::{Folder, assert_has, check, repository, rules, stream};

#[test]
fn an_excluded_object_is_shown_as_not_checked_in_every_format() {
    let folder = Folder::with(&[("app.yaml", &format!("{WEB}{PRIVILEGED}"))]);
    let output = |format| {
        let arguments = format!("check --namespace kube-system --output {format} app.yaml");
        folder.plimsoll(&arguments, "").ok()
    };
    let report: Value = serde_json::from_str(&output("json")).unwrap();
    assert_eq!(report["results"][0]["allowed"], true);
    assert_eq!(report["results"][0]["judged"], false);
    let summary = json!({
        "objects": 1, "denied": 0, "patched": 0, "warned": 0, "notJudged": 1, "workloads": 0,
    });
    assert_eq!(report["summary"], summary);
    let reason = "namespace kube-system is excluded";
    assert_has(&output("text"), &[reason, "0 patched, 1 not checked"]);
    assert_has(&output("junit"), &["<skipped", reason]);
    assert_has(&output("sarif"), &[reason]);
    assert_has(&output("html"), &[reason]);
}

#[test]
fn coredns_is_checked_there_even_when_it_has_no_finding() {
    let example = repository("examples/coredns.yaml");
    let text = std::fs::read_to_string(example).unwrap();
    let silent = policy(json!({"rules": {"coredns": "Skip"}}));
    let folder = Folder::with(&[("dns.yaml", &text), ("policy.yaml", &silent.to_string())]);
    let arguments = "check --policy policy.yaml --output json dns.yaml";
    let report = folder.plimsoll(arguments, "").json();
    for kind in ["ConfigMap", "Deployment"] {
        let mut results = report["results"].as_array().unwrap().iter();
        let result = results.find(|result| result["kind"] == kind).unwrap();
        assert_eq!(result["findings"], json!([]));
        assert_eq!(result["judged"], Value::Null, "{kind}");
    }
}

#[test]
fn unknown_kinds_removed_policies_and_owned_workloads_are_not_checked() {
    let object = |version, kind| named(json!({"apiVersion": version, "kind": kind}), "web");
    let objects = [
        object("apps/v1", "Deploymnets"),
        object("policy/v1beta1", "PodSecurityPolicy"),
        owned_by(
            merged(
                object("apps/v1", "ReplicaSet"),
                json!({"metadata": {"uid": "exported"}}),
            ),
            "apps/v1",
            "Deployment",
            "web",
        ),
        object("networking.k8s.io/v1beta1", "Ingress"),
    ];
    let results = check(&[], &objects, "");
    let judged: Vec<_> = results.iter().map(|it| it["judged"].as_bool()).collect();
    assert_eq!(judged, [Some(false), Some(false), Some(false), None]);
    assert_eq!(rules(&results[0], "warn"), ["plimsoll/unknown-kind"]);
    let fix = |result: &Value| result["findings"][0]["fix"].as_str().unwrap().to_owned();
    assert_has(&fix(&results[1]), &["plimsoll migrate"]);
    assert_eq!(fix(&results[3]), "migrate it to networking.k8s.io/v1");
}

#[test]
fn an_unrendered_template_is_an_error_however_it_parses() {
    let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";
    for (text, line) in [
        (
            WEB.replace("example.com/app:1", "\"{{ .Values.image }}\""),
            12,
        ),
        ("apiVersion: '{{ version }}'\nkind: Ingress\n".to_owned(), 1),
        (WEB.replace("app:1", "app:{{ tag }}"), 12),
        (WEB.replace("name: web", "name: web-{{ .Release.Name }}"), 4),
        (
            format!("{{{{- if .Values.on }}}}\n{settings}{{{{- end }}}}\n"),
            1,
        ),
        (format!("{{% if on %}}\n{settings}{{% endif %}}\n"), 1),
        ("{{- include \"common.deployment\" . }}\n".to_owned(), 1),
    ] {
        let folder = Folder::with(&[("deploy/a.yaml", &text), ("deploy/b.yaml", WEB)]);
        let place = format!("deploy/a.yaml:{line}: this is an unrendered template");
        folder.plimsoll("check deploy", "").failed(2, &[&place]);
    }
}

#[test]
fn braces_that_are_meant_for_another_program_pass() {
    let folder = Folder::new();
    let alert = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {name: '{{ .A }}'}}";
    let flow = "{apiVersion: example.com/v1, kind: Flow, metadata: {name: a}, \
                spec: {image: '{{inputs.image}}'}}";
    let argument = |text| format!("{WEB}          args: ['{{{{ {text} }}}}']\n");
    for text in [alert, flow, &argument(".Name")] {
        folder.plimsoll("check -", text).quiet();
    }
    folder
        .plimsoll("check -", &argument(".Values.name"))
        .warned(&["-:13: this value looks like an unrendered template"]);
    folder
        .plimsoll("check -", &WEB.replace("app:1", "app:${TAG}"))
        .warned(&["-:12: this value looks like an unrendered template"]);
}

#[test]
fn another_products_policy_is_passed_over_but_a_slip_in_our_group_is_an_error() {
    let with_group = |group| {
        let other = json!({"apiVersion": format!("{group}/v1"), "kind": "Policy"});
        let folder = Folder::with(&[("policies/other.yaml", &other.to_string())]);
        let own = policy(json!({"mode": "Warn"}));
        folder.write("policies/own.yaml", own.to_string());
        folder.plimsoll("check --policy policies -", &format!("{WEB}{PRIVILEGED}"))
    };
    for group in ["kyverno.io", "audit.k8s.io"] {
        with_group(group).warned(&["policies/other.yaml:1", group, "passed over"]);
    }
    for group in [
        "plimsol.dev",
        "plimsoll.io",
        "policy.plimsoll.dev",
        "plimsolldev",
    ] {
        with_group(group).failed(2, &["policies/other.yaml:1", "plimsoll.dev/v1"]);
    }
}

#[test]
fn a_rule_that_needs_unknown_namespace_labels_leaves_the_object_not_checked() {
    let selecting = |selector: Value| {
        let spec = json!({"matchConstraints": {"namespaceSelector": {"matchLabels": selector}}});
        with_spec(rule("test", "/configmaps", "false"), spec)
    };
    let by_label = selecting(json!({"stage": "production"}));
    let by_expression = rule(
        "test",
        "/configmaps",
        "!has(namespaceObject.metadata.labels.stage)",
    );
    let settings = config_map("settings", json!({}));
    let folder = Folder::new();
    let run = |configuration: &[Value]| {
        folder.write("policy.yaml", stream(configuration));
        folder.plimsoll("check --policy policy.yaml -", &settings.to_string())
    };

    for needing in [by_label, by_expression] {
        let ran = run(std::slice::from_ref(&needing));
        assert_has(&ran.stdout, &["1 not checked"]);
        ran.warned(&["namespace default: its labels are unknown", "custom/test"]);
        run(&[needing, namespace("default", json!({}))]).quiet();
    }
    run(&[selecting(json!({"kubernetes.io/metadata.name": "other"}))]).quiet();
    let production = json!({"namespaceSelector": {"matchLabels": {"stage": "production"}}});
    run(&[policy(production)]).warned(&["its labels are unknown", "Policy test"]);
}

#[test]
fn an_empty_policy_file_or_folder_is_named_and_still_loads() {
    let folder = Folder::with(&[
        ("empty.yaml", "# Nothing yet.\n"),
        ("none/README.md", ""),
        ("some/policy.yaml", &policy(json!({})).to_string()),
    ]);
    let check_with = |path| {
        let object = config_map("settings", json!({})).to_string();
        folder.plimsoll(&format!("check --policy some --policy {path} -"), &object)
    };

    check_with("empty.yaml").warned(&["empty.yaml: this --policy path holds no object"]);
    check_with("none").warned(&["none: this --policy path holds no object"]);
    check_with("./some/policy.yaml").quiet();
}
