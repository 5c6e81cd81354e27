//! Charts and Git repositories that are fetched from servers on loopback.

use std::net::TcpStream;
use std::process::Stdio;

use crate::support::file_server::FileServer;
use crate::support::repository::*;
use crate::support::{Folder, Process, assert_has, command_with, documents, eventually, free_port};

fn source(kind: &str, spec: &str) -> String {
    let head = format!("apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}");
    format!("---\n{{{head}, metadata: {{name: vendor, namespace: shop}}, spec: {{{spec}}}}}\n")
}

/// A folder with two packed versions of the chart. Only the newer one shares the host's processes.
fn site() -> Folder {
    let site = Folder::new();
    site.add_chart("web");
    site.shell("helm package web");
    site.write(
        "web/values.yaml",
        "{debug: true, image: a, network: {host: false}}",
    );
    site.shell("helm package web --version 1.1.0");
    site
}

fn is_newer(folder: &Folder) -> bool {
    let report = folder.report("--allow-remote .");
    assert_eq!(deployments(&report), ["shop/web"]);
    places(&report, "pss/host-namespaces") == ["./app.yaml:2"]
}

fn listening(mut command: std::process::Command, port: u16) -> Process {
    let process = Process(command.stderr(Stdio::null()).spawn().unwrap());
    eventually("the server listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    process
}

#[test]
fn a_chart_is_fetched_from_a_helm_repository_only_if_that_is_allowed_and_then_once() {
    let site = site();
    let server = FileServer::start(site.path(""));
    site.shell("helm repo index .");
    let release = |version: &str| {
        let from = "sourceRef: {kind: HelmRepository, name: vendor}";
        helm_release(
            "web",
            &format!("chart: {{spec: {{chart: web, version: '{version}', {from}}}}}"),
        )
    };
    let folder = Folder::with(&[
        ("app.yaml", &release("1.0.0")),
        (
            "source.yaml",
            &source("HelmRepository", &format!("url: '{}'", server.url)),
        ),
    ]);
    assert_has(
        &only_error(&folder.check(".")),
        &["HelmRelease shop/web", "--allow-remote"],
    );
    let skipped = unchecked(&folder.report("--skip-remote ."));
    assert_eq!(
        skipped,
        [format!("web: the chart web of {} is remote", server.url)]
    );
    assert_eq!(server.requests(), 0);

    assert!(!is_newer(&folder));
    let requests = server.requests();
    let of_argo = format!(
        "source: {{repoURL: '{}', chart: web, targetRevision: 1.0.0}}",
        server.url
    );
    folder.write("app.yaml", application("web", &of_argo));
    assert!(!is_newer(&folder));
    assert_eq!(server.requests(), requests);

    folder.write("app.yaml", release("1.x"));
    assert!(is_newer(&folder));
    folder.write("app.yaml", release("9.0.0"));
    let error = only_error(&folder.check("--allow-remote --skip-remote ."));
    assert_has(
        &error,
        &["app.yaml:6", "cannot fetch the chart web", "9.0.0"],
    );
}

#[test]
fn a_chart_is_fetched_from_a_registry_by_tag_range_or_digest() {
    let (site, port) = (site(), free_port());
    let mut crane = command_with("crane", &["crane"]);
    crane.args(["registry", "serve", &format!("--address=127.0.0.1:{port}")]);
    let registry = listening(crane, port);
    let host = format!("127.0.0.1:{port}");
    let push = |version| {
        site.shell(&format!(
            "helm push --plain-http web-{version}.tgz oci://{host}/charts 2>&1"
        ))
    };
    push("1.1.0");
    let pushed = push("1.0.0");
    let digest = pushed
        .split_whitespace()
        .find(|it| it.starts_with("sha256:"))
        .unwrap();

    let folder = Folder::with(&[(
        "app.yaml",
        &helm_release("web", "chartRef: {kind: OCIRepository, name: vendor}"),
    )]);
    let is_newer_at = |reference: &str| {
        let spec = format!("url: 'oci://{host}/charts/web', insecure: true, ref: {{{reference}}}");
        folder.write("source.yaml", source("OCIRepository", &spec));
        is_newer(&folder)
    };
    assert!(is_newer_at("semver: '>=1.0.0'"));
    assert!(is_newer_at("tag: 1.1.0"));
    assert!(!is_newer_at(&format!("tag: 1.1.0, digest: '{digest}'")));
    for url in [
        format!("repoURL: '{host}/charts', chart: web"),
        format!("repoURL: 'oci://{host}/charts/web', path: ."),
    ] {
        let app = application("web", &format!("source: {{{url}, targetRevision: 1.0.0}}"));
        assert!(!is_newer(&Folder::with(&[("app.yaml", &app)])));
    }

    folder.write(
        "source.yaml",
        source("OCIRepository", &format!("url: 'oci://{host}/charts/web'")),
    );
    assert_has(
        &only_error(&folder.check("--allow-remote .")),
        &["not by latest"],
    );

    drop(registry);
    assert!(is_newer_at("tag: 1.1.0"));
    assert!(!is_newer_at(&format!("digest: '{digest}'")));
}

#[test]
fn another_git_repository_is_fetched_at_its_revision_and_runs_none_of_its_own_programs() {
    let (site, port) = (Folder::with(&[("other/apps/web.yaml", WEB)]), free_port());
    site.write("other/.gitattributes", "*.yaml filter=mark");
    let commit =
        "git add . && git -c user.name=test -c user.email=test@example.com commit --quiet -m a";
    let git = |line: &str| site.shell(&format!("cd other; {line}"));
    let first = git(&format!(
        "git init --quiet -b main; {commit}; git tag v1.0.0; git rev-parse HEAD"
    ));
    site.write(
        "other/apps/web.yaml",
        WEB.replace(
            "      containers:",
            "      hostPID: true\n      containers:",
        ),
    );
    git(commit);
    // The wrapper `git daemon` would leave this program behind when it is ended.
    let mut daemon = site.isolated(&format!("{}/git-daemon", git("git --exec-path").trim()));
    daemon.args([
        "--export-all",
        "--listen=127.0.0.1",
        &format!("--port={port}"),
    ]);
    daemon.arg(format!("--base-path={}", site.path("")));
    let daemon = listening(daemon, port);
    let url = format!("git://127.0.0.1:{port}/other");

    let folder = Folder::with(&[("apps/unrelated.txt", "")]);
    folder.check_out("https://git.example.com/fleet");
    folder.write(
        ".gitconfig",
        format!("[filter \"mark\"]\nsmudge = touch {}", folder.path("ran")),
    );
    let is_newer_at = |revision: &str| {
        let source =
            format!("source: {{repoURL: '{url}', path: apps, targetRevision: '{revision}'}}");
        folder.write("app.yaml", application("web", &source));
        is_newer(&folder)
    };
    assert!(is_newer_at("HEAD") && is_newer_at("main"));
    for older in ["v1.0.0", "1.x", first.trim(), &first[..8]] {
        assert!(!is_newer_at(older), "{older}");
    }
    let sync = flux_kustomization("web", "apps", "targetNamespace: shop");
    let sync = sync.replace("name: flux-system}", "name: vendor, namespace: shop}");
    folder.write(
        "app.yaml",
        sync + &source(
            "GitRepository",
            &format!("url: '{url}', ref: {{branch: main}}"),
        ),
    );
    assert!(is_newer(&folder));
    assert!(!std::fs::exists(folder.path("ran")).unwrap());

    drop(daemon);
    assert_has(
        &only_error(&folder.check("--allow-remote .")),
        &["cannot fetch git://"],
    );
    assert!(!is_newer_at("v1.0.0") && !is_newer_at(first.trim()));
}

#[test]
fn a_kustomization_is_built_without_its_remote_parts_if_those_are_skipped() {
    let site = site();
    let server = FileServer::start(site.path(""));
    site.shell("helm repo index .");
    site.write("more.yaml", WEB.replace("web", "more"));
    let url = &server.url;
    let base = format!(
        "{{resources: [db.yaml, '{url}/more.yaml'], \
         helmCharts: [{{name: web, releaseName: web, version: 1.0.0, repo: '{url}'}}]}}"
    );
    let folder = Folder::with(&[
        ("prod/kustomization.yaml", "resources: [../base]"),
        ("base/kustomization.yaml", &base),
        ("base/db.yaml", &WEB.replace("web", "db")),
    ]);
    let report = folder.report("--skip-remote .");
    assert_eq!(deployments(&report), ["default/db"]);
    assert_eq!((unchecked(&report).len(), server.requests()), (2, 0));

    let fetched = deployments(&folder.report("--allow-remote ."));
    assert_eq!(fetched, ["default/db", "default/more", "default/web"]);
    assert!(!std::fs::exists(folder.path("base/charts")).unwrap());
}

#[test]
fn the_commit_hooks_check_what_is_local_and_name_what_is_remote() {
    let remote = application(
        "vendor",
        "source: {repoURL: 'https://charts.example.com', chart: a}",
    );
    let folder = Folder::with(&[("apps.yaml", &(remote + &local_release("web", "")))]);
    folder.add_chart("charts/web");
    folder.check_out("https://git.example.com/fleet");
    for hook in documents(".pre-commit-hooks.yaml")[0].as_array().unwrap() {
        let (entry, path) = (hook["entry"].as_str().unwrap(), &hook["args"][0]);
        // Git sets these for a hook.
        let output = folder.shell(&format!(
            "GIT_DIR=.git GIT_INDEX_FILE=.git/index {entry} {path}"
        ));
        assert_has(
            &output,
            &["Application argocd/vendor: the chart", "1 workload checked"],
        );
    }
}
