//! A repository's content can neither read a file outside its checkout nor choose a program to run.

use std::os::unix::fs::symlink;

use crate::support::repository::*;
use crate::support::{Folder, assert_has};

/// A checkout in `repo` with a chart, and beside it some files whose objects are called `leaked`.
fn beside_secrets() -> Folder {
    let leaked = format!("{WEB}{PRIVILEGED}").replace("web", "leaked");
    let folder = Folder::with(&[
        ("outside/web.yaml", &leaked),
        ("outside/kustomization.yaml", "resources: [web.yaml]"),
        (
            "outside/chart/Chart.yaml",
            "{apiVersion: v2, name: chart, version: 1.0.0}",
        ),
        ("outside/chart/templates/web.yaml", &leaked),
    ]);
    folder.add_chart("repo/charts/web");
    folder.shell("cd repo; git init --quiet; git remote add origin https://git.example.com/fleet");
    folder
}

#[track_caller]
fn assert_refused(folder: &Folder, cause: &str) {
    let ran = folder.check("--allow-remote --load-restrictor LoadRestrictionsNone repo");
    assert!(!ran.stdout.contains("leaked"), "{}", ran.stdout);
    ran.failed(2, &[cause]);
}

fn app(source: &str) -> String {
    application(
        "web",
        &format!("source: {{repoURL: 'https://git.example.com/fleet', {source}}}"),
    )
}

#[test]
fn no_path_of_a_deployer_leads_outside() {
    let folder = beside_secrets();
    for deployer in [
        flux_kustomization("web", "../outside", ""),
        flux_kustomization("web", "charts", "components: [../../outside]"),
        local_release("web", "").replace("charts/web", "../outside/chart"),
        local_release("web", "").replace(
            "charts/web",
            "charts/web, valuesFiles: [../outside/web.yaml]",
        ),
        app("path: ../outside"),
        app("path: charts/web, helm: {valueFiles: [../../../outside/web.yaml]}"),
        app("path: charts/web, helm: {valueFiles: [/../outside/web.yaml]}"),
        app("path: charts/web, helm: {fileParameters: [{name: a, path: /../outside/web.yaml}]}"),
    ] {
        folder.write("repo/deployer.yaml", &deployer);
        assert_refused(&folder, "leads outside the checkout");
    }
    for url in [
        format!("file://{}", folder.path("outside")),
        folder.path("outside"),
        "ext::true".to_owned(),
    ] {
        let source = format!("source: {{repoURL: '{url}', path: chart}}");
        folder.write("repo/deployer.yaml", application("web", &source));
        assert_refused(&folder, "only http, https, ssh and git URLs");
    }
}

#[test]
fn no_reference_of_a_kustomization_leads_outside() {
    let folder = beside_secrets();
    let file = folder.path("outside/web.yaml");
    let generator =
        "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, files: [a]}";
    folder.write("repo/plugin/generator.yaml", generator);
    let redirect = format!("- {{op: replace, path: /files, value: [{file}]}}");
    let editing = format!(
        "{{resources: [generator.yaml], patches: [{{target: {{name: a}}, patch: '{redirect}'}}]}}"
    );
    folder.write("repo/plugin/kustomization.yaml", editing);
    folder.write("repo/own.yaml", WEB);
    for kustomization in [
        "resources: [../../outside]".to_owned(),
        format!("resources: ['{file}']"),
        format!("resources: ['file://{}']", folder.path("outside")),
        format!("configMapGenerator: [{{name: a, FILES: ['a={file}']}}]"),
        format!("transformers: ['{{apiVersion: builtin, kind: PatchTransformer, path: {file}}}']"),
        "{helmGlobals: {chartHome: ../../outside}, helmCharts: [{name: chart}]}".to_owned(),
        "{resources: [../own.yaml], generators: [../plugin]}".to_owned(),
    ] {
        folder.write("repo/apps/kustomization.yaml", &kustomization);
        assert_refused(&folder, "outside the checkout");
    }
}

#[test]
fn no_link_leads_outside() {
    for (link, target) in [
        ("repo/web.yaml", "outside/web.yaml"),
        ("repo/more", "outside"),
        ("repo/charts/web/templates/more.tpl", "outside/web.yaml"),
        ("repo/charts/web/.hidden", "outside/web.yaml"),
    ] {
        let folder = beside_secrets();
        symlink(folder.path(target), folder.path(link)).unwrap();
        assert_refused(&folder, "leads outside the checkout");
    }
    let folder = beside_secrets();
    let dependency = "dependencies: [{name: chart, repository: 'file://../../../outside/chart'}]";
    folder.write(
        "repo/charts/web/Chart.yaml",
        format!("{{apiVersion: v2, name: web, version: 1.0.0, {dependency}}}"),
    );
    assert_refused(&folder, "leads outside the checkout");
}

#[test]
fn a_link_within_the_checkout_is_followed() {
    let folder = Folder::with(&[
        ("shared/base/kustomization.yaml", "resources: [web.yaml]"),
        ("shared/base/web.yaml", WEB),
        (
            "prod/kustomization.yaml",
            "{resources: [linked/base], namespace: shop}",
        ),
    ]);
    folder.check_out("https://git.example.com/fleet");
    symlink("../shared", folder.path("prod/linked")).unwrap();
    assert_eq!(deployments(&folder.report(".")), ["shop/web"]);
}

#[test]
fn no_name_becomes_a_flag_of_helm() {
    let folder = beside_secrets();
    let flag = format!("--output-dir={}", folder.path("written"));
    folder.write(
        "repo/deployer.yaml",
        local_release("web", &format!("releaseName: '{flag}'")),
    );
    assert_has(&only_error(&folder.check("repo")), &["release name"]);

    std::fs::remove_file(folder.path("repo/deployer.yaml")).unwrap();
    let kustomization = |name: &str| format!("helmCharts: [{{name: web, releaseName: '{name}'}}]");
    folder.write("repo/kustomization.yaml", kustomization("front"));
    assert_eq!(deployments(&folder.report("repo")), ["default/front"]);
    folder.write("repo/kustomization.yaml", kustomization(&flag));
    assert_has(&only_error(&folder.check("repo")), &["may not pass"]);
    assert!(!std::fs::exists(folder.path("written")).unwrap());
}
