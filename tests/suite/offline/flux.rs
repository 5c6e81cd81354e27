//! Flux Kustomizations.

use indoc::indoc;
use serde_json::json;

use crate::support::repository::*;
use crate::support::{Folder, assert_has};

fn privileged() -> String {
    format!("{WEB}{PRIVILEGED}")
}

/// What `flux bootstrap` leaves for a cluster, and a Kustomization of `apps` beside it.
fn add_cluster(folder: &Folder, name: &str, more: &str) {
    let own = flux_kustomization("flux-system", &format!("./clusters/{name}"), "");
    let write = |file: &str, text: &str| folder.write(&format!("clusters/{name}/{file}"), text);
    write("flux-system/sync.yaml", &own);
    write("flux-system/kustomization.yaml", "resources: [sync.yaml]");
    write("apps.yaml", &flux_kustomization("apps", "./apps", more));
}

fn settings(data: &str) -> String {
    let metadata = "{name: settings, namespace: flux-system}";
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{{data}}}}}")
}

#[test]
fn each_cluster_is_checked_with_its_own_variables_and_a_shared_finding_is_shown_once() {
    let web = privileged().replace("true", "${OPEN}");
    let web = web.replace(
        "      containers:",
        "      hostPID: true\n      containers:",
    );
    let folder = Folder::with(&[("apps/web.yaml", &web)]);
    let more = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";
    for (cluster, is_open) in [("prod", false), ("test", true)] {
        add_cluster(&folder, cluster, more);
        let text = settings(&format!("OPEN: '{is_open}'"));
        folder.write(&format!("clusters/{cluster}/settings.yaml"), text);
    }
    folder.check_out("https://git.example.com/fleet");

    let report = folder.report(".");
    let results = report["results"].as_array().unwrap();
    let webs = Vec::from_iter(results.iter().filter(|it| it["name"] == "web"));
    let build = |cluster| format!("Kustomization flux-system/apps of clusters/{cluster}");
    assert_eq!(report["summary"]["objects"], 8, "{:?}", objects(&report));
    assert_eq!(report["summary"]["workloads"], 2);
    assert_eq!(report["summary"]["denied"], 2);
    assert_eq!(webs[0]["build"], build("prod"));
    assert_eq!(webs[0]["findings"][0]["alsoIn"], json!([build("test")]));
    assert_eq!(places(&report, "pss/host-namespaces").len(), 1);
    assert_eq!(webs[1]["findings"][0]["rule"], "pss/privileged");
    assert_eq!(
        lines(&folder, &report, "pss/privileged"),
        ["apps/web.yaml: privileged: ${OPEN}"]
    );

    // The folder of one cluster leads to the rest of the checkout.
    let prod = folder.report("clusters/prod");
    assert_eq!(deployments(&prod), ["default/web"]);
    assert_eq!(places(&prod, "pss/privileged").len(), 0);

    // A cluster never borrows the values of another.
    std::fs::remove_file(folder.path("clusters/test/settings.yaml")).unwrap();
    let lack = "web: the variable OPEN has no default, and the inputs lack ConfigMap settings";
    assert_eq!(unchecked(&folder.report(".")), [lack]);
}

#[test]
fn its_fields_are_written_into_the_kustomization_and_a_finding_points_at_them() {
    let own = "{resources: [web.yaml], namePrefix: own-, namespace: own, \
               images: [{name: example.com/app, newName: other.example/app}]}";
    let more = indoc! {"
        targetNamespace: shop
        namePrefix: flux-
        components: [../extra, ../absent]
        ignoreMissingComponents: true
        commonMetadata: {labels: {team: shop}}
        images:
          - {name: example.com/app, newTag: latest}
        patches:
          - target: {kind: Deployment, name: web}
            patch: |
              - op: add
                path: /spec/template/spec/hostIPC
                value: true
          - patch: |
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: web}
              spec:
                template:
                  spec:
                    containers:
                      - name: app
                        securityContext:
                          privileged: true
    "};
    let rule = crate::support::objects::rule(
        "expected",
        "apps/deployments",
        "object.metadata.labels.team == 'shop' && \
         object.spec.template.spec.containers[0].image == 'other.example/app:latest'",
    );
    let policy = crate::support::objects::policy(json!({"images": {"allowed": ["example.com/*"]}}));
    let component =
        "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [db.yaml]}";
    let folder = Folder::with(&[
        ("repo/apps/web/kustomization.yaml", own),
        ("repo/apps/web/web.yaml", WEB),
        ("repo/apps/extra/kustomization.yaml", component),
        ("repo/apps/extra/db.yaml", &WEB.replace("web", "db")),
        (
            "repo/sync.yaml",
            &flux_kustomization("web", "/apps/web", more),
        ),
        ("policy.yaml", &crate::support::stream(&[rule, policy])),
    ]);
    let report = folder.report("--policy policy.yaml repo");
    assert_eq!(deployments(&report), ["shop/flux-db", "shop/flux-web"]);
    let lines = |rule| lines(&folder, &report, rule);
    assert_eq!(lines("custom/expected"), [""; 0]);
    assert_eq!(
        lines("pss/host-namespaces"),
        ["repo/sync.yaml: value: true"]
    );
    assert_eq!(
        lines("pss/privileged"),
        ["repo/sync.yaml: privileged: true"]
    );
    assert_has(&lines("image/allowed")[0], &["repo/sync.yaml", "newTag"]);
    assert_eq!(folder.read("repo/apps/web/kustomization.yaml"), own);
}

#[test]
fn a_folder_without_a_kustomization_is_scanned_as_flux_scans_it() {
    let folder = Folder::with(&[
        (
            "sync.yaml",
            &flux_kustomization("apps", "apps", "targetNamespace: shop"),
        ),
        ("apps/deep/web.yml", WEB),
        ("apps/db/kustomization.yaml", "resources: [db.yaml]"),
        ("apps/db/db.yaml", &WEB.replace("web", "db")),
        ("apps/db/spare.yaml", &WEB.replace("web", "spare")),
        ("apps/.sops.yaml", "creation_rules: []"),
        ("apps/notes/list.yaml", "- not an object"),
        ("apps/deep/draft.yaml", "- not an object"),
        ("apps/deep/.sourceignore", "draft.*"),
        (".sourceignore", "notes/"),
    ]);
    assert_eq!(
        deployments(&folder.report(".")),
        ["default/spare", "shop/db", "shop/web"]
    );
    folder.shell("mkdir empty; sed -i 's/path: apps/path: empty/' sync.yaml");
    assert_eq!(objects(&folder.report("sync.yaml")), ["Kustomization/apps"]);
}

#[test]
fn a_kustomization_is_followed_as_its_parent_patches_it_and_in_any_order_of_files() {
    let patch = indoc! {"
        patches:
          - target: {kind: Kustomization}
            patch: '- {op: add, path: /spec/targetNamespace, value: shop}'
    "};
    for (parent, child) in [("a", "z"), ("z", "a")] {
        let folder = Folder::with(&[
            (
                &format!("{parent}/sync.yaml"),
                &flux_kustomization("parent", child, patch),
            ),
            (
                &format!("{child}/sync.yaml"),
                &flux_kustomization("child", "web", ""),
            ),
            (
                &format!("{child}/kustomization.yaml"),
                "resources: [sync.yaml]",
            ),
            ("web/web.yaml", WEB),
        ]);
        let report = folder.report(".");
        assert_eq!(
            objects(&report),
            [
                "Kustomization/parent",
                "Kustomization/child",
                "Deployment/web"
            ]
        );
        assert_eq!(deployments(&report), ["shop/web"]);
    }
}

#[test]
fn a_namespace_that_another_kustomization_deploys_gives_its_labels() {
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, \
                     labels: {pod-security.kubernetes.io/enforce: restricted}}}";
    let both = flux_kustomization("apps", "apps", "targetNamespace: shop")
        + &flux_kustomization("namespaces", "namespaces", "");
    let folder = Folder::with(&[
        ("cluster/sync.yaml", &both),
        ("namespaces/shop.yaml", namespace),
        ("apps/web.yaml", WEB),
    ]);
    assert_eq!(places(&folder.report("."), "pss/seccomp").len(), 1);
}

#[test]
fn an_artifact_is_traced_to_the_folder_that_it_copies() {
    let generator = indoc! {"
        ---
        apiVersion: source.extensions.fluxcd.io/v1beta1
        kind: ArtifactGenerator
        metadata: {name: all, namespace: flux-system}
        spec:
          sources: [{alias: repo, kind: OCIRepository, name: flux-system}]
          artifacts:
            - {name: apps, copy: [{from: '@repo/src/apps/**', to: '@artifact/all/'}]}
    "};
    let sync = flux_kustomization("apps", "./all/web", "targetNamespace: shop");
    let sync = sync.replace(
        "GitRepository, name: flux-system",
        "ExternalArtifact, name: apps",
    );
    let folder = Folder::with(&[
        ("pushed/cluster/sync.yaml", &format!("{sync}{generator}")),
        ("pushed/src/apps/web/web.yaml", WEB),
    ]);
    assert_eq!(deployments(&folder.report(".")), ["shop/web"]);

    let merging = generator.replace(
        "}]}",
        "}, {from: '@repo/a.yaml', to: '@artifact/all/web/'}]}",
    );
    folder.write("pushed/cluster/sync.yaml", sync + &merging);
    assert_has(&only_error(&folder.check(".")), &["not a plain copy"]);
}

#[test]
fn bad_input_is_one_error_that_names_the_object_and_hides_no_other_finding() {
    let sync = |name, path, more| flux_kustomization(name, path, more);
    type Files<'a> = &'a [(&'a str, String)];
    let cases: [(Files, &[&str]); 8] = [
        (
            &[("bad.yaml", sync("bad", "./absent", ""))],
            &["bad.yaml:7", "absent does not exist"],
        ),
        (
            &[("bad.yaml", sync("bad", "good/web.yaml", ""))],
            &["is not a folder"],
        ),
        (
            &[("bad.yaml", sync("bad", "[a]", ""))],
            &["spec.path: expected a string"],
        ),
        (
            &[("bad.yaml", sync("bad", "good", "components: [../absent]"))],
            &["spec.components[0]"],
        ),
        (
            &[
                ("a/bad.yaml", sync("bad", "b", "")),
                ("b/b.yaml", sync("b", "a", "")),
            ],
            &["cycle: Kustomization flux-system/bad deploys Kustomization flux-system/b deploys"],
        ),
        (
            &[(
                "bad.yaml",
                sync("bad", "good", "dependsOn: [{name: b}]")
                    + &sync("b", "good", "dependsOn: [{name: bad}]"),
            )],
            &["bad depends on b depends on bad"],
        ),
        (
            &[
                ("bad.yaml", sync("bad", "a", "")),
                ("a/kustomization.yaml", "resources: [absent.yaml]".into()),
            ],
            &["a/kustomization.yaml:1", "absent.yaml does not exist"],
        ),
        (
            &[
                (
                    "bad.yaml",
                    sync("bad", "a", "postBuild: {substitute: {A: b}}"),
                ),
                ("a/a.yaml", settings("a: '${a.b}'")),
            ],
            &[
                "a/a.yaml:1",
                "ConfigMap settings",
                "${a.b} is not a variable",
            ],
        ),
    ];
    for (files, words) in cases {
        let folder = Folder::with(&[
            ("good.yaml", &sync("good", "good", "")),
            ("good/web.yaml", &privileged()),
        ]);
        for (name, text) in files {
            folder.write(name, text);
        }
        let ran = folder.check(".");
        let error = only_error(&ran);
        assert_has(
            &error,
            &[&["Kustomization flux-system/bad: "], words].concat(),
        );
        assert_eq!(
            places(&ran.json(), "pss/privileged"),
            ["./good/web.yaml:14"],
            "{error}"
        );
    }
}

#[test]
fn a_broken_file_does_not_hide_the_kustomizations_beside_it() {
    let folder = Folder::with(&[("apps/web.yaml", &privileged())]);
    add_cluster(&folder, "prod", "targetNamespace: shop");
    folder.write(
        "clusters/prod/broken/kustomization.yaml",
        "resources: [absent.yaml]",
    );
    let ran = folder.check(".");
    assert_has(
        &only_error(&ran),
        &["flux-system/flux-system", "absent.yaml"],
    );
    assert_eq!(deployments(&ran.json()), ["shop/web"]);
}

#[test]
fn an_excluded_path_is_not_deployed_and_its_deployer_is_shown_as_not_checked() {
    let folder = Folder::with(&[
        ("repo/sync.yaml", &flux_kustomization("apps", "apps", "")),
        ("repo/apps/web.yaml", &privileged()),
        ("repo/apps/db/kustomization.yaml", "resources: [db.yaml]"),
        ("repo/apps/db/db.yaml", &WEB.replace("web", "db")),
    ]);
    for pattern in ["apps", "apps/", "apps/**", "./repo/apps", "**/apps/**"] {
        let report = folder.report(&format!("--exclude {pattern} repo"));
        assert_eq!(
            unchecked(&report),
            ["apps: --exclude leaves out its path"],
            "{pattern}"
        );
        assert_eq!(objects(&report), ["Kustomization/apps"]);
    }
    assert_eq!(
        deployments(&folder.report("--exclude web.yaml repo")),
        ["default/db"]
    );
    assert_eq!(
        deployments(&folder.report("--exclude db.yaml repo")),
        ["default/web"]
    );
    folder.check("--exclude [a repo").failed(2, &["--exclude"]);
}

#[test]
fn fix_writes_the_defaults_of_the_namespace_that_a_manifest_is_deployed_to() {
    let folder = Folder::with(&[
        (
            "sync.yaml",
            &flux_kustomization("apps", "apps", "targetNamespace: shop"),
        ),
        ("apps/web.yaml", WEB),
    ]);
    let hardening = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "shop"}},
        "podSecurity": {"harden": true},
    });
    folder.write(
        ".policy.yaml",
        crate::support::objects::policy(hardening).to_string(),
    );
    let fixed = folder.report("--policy .policy.yaml --fix .");
    assert_eq!(deployments(&fixed), ["shop/web"]);
    assert_has(
        &folder.read("apps/web.yaml"),
        &["ndots", "allowPrivilegeEscalation: false"],
    );
}

#[test]
fn files_with_windows_line_endings_and_byte_order_marks_give_the_same_report() {
    let files = [
        (
            "sync.yaml",
            flux_kustomization("apps", "apps", "postBuild: {substitute: {A: 'true'}}"),
        ),
        (
            "apps/kustomization.yaml",
            "resources:\n  - web.yaml\n".to_owned(),
        ),
        ("apps/web.yaml", privileged().replace("true", "${A}")),
    ];
    let [clean, saved] = [("", "\n"), ("\u{feff}", "\r\n")].map(|(mark, ending)| {
        let folder = Folder::new();
        for (name, text) in &files {
            folder.write(name, format!("{mark}{}", text.replace('\n', ending)));
        }
        folder.report(".")
    });
    assert_eq!(places(&clean, "pss/privileged"), ["./apps/web.yaml:14"]);
    assert_eq!(clean, saved);
}

#[test]
fn a_component_with_variables_that_nothing_uses_gets_a_notice() {
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, \
                     resources: [web.yaml]}";
    let folder = Folder::with(&[
        ("web.yaml", WEB),
        ("spare/kustomization.yaml", component),
        ("spare/web.yaml", &privileged().replace("true", "${OPEN}")),
    ]);
    folder
        .check(".")
        .warned(&["spare/web.yaml: not checked", "Component"]);
}

#[test]
fn a_path_that_only_another_branch_has_is_remote() {
    let url = "https://git.example.com/fleet";
    let sync =
        flux_kustomization("team", "absent", "").replace("name: flux-system}", "name: team}");
    let folder = Folder::new();
    folder.check_out(url);
    for (branch, cause) in [
        ("main", "absent does not exist"),
        ("team", "refs/heads/team is remote"),
    ] {
        let source = json!({
            "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
            "metadata": {"name": "team"}, "spec": {"url": url, "ref": {"branch": branch}},
        });
        folder.write("sync.yaml", format!("{sync}---\n{source}"));
        assert_has(&only_error(&folder.check(".")), &[cause]);
    }
}

#[test]
fn a_finding_that_spreads_to_another_cluster_is_new_and_every_format_names_both() {
    let folder = Folder::with(&[("apps/web.yaml", &privileged())]);
    add_cluster(&folder, "test", "");
    folder.write(".baseline.json", folder.check(".").stdout);
    add_cluster(&folder, "prod", "");
    let spread = folder.report("--baseline .baseline.json .");
    assert_eq!(
        spread["baseline"],
        json!({"known": 1, "new": 1, "gone": []})
    );
    folder.write(".baseline.json", folder.check(".").stdout);
    let settled = folder.report("--baseline .baseline.json .");
    assert_eq!(
        settled["baseline"],
        json!({"known": 2, "new": 0, "gone": []})
    );

    let output = |format| {
        folder
            .with_tools(&format!("check --output {format} ."))
            .stdout
    };
    for format in ["text", "sarif", "markdown", "html", "csv"] {
        assert_has(&output(format), &["of clusters/prod", "of clusters/test"]);
    }
    assert_eq!(output("junit").matches("<failure").count(), 2);
}

#[test]
fn a_file_that_is_broken_is_an_error_at_its_line_and_the_files_beside_it_are_checked() {
    let folder = Folder::with(&[
        (
            "sync.yaml",
            &flux_kustomization("apps", "apps", "targetNamespace: shop"),
        ),
        ("apps/web.yaml", WEB),
        ("apps/values.yaml", "# Not for Flux.\nreplicas: 2"),
    ]);
    let ran = folder.check(".");
    assert_has(
        &only_error(&ran),
        &["apps/values.yaml:2: Kustomization flux-system/apps: not a"],
    );
    assert_eq!(deployments(&ran.json()), ["shop/web"]);
}

#[test]
fn a_typo_in_the_kind_or_group_of_a_deployer_is_an_error() {
    let sync = flux_kustomization("apps", "apps", "");
    for (right, wrong) in [
        ("kind: Kustomization", "kind: Kustomisation"),
        ("kustomize.", "kustomise."),
    ] {
        let folder = Folder::with(&[("sync.yaml", &sync.replace(right, wrong))]);
        assert_has(
            &only_error(&folder.check(".")),
            &["sync.yaml:3", "did you mean Kustomization of"],
        );
    }
}
