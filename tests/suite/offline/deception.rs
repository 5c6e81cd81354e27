//! Files that read one way to a person and another to kubectl, and text that steers a terminal.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::server::{Server, create, with};
use crate::support::{BINARY, Folder, Process, assert_has, eventually, run};

const HEAD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
const STEERING: [char; 4] = ['\u{1b}', '\u{7f}', '\u{9b}', '\u{202e}'];

fn checked(text: &str) -> crate::support::Ran {
    let folder = Folder::new();
    folder.write("good.yaml", pod(json!({})).to_string());
    folder.write("other.yaml", text);
    folder.plimsoll("check .", "")
}

#[test]
fn no_privilege_hides_behind_a_tag() {
    for context in [
        "{!!binary cHJpdmlsZWdlZA==: true}",
        "{!<tag:yaml.org,2002:binary> cHJpdmlsZWdlZA==: true}",
        "{!!merge \"<<\": {privileged: true}}",
        "{! \"<<\": {privileged: true}}",
        "{privileged: true, !!str <<: {privileged: false}}",
    ] {
        let spec = format!("spec: {{containers: [{{name: a, securityContext: {context}}}]}}");
        let ran = checked(&format!("{HEAD}{spec}"));
        assert_eq!(ran.status, 1, "{context}: {ran:?}");
        assert_has(&ran.stdout, &["pss/privileged"]);
    }
}

#[test]
fn what_kubectl_would_read_otherwise_is_refused() {
    for (hidden, code) in [
        ('\u{85}', "U+0085"),
        ('\u{2028}', "U+2028"),
        ('\u{2029}', "U+2029"),
    ] {
        let text = format!("{HEAD}spec:\n  containers: [{{name: a}}] #{hidden}  hostPID: true\n");
        checked(&text).failed(2, &["other.yaml:5", code]);
    }
    let in_a_string = annotated(pod(json!({})), json!({"a": "b\u{2028}c"}));
    checked(&format!("# YAML\n{in_a_string}")).ok();

    let with_spec = |spec| checked(&format!("{HEAD}spec: {spec}"));
    with_spec("{containers: [{name: a}], ?hostPID: true}").failed(2, &["leading ?"]);
    with_spec("{containers: [{name: a}], hostPID: true, hostPID:}").failed(2, &["this colon"]);
    with_spec("&a:b {containers: [{name: a}]}").failed(2, &["anchor's name"]);

    let wrapper = merged(
        config_map("a", json!({})),
        json!({"items": [pod(privileged())]}),
    );
    checked(&wrapper.to_string()).failed(2, &["in place of this ConfigMap"]);
}

#[test]
fn a_broken_manifest_in_a_folder_is_reported_in_any_style() {
    for text in [
        "{apiVersion: v1, kind: Pod, metadata: {name: a}",
        "  apiVersion: v1\n  kind: Pod\n  metadata: {name: a\n",
        "'apiVersion': v1\n'kind': Pod\n'metadata': [\n",
        "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"data\": {",
        "apiVersion: v1\rkind: Pod\rmetadata: {\r",
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n\
         ---\nkind: Pod\nmetadata: {",
    ] {
        checked(text).failed(2, &["other.yaml", "invalid YAML"]);
    }
    checked("replicas: [1\n").ok();
}

#[test]
fn no_output_or_log_holds_a_character_that_steers_a_terminal() {
    let text = String::from_iter(STEERING);
    let object = pod(json!({"containers": [container(&text, json!({}))], "hostPID": true}));
    let object = named(object, &text);
    let folder = Folder::new();
    let json = object.to_string().replace('\u{7f}', "\\u007f");
    folder.write(&format!("{text}.yaml"), json.replace('\u{9b}', "\\u009b"));
    folder.write(&format!("{text}-broken.yaml"), format!("{HEAD}\"{text}"));
    let formats = ["text", "json", "sarif", "junit", "markdown", "csv", "html"];
    let commands = formats.map(|format| format!("check --output {format} ."));
    for command in commands
        .iter()
        .map(String::as_str)
        .chain(["suggest .", "test ."])
    {
        let ran = folder.plimsoll(command, "");
        assert!(!(ran.stdout + &ran.stderr).contains(STEERING), "{command}");
    }
    let report = folder.plimsoll("check --output json .", "").json();
    assert_eq!(report["results"][0]["name"], text);

    let server = Server::offline(&[]);
    let review = with(create(&object), json!({"userInfo": {"username": text}}));
    assert!(!server.allows(&review));
    eventually("it is logged", || {
        server.folder.read("decisions").ends_with('\n')
    });
    let line = server.folder.read("decisions");
    assert!(!line.contains(STEERING));
    assert_eq!(line.parse::<Value>().unwrap()["user"], text);
}

#[test]
fn a_diff_quotes_such_a_file_name_and_still_applies() {
    let name = format!("{}.yaml", String::from_iter(STEERING));
    let folder = Folder::new();
    folder.write(
        &name,
        format!("{HEAD}spec:\n  containers: [{{name: a, image: a}}]\n"),
    );
    let diff = folder.plimsoll(&format!("check --diff {name}"), "").stdout;
    assert_has(&diff, &[r#"--- "\033\177\302\233\342\200\256.yaml""#]);
    let mut git = Command::new("git");
    run(
        git.args(["apply", "-p0"]).current_dir(folder.path("")),
        &diff,
    )
    .ok();
    assert_has(&folder.read(&name), &["ndots"]);
}

#[test]
fn an_interrupted_fix_leaves_only_whole_files() {
    const FILES: usize = 200;
    for signal in ["-INT", "-TERM"].repeat(3) {
        let folder = Folder::new();
        let text = format!("{HEAD}spec:\n  containers: [{{name: a, image: a}}]\n");
        let names = Vec::from_iter((0..FILES).map(|number| format!("{number:03}.yaml")));
        names
            .iter()
            .for_each(|name| drop(folder.write(name, &text)));
        let mut fix = Command::new(BINARY);
        fix.args(["check", "--fix", &folder.path("")]);
        let mut fix = Process(
            fix.stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        while folder.read(&names[0]) == text {
            assert!(fix.0.try_wait().unwrap().is_none() || folder.read(&names[0]) != text);
        }
        run(
            Command::new("kill").args([signal, &fix.0.id().to_string()]),
            "",
        );
        fix.0.wait().unwrap();

        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), FILES);
        let fixed = folder.read(&names[0]);
        assert!(
            names
                .iter()
                .all(|name| [&text, &fixed].contains(&&folder.read(name)))
        );
    }
}
