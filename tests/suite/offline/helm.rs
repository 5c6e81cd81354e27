//! `check` on charts, with the real helm.

use std::os::unix::fs::symlink;

use indoc::indoc;
use serde_json::Value;

use crate::support::file_server::FileServer;
use crate::support::repository::*;
use crate::support::{Folder, NONE, assert_has, command, run};

/// Its `privileged` is at line 13, and at another in what it renders.
const POD: &str = indoc! {"
    {{- /* One
    pod. */ -}}
    apiVersion: v1
    kind: Pod
    metadata:
      name: {{ .Chart.Name }}
    spec:
      containers:
        - name: app
          securityContext:
            {{- if .Values.root }}
            runAsUser: 0
            privileged: {{ .Values.root }}
            {{- end }}
"};

fn add_chart(folder: &Folder, path: &str, more: &str) {
    let name = path.rsplit('/').next().unwrap();
    let chart = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more}");
    folder.write(&format!("{path}/Chart.yaml"), chart);
    folder.write(&format!("{path}/values.yaml"), "root: false");
    folder.write(&format!("{path}/templates/pod.yaml"), POD);
}

fn shop(more: &str) -> Folder {
    let folder = Folder::new();
    add_chart(&folder, "shop", more);
    folder
}

fn helm(folder: &Folder, arguments: &str) {
    let mut helm = command("helm");
    helm.current_dir(folder.path(""));
    run(helm.args(arguments.split_whitespace()), "").ok();
}

fn report(folder: &Folder, arguments: &str) -> Value {
    let ran = folder.with_tools(&format!("check --output json {arguments}"));
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.json()
}

#[test]
fn a_chart_is_checked_with_its_values_and_a_finding_points_at_the_template() {
    let folder = shop("");
    folder.write("a,\"b.yaml", "root: true");
    folder.write("shop/examples/web.yaml", WEB);
    let plain = report(&folder, "--namespace store shop");
    assert_eq!(objects(&plain), ["Deployment/web", "Pod/shop"]);
    assert_eq!(plain["results"][1]["namespace"], "store");
    assert_eq!(places(&plain, "pss/privileged"), NONE);
    for path in ["shop", "shop/templates"] {
        let root = report(&folder, &format!("--values a,\"b.yaml {path}"));
        let found = places(&root, "pss/privileged");
        assert_eq!(found, ["shop/templates/pod.yaml:13"]);
    }
}

#[test]
fn a_field_that_comes_from_the_values_points_at_the_key_above_it() {
    let folder = shop("");
    let head = POD.split("        {{- if").next().unwrap();
    let template = format!("{head}        {{{{- toYaml .Values.context | nindent 8 }}}}\n");
    folder.write("shop/templates/pod.yaml", template);
    folder.write("shop/values.yaml", "context: {privileged: true}");
    let found = places(&report(&folder, "shop"), "pss/privileged");
    assert_eq!(found, ["shop/templates/pod.yaml:10"]);
}

#[test]
fn subcharts_and_local_dependencies_are_checked_only_through_their_parent() {
    let folder = shop(indoc! {"
        dependencies:
          - {name: cache, version: 1.0.0, alias: redis}
          - {name: queue, version: 1.0.0, repository: 'file://../queue'}
    "});
    add_chart(&folder, "shop/charts/cache", "");
    add_chart(&folder, "queue", "");
    add_chart(&folder, "library", "type: library");
    let values = "{redis: {root: true}, queue: {root: true}}";
    folder.write("shop/values.yaml", values);
    let all = report(&folder, "library queue shop");
    assert_eq!(objects(&all), ["Pod/queue", "Pod/redis", "Pod/shop"]);
    let templates = ["queue", "shop/charts/cache"].map(|it| format!("{it}/templates/pod.yaml:13"));
    assert_eq!(places(&all, "pss/privileged"), templates);
    assert_eq!(
        std::fs::read_dir(folder.path("shop/charts"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_dependency_is_fetched_only_if_that_is_allowed_and_never_into_the_chart() {
    let folder = Folder::new();
    let server = FileServer::start(folder.path("site"));
    let url = &server.url;
    add_chart(&folder, "cache", "");
    helm(&folder, "package cache --destination site");
    helm(&folder, &format!("repo index site --url {url}"));
    let needs = format!("dependencies:\n  - {{name: cache, version: ^1, repository: '{url}'}}");
    add_chart(&folder, "shop", &needs);

    let refused = folder.with_tools("check --output json shop");
    assert_has(
        &only_error(&refused),
        &["shop/Chart.yaml:5", "--allow-remote"],
    );
    assert_eq!(server.requests(), 0);
    let fetched = report(&folder, "--allow-remote shop");
    assert_eq!(objects(&fetched), ["Pod/cache", "Pod/shop"]);
    assert!(!std::fs::exists(folder.path("shop/charts")).unwrap());

    helm(&folder, "package cache --destination shop/charts");
    let vendored = report(&folder, "shop");
    assert_eq!(objects(&vendored), ["Pod/cache", "Pod/shop"]);
    assert_eq!(vendored["results"][0]["file"], "shop/Chart.yaml");
}

#[test]
fn a_schema_is_applied_unless_it_would_be_fetched() {
    let folder = shop("");
    let server = FileServer::start(folder.path("site"));
    let remote = format!("{{\"$ref\": \"{}/schema.json\"}}", server.url);
    folder.write("shop/values.schema.json", remote);
    assert_eq!(objects(&report(&folder, "shop")), ["Pod/shop"]);
    assert_eq!(server.requests(), 0);

    folder.write("shop/values.schema.json", r#"{"required": ["colour"]}"#);
    let ran = folder.with_tools("check --output json shop");
    assert_has(&only_error(&ran), &["colour"]);
}

#[test]
fn a_chart_that_asks_for_a_kind_is_told_of_the_current_version() {
    let folder = shop("");
    let budget = indoc! {r#"
        {{- $is_new := .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
        apiVersion: policy/{{ ternary "v1" "v1beta1" $is_new }}
        kind: PodDisruptionBudget
        metadata: {name: web}
        spec: {maxUnavailable: 1}
    "#};
    folder.write("shop/templates/pod.yaml", budget);
    assert_eq!(
        report(&folder, "shop")["results"][0]["apiVersion"],
        "policy/v1"
    );
}

#[test]
fn a_chart_that_cannot_be_rendered_is_one_error() {
    let error_of = |folder: &Folder, flags: &str| {
        only_error(&folder.with_tools(&format!("check --output json {flags} shop")))
    };
    let folder = shop("");
    assert_has(
        &error_of(&folder, "--values lost.yaml"),
        &["lost.yaml", "No such file"],
    );
    folder.write("shop/templates/a.yaml", "{{ fail \"set a colour\" }}");
    assert_has(&error_of(&folder, ""), &["shop/Chart.yaml", "set a colour"]);
    folder.write("shop/Chart.yaml", "name: [shop");
    assert_has(
        &error_of(&folder, ""),
        &["shop/Chart.yaml:", "invalid YAML"],
    );

    let folder = shop("");
    symlink("..", folder.path("shop/templates/up")).unwrap();
    assert_has(&error_of(&folder, ""), &["shop/templates/up", "no end"]);

    let folder = shop("dependencies: [{name: self, repository: 'file://.'}]");
    assert_has(&error_of(&folder, ""), &["among its own subcharts"]);

    let folder = Folder::with(&[("shop/web.yaml", WEB), ("values.yaml", "")]);
    assert_has(
        &error_of(&folder, "--values values.yaml"),
        &["no input is a chart"],
    );
}

#[test]
fn a_chart_that_needs_a_missing_helm_fails_the_run_unless_rendering_is_off() {
    let folder = shop("");
    add_chart(&folder, "shop/charts/cache", "");
    folder.write("web.yaml", WEB);
    assert_has(
        &only_error(&folder.without_tools("check --output json .")),
        &["shop/Chart.yaml", "helm is not on PATH", "--no-render"],
    );
    let sarif = folder.without_tools("check --output sarif .").json();
    assert_eq!(
        sarif["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );

    let notice = "warning: ./shop/Chart.yaml: this chart is not checked, because";
    let ran = folder.without_tools("check --no-render .");
    assert_eq!(ran.stderr, format!("{notice} rendering is off\n"));
    assert_has(&ran.ok(), &["1 object: 0 denied"]);
    folder.with_tools("migrate .").warned(&[notice]);
    folder.write("shop/templates/web.yaml", format!("{WEB}{PRIVILEGED}"));
    assert_eq!(folder.without_tools("check --no-render .").status, 1);
}

#[test]
fn a_baseline_lists_nothing_as_gone_from_a_chart_that_was_not_rendered() {
    let folder = shop("");
    let quoted = WEB.replace("example.com/app:1", "{{ .Chart.Name }}");
    folder.write("shop/templates/web.yaml", format!("{quoted}{PRIVILEGED}"));
    folder.write("other.yaml", WEB.replace("name: web", "name: other"));
    let named = folder.with_tools("check --output json shop/Chart.yaml");
    assert_eq!(named.status, 1, "{}", named.stderr);
    folder.write(".baseline.json", named.stdout);

    for flags in ["", "--no-render"] {
        let arguments = format!("check --output json --baseline .baseline.json {flags} .");
        let report = folder.without_tools(&arguments).json();
        assert_eq!(report["baseline"]["gone"].as_array().unwrap().len(), 0);
    }
}

#[test]
fn fix_leaves_templates_alone() {
    let folder = shop("");
    let quoted = WEB.replace("example.com/app:1", "\"{{ .Chart.Name }}\"");
    folder.write("shop/templates/web.yaml", &quoted);
    folder.with_tools("check --fix shop").quiet();
    assert_eq!(folder.read("shop/templates/web.yaml"), quoted);
}

#[test]
fn a_chart_takes_the_flags_that_helm_has() {
    let folder = Folder::new();
    folder.add_chart("web");
    let asking = "{{ if and (.Capabilities.APIVersions.Has \"example.com/v1\") \
                  (eq .Capabilities.KubeVersion.Minor \"31\") }}";
    folder.write(
        "web/templates/new.yaml",
        format!("{asking}\n{WEB}{{{{ end }}}}"),
    );
    let flags = "--release-name front --set debug=true,network.host=true";
    let report = folder.report(&format!(
        "{flags} --kube-version 1.31 --api-versions example.com/v1 web"
    ));
    assert_eq!(objects(&report), ["Deployment/web", "Deployment/front"]);
    assert_eq!(places(&report, "pss/host-namespaces").len(), 2);
    assert_eq!(
        objects(&folder.report(&format!("{flags} web"))),
        ["Deployment/front"]
    );

    folder.write(
        "release.yaml",
        local_release("web", "").replace("charts/web", "web"),
    );
    assert_has(
        &only_error(&folder.check("--set a=b .")),
        &["--set is given"],
    );
}

#[test]
fn a_chart_gets_a_version_that_it_accepts_and_sees_the_crds_among_the_inputs() {
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
               metadata: {name: a.example.com}, \
               spec: {group: example.com, names: {kind: A}, versions: [{name: v1, served: true}]}}";
    let asking = "{{ if .Capabilities.APIVersions.Has \"example.com/v1/A\" }}";
    let folder = Folder::with(&[
        ("crd.yaml", crd),
        (
            "web/templates/web.yaml",
            &format!("{asking}\n{WEB}{{{{ end }}}}"),
        ),
    ]);
    for range in [
        "<1.25.0-0",
        "~1.28.3",
        ">1.80",
        "1.22.x || 1.24.x",
        ">=1.20.4 <=1.20.9",
    ] {
        let chart =
            format!("{{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '{range}'}}");
        folder.write("web/Chart.yaml", chart);
        assert_eq!(deployments(&folder.report(".")), ["default/web"], "{range}");
    }
    assert_has(
        &only_error(&folder.check("--kube-version 1.34 .")),
        &["requires kubeVersion"],
    );
}

#[test]
fn a_packed_chart_is_checked_by_itself_or_through_its_release() {
    let folder = Folder::new();
    folder.add_chart(".web");
    folder.shell("helm package .web --destination dist; tar -czf dist/notes.tgz .web/templates");
    for path in ["dist", "dist/web-1.0.0.tgz"] {
        let report = folder.report(&format!("--set debug=true {path}"));
        assert_eq!(
            places(&report, "pss/host-namespaces"),
            ["dist/web-1.0.0.tgz:1"]
        );
    }
    assert_has(
        &folder.with_tools("check --set debug=true dist").stdout,
        &["dist/web-1.0.0.tgz"],
    );
    assert_has(
        &only_error(&folder.check("dist/notes.tgz")),
        &["not a packed chart"],
    );

    folder.write(
        "release.yaml",
        local_release("web", "").replace("charts/web", "dist/web-1.0.0.tgz"),
    );
    assert_eq!(deployments(&folder.report(".")), ["shop/web"]);

    folder.shell("truncate -s 101M .web/large; tar -czf large.tgz .web");
    assert_has(
        &only_error(&folder.check("large.tgz")),
        &["more than 100 MiB"],
    );
}

#[test]
fn a_name_that_is_random_or_holds_the_time_gives_no_new_finding() {
    let folder = Folder::with(&[(
        "web/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0}",
    )]);
    let rule =
        crate::support::objects::rule("name", "apps/deployments", "object.metadata.name == 'a'");
    folder.write("rule.yaml", rule.to_string());
    for (part, is_stable) in [
        ("randAlphaNum 8 | lower", false),
        ("now | date \"060102\"", false),
        ("sha256sum \"a\" | trunc 8", true),
    ] {
        let name = format!("name: web-{{{{ {part} }}}}");
        folder.write(
            "web/templates/web.yaml",
            format!("{WEB}{PRIVILEGED}").replace("name: web", &name),
        );
        let first = folder.report("--policy rule.yaml web");
        folder.write("baseline.json", first.to_string());
        let second = folder.report("--policy rule.yaml --baseline baseline.json web");
        assert_eq!(
            second["baseline"],
            serde_json::json!({"known": 2, "new": 0, "gone": []}),
            "{part}"
        );

        // The fingerprint of any other name is that of a plain file with this name.
        let rendered = format!("name: {}", first["results"][0]["name"]);
        folder.write(
            "plain.yaml",
            format!("{WEB}{PRIVILEGED}").replace("name: web", &rendered),
        );
        let plain = folder.report("--baseline baseline.json plain.yaml");
        assert_eq!(plain["baseline"]["new"] == 0, is_stable, "{part}");
    }
}
