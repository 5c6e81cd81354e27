//! `check`: its output, and files as people save them.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::objects::{deployment, pod, privileged};
use crate::support::{Folder, assert_has, rules, seeded};

const POD: &str = "apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  dnsPolicy: Default
  containers:
    - name: app
      image: example.com/app:1
      securityContext:
        privileged: true
";

fn denials(content: impl AsRef<[u8]>) -> Vec<String> {
    let folder = Folder::new();
    folder.write("app.yaml", content);
    let ran = folder.plimsoll("check --output json app.yaml", "");
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.json()["results"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|result| rules(result, "deny"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn json_output_gives_file_line_field_and_fix() {
    let folder = Folder::new();
    folder.write("app.yaml", format!("# A comment.\n---\n{POD}"));
    let ran = folder.plimsoll("check --namespace shop --output json app.yaml", "");
    let finding = json!({
        "rule": "pss/privileged",
        "action": "deny",
        "line": 13,
        "fix": "remove privileged: true",
        "message": "container \"app\" runs privileged, which baseline forbids",
        "field": "spec.containers[0].securityContext.privileged",
        // Users' baselines hold these, so it may never change.
        "fingerprint": "19da543a806e8d7c2db38eac813aaddb",
        "controls": ["CIS 5.2.2", "NSA pod-security"],
    });
    let result = json!({
        "file": "app.yaml",
        "line": 3,
        "apiVersion": "v1",
        "kind": "Pod",
        "namespace": "shop",
        "name": "web",
        "allowed": false,
        "patch": [],
        "findings": [finding],
    });
    let summary = json!({"objects": 1, "denied": 1, "patched": 0, "warned": 0, "workloads": 1});
    assert_eq!(ran.status, 1);
    assert_eq!(ran.json(), json!({"results": [result], "summary": summary}));
}

#[test]
fn text_output_shows_the_line_and_the_remedy() {
    let ran = Folder::new().plimsoll("check -", POD);
    assert_has(
        &ran.stdout,
        &[
            "error[pss/privileged]",
            "-:11:9",
            "11 |         privileged: true\n   |         ^^^^^^^^^^^^^^^^",
            "fix: remove",
        ],
    );
}

#[test]
fn exit_status_follows_fail_on_select_and_exclusions() {
    let folder = Folder::new();
    folder.write(
        "warn.yaml",
        "{apiVersion: plimsoll.dev/v1, kind: Policy, metadata: {name: soft}, spec: {mode: Warn}}",
    );
    for (flags, status) in [
        ("", 1),
        ("--policy warn.yaml", 0),
        ("--policy warn.yaml --fail-on warn", 1),
        ("--select pdb", 0),
        ("--select pdb,pss/privileged", 1),
        ("--select psss", 2),
        ("--namespace kube-system", 0),
        ("--namespace ops --exclude-namespace ops", 0),
    ] {
        assert_eq!(
            folder.plimsoll(&format!("check {flags} -"), POD).status,
            status,
            "{flags}"
        );
    }
    // Inputs give context, and never configure.
    assert_eq!(folder.plimsoll("check warn.yaml -", POD).status, 1);
}

#[test]
fn ordinary_variants_give_the_same_result() {
    let indented = POD.trim_end().replace('\n', "\n  ");
    let json = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "web"},
        "spec": {"containers": [{"name": "app", "securityContext": {"privileged": true}}]},
    });
    let untyped = indented.replace("apiVersion: v1\n  kind: Pod\n  ", "");
    let merging = POD.replace("privileged: true", "privileged: false\n        <<: *root");
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}});
    let removed_version = json!({
        "apiVersion": "extensions/v1beta1",
        "kind": "DaemonSet",
        "metadata": {"name": "web"},
        "spec": {"template": {"spec": json["spec"]}},
    });
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{POD}")
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let mut variants: Vec<Vec<u8>> = vec![utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    variants.extend(
        [
            format!("\u{feff}{POD}"),
            POD.replace('\n', "\r\n"),
            POD.replace("true", "yes"),
            POD.replace("true", "!!bool \"true\""),
            format!("--- # Source: chart/templates/pod.yaml\n{POD}...\n---\n# Nothing.\n---\n"),
            format!("apiVersion: v1\nkind: List\nitems:\n- {indented}"),
            format!("apiVersion: v1\nkind: PodList\nitems:\n- {untyped}"),
            format!("x: &root {{privileged: true}}\n{merging}"),
            POD.replace(
                "privileged: true",
                "privileged: false\n        privileged: true",
            ),
            POD.replace(
                "  name: web",
                "  name: web\n  labels:\n  annotations: {empty: }",
            )
            .replace("spec:", "spec:\n  volumes:"),
            format!("{json:#}").replace("  ", "\t"),
            format!("{json}\n{secret}"),
            removed_version.to_string(),
        ]
        .map(String::into_bytes),
    );
    for variant in variants {
        assert_eq!(
            denials(&variant),
            ["pss/privileged"],
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn bad_input_names_file_line_and_cause_and_hides_no_other_finding() {
    let laughs: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    for (content, words) in [
        (
            POD.replace("true", "\"true\"").into_bytes(),
            ["bad.yaml:11", "securityContext.privileged: invalid type"],
        ),
        (
            POD.replace("      image", "\timage").into(),
            ["bad.yaml:9", "invalid YAML"],
        ),
        (
            POD.replace("name: web", "name: {{ .Values.name }}").into(),
            ["bad.yaml:4", "unrendered template"],
        ),
        (
            POD.replace("kind: Pod\n", "").into(),
            ["bad.yaml:1", "has no kind"],
        ),
        (
            POD.replace("kind: Pod", "kind: pod").into(),
            ["bad.yaml:2", "did you mean \"Pod\"?"],
        ),
        (
            POD.replace("kind: Pod", "kind: Deployment").into(),
            ["bad.yaml:1", "the kind Deployment is in apps/v1, not in v1"],
        ),
        (
            "apiVersion: apps/v1\nkind: Deployment\nspec:\n  templte: {}\n".into(),
            ["bad.yaml:4", "did you mean \"template\"?"],
        ),
        (b"kind: Pod\n# caf\xe9\n".to_vec(), ["line 2", "not UTF-8"]),
        (
            format!("a0: &a0 x\n{laughs}").into(),
            ["bad.yaml:", "aliases expand"],
        ),
        (
            format!("a: {}{}", "[".repeat(150), "]".repeat(150)).into(),
            ["bad.yaml:1", "nested more than 100"],
        ),
    ] {
        let folder = Folder::new();
        folder.write("bad.yaml", content);
        let ran = folder.plimsoll("check bad.yaml -", POD);
        assert_has(&ran.stdout, &["pss/privileged"]);
        ran.failed(2, &words);
    }
    Folder::new()
        .plimsoll("check -", "")
        .failed(2, &["no Kubernetes objects"]);
    Folder::new()
        .plimsoll("check missing.yaml", "")
        .failed(2, &["missing.yaml", "No such file"]);
}

#[test]
fn folders_skip_and_count_what_is_no_manifest() {
    let folder = Folder::new();
    folder.write("apps/web/pod.yml", POD);
    folder.write("apps/Chart.yaml", "apiVersion: v2\nname: web\n");
    folder.write("apps/values.yaml", "replicas: 3\n");
    folder.write(
        "apps/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    );
    folder.write("apps/README.md", "# Web\n");
    folder.write("apps/.git/config.yaml", "[");
    let output = folder.plimsoll("check --output json apps", "").json();
    assert_eq!(output["summary"]["objects"], 1);
    assert_eq!(output["skipped"], 4);
    assert_eq!(output["errors"], Value::Null);
    folder.write("apps/slip.yaml", POD.replace("kind:", "Kind:"));
    folder
        .plimsoll("check apps", "")
        .failed(2, &["slip.yaml:1", "has no kind"]);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let ran = Folder::new().plimsoll(
        "check -",
        &POD.replace("name: web", "name: \"web\\e[2J\"")
            .replace("name: app", "name: \"a\\u202e\\n\""),
    );
    assert_has(&ran.stdout, &["web\\u{1b}[2J", "a\\u{202e}\\n"]);
}

#[test]
fn no_damage_to_a_manifest_panics() {
    let folder = Folder::new();
    let damage = prop::collection::vec(
        (
            0..POD.len(),
            0..4_usize,
            "[-:&*!|>'\"\\[\\]{}#? \n\té<a1]{0,4}",
        ),
        1..5,
    );
    let damaged = damage.prop_map(|edits| {
        edits
            .into_iter()
            .fold(POD.to_owned(), |mut text, (at, length, insert)| {
                text.replace_range(
                    text.floor_char_boundary(at)..text.floor_char_boundary(at + length),
                    &insert,
                );
                text
            })
    });
    let outcome = seeded(20).run(&prop::collection::vec(damaged, 100), |documents| {
        let ran = folder.plimsoll("check -", &documents.join("\n---\n"));
        prop_assert!((0..=2).contains(&ran.status), "{}", ran.stderr);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_text_ends_with_the_way_to_an_exception_and_one_line_for_common_defaults() {
    let folder = Folder::new();
    for name in ["a", "b", "c", "d"] {
        folder.write(&format!("in/{name}.yaml"), deployment(name, 2).to_string());
    }
    let clean = folder.plimsoll("check in", "").ok();
    assert_has(
        &clean,
        &["in/a.yaml and 3 more files: dns/ndots, dns/options"],
    );
    assert!(!clean.contains("Exception"), "{clean}");

    let denied = folder.plimsoll("check -", &pod(privileged()).to_string());
    assert_has(&denied.stdout, &["needs an Exception", "plimsoll suggest"]);
}
