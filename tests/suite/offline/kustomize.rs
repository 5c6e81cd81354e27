//! `check` on kustomizations, with the real kubectl.

use std::os::unix::fs::symlink;

use indoc::indoc;
use serde_json::{Value, json};

use crate::support::file_server::FileServer;
use crate::support::objects::policy;
use crate::support::repository::{PRIVILEGED, WEB, objects, only_error, places};
use crate::support::{Folder, NONE, assert_has};

/// It puts a container before the base's, and changes that one at line 12.
const PATCH: &str = indoc! {"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      template:
        spec:
          containers:
            - name: proxy
              image: example.com/proxy:1
            - name: app
              securityContext:
                privileged: true
"};

const BUDGET: &str = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, \
    spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}";

fn with_base(web: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("base/kustomization.yaml", "resources: [web.yaml]");
    folder.write("base/web.yaml", web);
    folder
}

fn report(folder: &Folder, arguments: &str) -> Value {
    let ran = folder.with_tools(&format!("check --output json {arguments}"));
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.json()
}

#[test]
fn a_base_is_checked_only_through_its_overlays_and_a_finding_points_at_the_patch() {
    let prod = "{resources: [../base], namePrefix: prod-, patches: [{path: patch.yaml}]}";
    let folder = with_base(
        WEB,
        &[
            ("dev/Kustomization", "resources: [../base]"),
            ("prod/kustomization.yml", prod),
            ("prod/patch.yaml", PATCH),
        ],
    );
    let all = report(&folder, ".");
    assert_eq!(objects(&all), ["Deployment/web", "Deployment/prod-web"]);
    assert_eq!(places(&all, "pss/privileged"), ["./prod/patch.yaml:12"]);
    assert_eq!(all["results"][1]["file"], "./base/web.yaml");
    assert_eq!(all["results"][1]["build"], "./prod");
    let with_base = objects(&report(&folder, "base prod"));
    assert_eq!(with_base, ["Deployment/web", "Deployment/prod-web"]);

    let restricted = report(&folder, "--profile restricted prod");
    let contexts = ["prod/patch.yaml:8", "prod/patch.yaml:11"];
    assert_eq!(places(&restricted, "pss/capabilities"), contexts);
    assert_has(
        &folder.with_tools("check prod").stdout,
        &["prod-web (built from prod)", "prod/patch.yaml:12"],
    );
}

#[test]
fn a_finding_points_at_the_base_only_where_that_says_the_same() {
    let flip = indoc! {"
        resources: [../base]
        patches:
          - target: {name: web}
            patch: |
              - op: replace
                path: /spec/template/spec/containers/0/securityContext/privileged
                value: true
    "};
    let unprivileged = format!("{WEB}{PRIVILEGED}").replace("true", "false");
    let folder = with_base(&unprivileged, &[("prod/kustomization.yaml", flip)]);
    let found = places(&report(&folder, "prod"), "pss/privileged");
    assert_eq!(found, ["base/web.yaml:1"]);

    folder.write("base/web.yaml", format!("{WEB}{PRIVILEGED}"));
    let found = places(&report(&folder, "prod"), "pss/privileged");
    assert_eq!(found, ["base/web.yaml:14"]);
}

#[test]
fn a_finding_points_at_the_operation_of_a_json_patch() {
    let operations = indoc! {"
        - {op: add, path: /spec/replicas, value: 2}
        - {op: add, path: /spec/template/spec/hostNetwork, value: true}
        - op: add
          path: /spec/template/spec/containers/-
          value: {name: proxy, image: proxy, securityContext: {privileged: true}}
    "};
    let prod = "{resources: [../base], patches: [{path: patch.yaml, target: {name: web}}]}";
    let files = [
        ("prod/kustomization.yaml", prod),
        ("prod/patch.yaml", operations),
    ];
    let found = report(&with_base(&format!("{WEB}{PRIVILEGED}"), &files), "prod");
    assert_eq!(places(&found, "pss/host-namespaces"), ["prod/patch.yaml:2"]);
    assert_eq!(
        places(&found, "pss/privileged"),
        ["prod/patch.yaml:5", "base/web.yaml:14"]
    );
}

#[test]
fn each_build_is_its_own_context() {
    let overlay = |count| {
        format!("{{resources: [../base, pdb.yaml], replicas: [{{name: web, count: {count}}}]}}")
    };
    let folder = with_base(
        WEB,
        &[
            ("dev/kustomization.yaml", &overlay(1)),
            ("dev/pdb.yaml", BUDGET),
            ("prod/kustomization.yaml", &overlay(3)),
            ("prod/pdb.yaml", BUDGET),
        ],
    );
    let all = report(&folder, "--select pdb/no-disruptions .");
    let results = all["results"].as_array().unwrap().iter();
    let blocked = results.filter(|result| result["findings"] != json!([]));
    let mut builds: Vec<_> = blocked.map(|result| &result["build"]).collect();
    builds.dedup();
    assert_eq!(builds, ["./dev"]);
}

#[test]
fn components_count_through_their_users_and_unused_manifests_by_themselves() {
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, \
                     patches: [{path: patch.yaml}]}";
    let prod = "{resources: [../base], components: [../root]}";
    let folder = with_base(
        WEB,
        &[
            ("base/spare.yaml", &WEB.replace("name: web", "name: spare")),
            ("root/kustomization.yaml", component),
            ("root/patch.yaml", PATCH),
            ("prod/kustomization.yaml", prod),
        ],
    );
    let all = report(&folder, ".");
    assert_eq!(objects(&all), ["Deployment/spare", "Deployment/web"]);
    assert_eq!(places(&all, "pss/privileged"), ["./root/patch.yaml:12"]);
    folder
        .with_tools("check base root")
        .warned(&["root/patch.yaml: not checked, because it is a patch that no build uses"]);
}

#[test]
fn our_tracing_leaves_no_mark_on_a_built_object() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a}]}}";
    let folder = with_base(pod, &[]);
    let patch = |path| report(&folder, path)["results"][0]["patch"].clone();
    assert_ne!(patch("base"), json!([]));
    assert_eq!(patch("base"), patch("base/web.yaml"));
}

#[test]
fn a_failed_build_is_one_error_and_hides_no_other() {
    for (kustomization, words) in [
        ("resources: [../base, lost.yaml]", "lost.yaml"),
        ("resources: [../base, .]", "cycle"),
        ("resources: [../base, loop]", "cycle"),
        ("resources: [../base", "invalid YAML"),
        ("resorces: [../base]", "resorces"),
    ] {
        let folder = with_base(WEB, &[("prod/kustomization.yaml", kustomization)]);
        symlink(".", folder.path("prod/loop")).unwrap();
        folder.write("other.yaml", format!("{WEB}{PRIVILEGED}"));
        let ran = folder.with_tools("check --output json base prod other.yaml");
        assert_has(&only_error(&ran), &["prod/kustomization.yaml", words]);
        assert_eq!(places(&ran.json(), "pss/privileged"), ["other.yaml:14"]);
    }
}

#[test]
fn kustomizations_that_include_each_other_are_an_error() {
    let folder = Folder::with(&[
        ("a/kustomization.yaml", "resources: [../b]"),
        ("b/kustomization.yaml", "resources: [../a]"),
    ]);
    let ran = folder.with_tools("check --output json .");
    assert_has(&only_error(&ran), &["cycle"]);
}

#[test]
fn nothing_is_fetched_at_any_depth_unless_that_is_allowed() {
    let folder = Folder::with(&[
        ("prod/kustomization.yaml", "resources: [../base]"),
        ("site/web.yaml", &format!("{WEB}{PRIVILEGED}")),
    ]);
    let server = FileServer::start(folder.path("site"));
    let url = format!("{}/web.yaml", server.url);
    let plugin = format!("{{apiVersion: builtin, kind: PatchTransformer, path: '{url}'}}");
    folder.write("base/plugin.yaml", &plugin);
    folder.write("base/more/plugin.yaml", &plugin);
    folder.write("base/more/kustomization.yaml", "resources: [plugin.yaml]");
    for base in [
        format!("Resources: ['{url}']"),
        format!("components: ['{url}']"),
        "bases: ['git@127.0.0.1:shop/base.git']".to_owned(),
        format!("patches: [{{path: '{url}'}}]"),
        format!("configMapGenerator: [{{name: a, files: ['key={url}']}}]"),
        format!("helmCharts: [{{name: web, repo: '{url}'}}]"),
        format!("transformers: [\"{plugin}\"]"),
        "transformers: [plugin.yaml]".to_owned(),
        "transformers: [more]".to_owned(),
        format!("resources: ['{url}']"),
    ] {
        folder.write("base/kustomization.yaml", &base);
        let ran = folder.with_tools("check --output json prod");
        assert_has(&only_error(&ran), &["base/", ":1: ", "--allow-remote"]);
        assert_eq!(server.requests(), 0, "{base}");
    }
    let fetched = report(&folder, "--allow-remote prod");
    assert_eq!(objects(&fetched), ["Deployment/web"]);
    assert_eq!(places(&fetched, "pss/privileged").len(), 1);
}

#[test]
fn no_plugin_runs() {
    let function = indoc! {"
        apiVersion: example.com/v1
        kind: Stamp
        metadata:
          name: stamp
          annotations: {config.kubernetes.io/function: 'exec: {path: ./.bin/stamp}'}
    "};
    let folder = Folder::with(&[
        ("kustomization.yaml", "generators: [stamp.yaml]"),
        ("stamp.yaml", function),
    ]);
    folder.stand_in("stamp", &format!("touch {}", folder.path("ran")));
    let ran = folder.with_tools("check --output json .");
    assert_has(&only_error(&ran), &["plugin"]);
    assert!(!std::fs::exists(folder.path("ran")).unwrap());
}

#[test]
fn without_a_tool_the_run_fails_and_plain_files_are_still_checked() {
    let folder = with_base(&format!("{WEB}{PRIVILEGED}"), &[]);
    let unasked = folder.with_tools("check --output json --no-render base");
    let unable = folder.without_tools("check --output json base");
    for ran in [&unasked, &unable] {
        assert_eq!(places(&ran.json(), "pss/privileged"), ["base/web.yaml:14"]);
        assert_eq!(ran.json()["results"][0]["build"], Value::Null);
    }
    assert_eq!((unasked.status, &*unasked.stderr), (1, ""));
    unable.failed(2, &["neither kustomize nor kubectl"]);
}

#[test]
fn a_kustomization_that_is_named_as_a_file_builds_its_folder() {
    let folder = with_base(&format!("{WEB}{PRIVILEGED}"), &[("other.yaml", WEB)]);
    for others in ["", "other.yaml", "base/web.yaml"] {
        let built = report(&folder, &format!("base/kustomization.yaml {others}"));
        assert_eq!(places(&built, "pss/privileged"), ["base/web.yaml:14"]);
    }
    folder
        .with_tools("check --no-render base/kustomization.yaml other.yaml")
        .warned(&["base/kustomization.yaml: not built"]);
}

#[test]
fn a_file_of_flux_that_has_the_name_is_a_manifest() {
    let flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, \
                metadata: {name: apps}, spec: {path: ./apps}}";
    let folder = Folder::with(&[("kustomization.yaml", flux)]);
    let unrendered = report(&folder, "--no-render .");
    assert_eq!(objects(&unrendered), ["Kustomization/apps"]);
}

#[test]
fn fix_edits_a_base_and_no_patch_and_reports_the_new_build() {
    let whole_patch = format!("{WEB}          args: [--fast]\n");
    let prod = "{resources: [../base], patches: [{path: patch.yaml}]}";
    let folder = with_base(
        WEB,
        &[
            ("prod/kustomization.yaml", prod),
            ("prod/patch.yaml", &whole_patch),
        ],
    );
    let forecast = json!([{"file": "base/web.yaml", "rules": ["dns/ndots", "dns/options"]}]);
    assert_eq!(report(&folder, "base prod")["wouldFix"], forecast);
    let fixed = report(&folder, "--fix .");
    assert_eq!(objects(&fixed), ["Deployment/web"]);
    assert_has(&folder.read("base/web.yaml"), &["ndots"]);
    assert_eq!(folder.read("prod/patch.yaml"), whole_patch);
}

#[test]
fn fix_writes_nothing_into_a_base_that_an_overlay_could_not_run_with() {
    let hardened = policy(json!({"podSecurity": {"harden": true}})).to_string();
    let prod = "{resources: [../base], patches: [{path: patch.yaml}]}";
    let folder = with_base(
        WEB,
        &[
            ("policy.yaml", &hardened),
            ("dev/kustomization.yaml", "resources: [../base]"),
            ("prod/kustomization.yaml", prod),
            ("prod/patch.yaml", PATCH),
        ],
    );
    // The API server refuses a privileged container that may not escalate.
    folder
        .with_tools("check --policy policy.yaml --fix base dev prod")
        .failed(
            1,
            &["not fixed: base/web.yaml", "harden/privilege-escalation"],
        );
    assert!(!folder.read("base/web.yaml").contains("allowPrivilege"));
    assert_has(&folder.read("base/web.yaml"), &["ndots"]);

    let without_prod = "check --policy policy.yaml --fix base dev";
    folder.with_tools(without_prod).ok();
    assert_has(&folder.read("base/web.yaml"), &["allowPrivilege"]);
}

#[test]
fn a_suggestion_admits_what_is_built() {
    let prod = "{resources: [../base], namespace: shop, namePrefix: prod-}";
    let web = format!("{WEB}{PRIVILEGED}");
    let folder = with_base(&web, &[("prod/kustomization.yaml", prod)]);
    let suggested = folder.with_tools("suggest base prod").ok();
    assert_has(&suggested, &["namespaces: [shop]", "names: [prod-web]"]);
    folder.write("suggested.yaml", suggested);
    let after = report(&folder, "--policy suggested.yaml base prod");
    assert_eq!(places(&after, "pss/privileged"), NONE);
}

#[test]
fn fix_leaves_alone_the_base_of_a_build_that_fails() {
    let prod = ("prod/kustomization.yaml", "resources: [../base, gone.yaml]");
    let folder = with_base(WEB, &[prod]);
    folder.with_tools("check --fix .").failed(2, &["gone.yaml"]);
    assert_eq!(folder.read("base/web.yaml"), WEB);
}

#[test]
fn a_build_without_objects_is_named() {
    let folder = with_base(WEB, &[("empty/kustomization.yaml", "resources: []")]);
    folder
        .with_tools("check base empty")
        .warned(&["empty/kustomization.yaml", "no Kubernetes objects"]);
}

#[test]
fn a_file_outside_the_folder_needs_the_load_restrictor() {
    let folder = Folder::with(&[
        ("prod/kustomization.yaml", "resources: [../shared/web.yaml]"),
        ("shared/web.yaml", WEB),
    ]);
    assert_has(&only_error(&folder.check("prod")), &["--load-restrictor"]);
    let allowed = report(&folder, "--load-restrictor LoadRestrictionsNone prod");
    assert_eq!(objects(&allowed), ["Deployment/web"]);
}
