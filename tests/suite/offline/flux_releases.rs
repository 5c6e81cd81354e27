//! Flux HelmReleases of charts in the checkout.

use indoc::indoc;

use crate::support::repository::*;
use crate::support::{Folder, assert_has};

fn with_release(more: &str) -> Folder {
    let folder = Folder::with(&[("apps/web.yaml", &local_release("web", more))]);
    folder.add_chart("charts/web");
    folder
}

fn store(kind: &str, name: &str, rest: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{rest}\n"
    )
}

#[test]
fn a_finding_points_at_the_value_or_else_at_the_release() {
    let folder = with_release(indoc! {"
        values:
          debug: true
          network:
            host: true
          context:
            capabilities:
              add:
                - CHOWN
                - NET_ADMIN
    "});
    folder.write(
        "charts/web/values.yaml",
        "{image: a, context: {privileged: true}}",
    );
    let report = folder.report(".");
    assert_eq!(objects(&report), ["HelmRelease/web", "Deployment/web"]);
    assert_eq!(report["results"][1]["build"], "HelmRelease shop/web");
    let lines = |rule| lines(&folder, &report, rule);
    let release = "apps/web.yaml: apiVersion: helm.toolkit.fluxcd.io/v2";
    assert_eq!(
        lines("pss/host-namespaces"),
        [release, "apps/web.yaml: host: true"]
    );
    assert_eq!(lines("pss/capabilities"), ["apps/web.yaml: - NET_ADMIN"]);
    assert_eq!(lines("pss/privileged"), [release]);
}

#[test]
fn a_value_is_traced_through_a_patch_and_to_the_file_of_a_generator() {
    let folder = with_release("valuesFrom: [{kind: ConfigMap, name: values}]");
    let kustomization = indoc! {"
        resources: [web.yaml]
        patches: [{path: patch.yaml}]
        configMapGenerator:
          - {name: values, namespace: shop, files: [values.yaml]}
        generatorOptions: {disableNameSuffixHash: true}
    "};
    folder.write("apps/kustomization.yaml", kustomization);
    folder.write(
        "apps/values.yaml",
        "# For the agent.\ncontext:\n  privileged: true\n",
    );
    folder.write(
        "apps/patch.yaml",
        helm_release("web", "values:\n  network:\n    host: true"),
    );
    let report = folder.report(".");
    let lines = |rule| lines(&folder, &report, rule);
    assert_eq!(
        lines("pss/privileged"),
        ["apps/values.yaml: privileged: true"]
    );
    assert_eq!(
        lines("pss/host-namespaces"),
        ["apps/patch.yaml: host: true"]
    );
}

#[test]
fn values_are_merged_in_the_order_that_flux_merges_them() {
    let folder = with_release(indoc! {"
        valuesFrom:
          - {kind: ConfigMap, name: first}
          - {kind: Secret, name: second, valuesKey: more}
          - {kind: Secret, name: second, valuesKey: open, targetPath: context.privileged}
          - {kind: ConfigMap, name: absent, optional: true}
        values: {network: {host: false}, context: {privileged: false}}
    "});
    let first = "data:\n  values.yaml: |\n    debug: true\n    network: {host: true}\n    \
                 context:\n      procMount: Unmasked";
    let second = "data: {more: ZGVidWc6IGZhbHNl}\nstringData:\n  open: 'true'";
    let stores = store("ConfigMap", "first", first) + &store("Secret", "second", second);
    folder.write("apps/stores.yaml", stores);
    let report = folder.report(".");
    let lines = |rule| lines(&folder, &report, rule);
    assert_eq!(lines("pss/host-namespaces"), [""; 0]);
    assert_eq!(lines("pss/privileged"), ["apps/stores.yaml: open: 'true'"]);
    assert_eq!(
        lines("pss/proc-mount"),
        ["apps/stores.yaml: procMount: Unmasked"]
    );
    assert_eq!(lines("plimsoll/unknown-value"), [""; 0]);
}

#[test]
fn values_that_are_encrypted_or_absent_give_a_warning_and_no_error() {
    let folder = with_release(indoc! {"
        valuesFrom:
          - {kind: Secret, name: sealed}
          - {kind: ConfigMap, name: absent}
    "});
    let sealed =
        "stringData: {values.yaml: 'ENC[AES256_GCM,data:a,type:str]'}\nsops: {version: 3.9.0}";
    folder.write("apps/sealed.yaml", store("Secret", "sealed", sealed));
    let ran = folder.check(".");
    assert_has(
        &ran.stdout,
        &[
            "Secret sealed is encrypted",
            "the inputs lack ConfigMap absent",
        ],
    );
    assert_eq!(places(&ran.json(), "plimsoll/unknown-value").len(), 2);
    assert_eq!(
        (ran.status, deployments(&ran.json())),
        (0, vec!["shop/web".to_owned()])
    );

    folder.write(
        "charts/web/templates/more.yaml",
        "{{ required \"a password\" .Values.password }}",
    );
    assert_has(
        &unchecked(&folder.report("."))[0],
        &["web: Secret sealed is encrypted", "a password"],
    );
}

#[test]
fn the_release_has_the_name_and_the_namespace_that_flux_gives_it() {
    let long = "a-very-lengthy-helm-release-name";
    let releases = local_release("web", "releaseName: stated")
        + &local_release("db", "targetNamespace: data")
        + &local_release(long, "targetNamespace: with-a-nice-long-namespace");
    let folder = with_release("");
    folder.write("apps/web.yaml", releases);
    let hash = folder.shell(&format!(
        "printf with-a-nice-long-namespace-{long} | sha256sum"
    ));
    let shortened = format!(
        "with-a-nice-long-namespace/with-a-nice-long-namespace-a-very-length-{}",
        &hash[..12]
    );
    assert_eq!(
        deployments(&folder.report(".")),
        ["shop/stated", "data/data-db", &shortened]
    );
}

#[test]
fn post_renderers_apply_and_a_finding_points_at_their_patch() {
    let folder = with_release(indoc! {"
        values:
          debug: true
          context:
            privileged: true
        postRenderers:
          - kustomize:
              patches:
                - target: {kind: Deployment}
                  patch: |
                    - {op: remove, path: /spec/template/spec/hostPID}
                    - {op: add, path: /spec/template/spec/hostIPC, value: true}
    "});
    let report = folder.report(".");
    let lines = |rule| lines(&folder, &report, rule);
    assert_eq!(lines("pss/privileged"), ["apps/web.yaml: privileged: true"]);
    let added = "apps/web.yaml: - {op: add, path: /spec/template/spec/hostIPC, value: true}";
    assert_eq!(lines("pss/host-namespaces"), [added]);
    assert!(!report.to_string().contains("plimsoll.dev/position"));
}

#[test]
fn values_files_replace_the_charts_own_and_tests_run_only_if_they_are_enabled() {
    let folder = with_release("");
    folder.write("charts/web/values.yaml", "debug: true");
    folder.write("charts/web/prod.yaml", "image: a\nnetwork:\n  host: true\n");
    let test = WEB.replace(
        "name: web",
        "name: test\n  annotations: {helm.sh/hook: test}",
    );
    folder.write("charts/web/templates/test.yaml", test);
    let release = local_release("web", "").replace(
        "chart: charts/web",
        "chart: charts/web, valuesFiles: [charts/web/prod.yaml]",
    );
    folder.write("apps/web.yaml", &release);
    let report = folder.report(".");
    assert_eq!(deployments(&report), ["shop/web"]);
    assert_eq!(
        lines(&folder, &report, "pss/host-namespaces"),
        ["charts/web/prod.yaml: host: true"]
    );

    folder.write("apps/web.yaml", release + "  test: {enable: true}\n");
    assert_eq!(deployments(&folder.report(".")), ["shop/web", "shop/test"]);
    assert_eq!(deployments(&folder.report("--skip-tests .")), ["shop/web"]);
}

#[test]
fn a_failing_chart_is_one_error_at_its_release_however_many_clusters_deploy_it() {
    let folder = with_release("values: {network: null}");
    folder.write("apps/db.yaml", local_release("db", "values: {debug: true}"));
    for cluster in ["prod", "test"] {
        folder.write(
            &format!("{cluster}/sync.yaml"),
            flux_kustomization("apps", "apps", ""),
        );
    }
    let ran = folder.check(".");
    assert_has(
        &only_error(&ran),
        &["./apps/web.yaml:2: HelmRelease shop/web: ", "nil pointer"],
    );
    assert_eq!(
        places(&ran.json(), "pss/host-namespaces"),
        ["./apps/db.yaml:2"]
    );
}

#[test]
fn without_helm_a_release_is_an_error_and_without_rendering_it_is_not_checked() {
    let folder = with_release("");
    folder.check_out("https://git.example.com/fleet");
    let ran = folder.without_tools("check --output json apps");
    assert_has(
        &only_error(&ran),
        &["HelmRelease shop/web", "helm is not on PATH"],
    );
    let unrendered = folder.without_tools("check --output json --no-render apps");
    assert_eq!(unchecked(&unrendered.json()), ["web: rendering is off"]);
    assert_eq!(unrendered.status, 0);
}

#[test]
fn a_kind_of_deployer_that_is_not_followed_never_passes() {
    let chart = "{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: web}}";
    let report = Folder::with(&[("chart.yaml", chart)]).report(".");
    assert_eq!(
        unchecked(&report),
        ["web: check does not follow this kind to what it deploys"]
    );
}
