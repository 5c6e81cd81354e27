//! Argo CD's Applications and ApplicationSets.

use indoc::{formatdoc, indoc};
use serde_json::json;

use crate::support::objects::rule;
use crate::support::repository::*;
use crate::support::{Folder, assert_has};

const URL: &str = "https://git.example.com/fleet.git";

/// A checkout with a chart, whose remote is spelt otherwise than in the Applications.
fn checkout(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.add_chart("charts/web");
    folder.check_out("git@git.example.com:fleet");
    folder
}

fn app(name: &str, path: &str, more: &str) -> String {
    let more = String::from_iter(more.lines().map(|line| format!("  {line}\n")));
    application(
        name,
        &format!("source:\n  repoURL: {URL}\n  path: {path}\n{more}"),
    )
}

/// An ApplicationSet of the chart, with these further lines in its `spec`.
fn set(name: &str, namespace: &str, more: &str) -> String {
    let more = String::from_iter(more.lines().map(|line| format!("  {line}\n")));
    formatdoc! {"
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {{name: all, namespace: argocd}}
        spec:
          template:
            metadata: {{name: '{name}'}}
            spec:
              destination: {{name: in-cluster, namespace: '{namespace}'}}
              source: {{repoURL: '{URL}', path: charts/web}}
        {more}"}
}

#[test]
fn a_chart_takes_its_files_then_its_values_and_then_its_parameters() {
    let helm = indoc! {"
        helm:
          releaseName: front
          ignoreMissingValueFiles: true
          valueFiles: [absent.yaml, '/values/$ARGOCD_APP_NAME-*.yaml']
          values: |
            network: {host: false}
            context:
              procMount: Unmasked
              privileged: false
          parameters:
            - {name: context.privileged, value: 'true'}
            - {name: image, value: 'a,$ARGOCD_APP_NAMESPACE'}
    "};
    let expected = "object.spec.template.spec.containers[0].image == 'a,shop'";
    let folder = checkout(&[
        ("app.yaml", &app("web", "charts/web", helm)),
        (
            "values/web-1.yaml",
            "network: {host: true}\ncontext:\n  capabilities:\n    add: [NET_RAW]",
        ),
        (
            ".policy.yaml",
            &rule("image", "apps/deployments", expected).to_string(),
        ),
    ]);
    let report = folder.report("--policy .policy.yaml .");
    assert_eq!(deployments(&report), ["shop/front"]);
    let lines = |rule| lines(&folder, &report, rule);
    assert_eq!(
        [lines("pss/host-namespaces"), lines("custom/image")],
        [[""; 0]; 2]
    );
    assert_eq!(
        lines("pss/capabilities"),
        ["values/web-1.yaml: add: [NET_RAW]"]
    );
    assert_eq!(lines("pss/proc-mount"), ["app.yaml: procMount: Unmasked"]);
    assert_eq!(
        lines("pss/privileged"),
        ["app.yaml: - {name: context.privileged, value: 'true'}"]
    );

    folder.write(
        "charts/web/.argocd-source-web.yaml",
        "helm:\n  releaseName: other\n  parameters: [{name: network.host, value: 'true'}]",
    );
    let report = folder.report(".");
    assert_eq!(deployments(&report), ["shop/other"]);
    assert_eq!(
        places(&report, "pss/host-namespaces"),
        ["charts/web/.argocd-source-web.yaml:3"]
    );
}

#[test]
fn several_sources_are_one_context_and_one_that_fails_hides_no_other() {
    let sources = formatdoc! {"
        sources:
          - {{repoURL: '{URL}', path: charts/web, helm: {{valueFiles: [$own/values.yaml]}}}}
          - {{repoURL: '{URL}', ref: own}}
          - {{repoURL: '{URL}', path: extra}}
          - {{repoURL: 'https://git.example.com/other.git', path: extra}}
    "};
    let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, \
                  spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}";
    let folder = checkout(&[
        ("app.yaml", &application("web", &sources)),
        ("values.yaml", "network:\n  host: true"),
        ("extra/budget.yaml", budget),
    ]);
    let ran = folder.check(".");
    assert_has(&only_error(&ran), &["app.yaml:11", "other.git is remote"]);
    assert_eq!(
        places(&ran.json(), "pss/host-namespaces"),
        ["./values.yaml:2"]
    );
    assert_has(&ran.stdout, &["pdb/no-disruptions"]);
    assert_has(
        &unchecked(&folder.report("--skip-remote ."))[0],
        &["web: the repository"],
    );
}

#[test]
fn a_kustomization_takes_the_overrides() {
    let kustomize = indoc! {"
        kustomize:
          namePrefix: prod-
          images: ['example.com/app=other.example/app:2']
          replicas: [{name: web, count: '4'}]
          commonLabels: {team: shop}
          commonAnnotations: {owner: shop}
          patches:
            - target: {kind: Deployment}
              patch: |
                - {op: add, path: /spec/template/spec/hostPID, value: true}
    "};
    let expected = "object.spec.replicas == 4 && object.spec.selector.matchLabels.team == 'shop' \
        && object.metadata.annotations.owner == 'shop' \
        && object.spec.template.spec.containers[0].image == 'other.example/app:2'";
    let folder = Folder::with(&[
        ("app.yaml", &app("web", "base", kustomize)),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", WEB),
        (
            ".policy.yaml",
            &rule("all", "apps/deployments", expected).to_string(),
        ),
    ]);
    let report = folder.report("--policy .policy.yaml .");
    assert_eq!(deployments(&report), ["shop/prod-web"]);
    assert_eq!(places(&report, "custom/all"), [""; 0]);
    assert_has(
        &lines(&folder, &report, "pss/host-namespaces")[0],
        &["app.yaml: - {op: add"],
    );
}

#[test]
fn a_directory_has_the_files_that_its_settings_select() {
    let named = |name| WEB.replace("web", name);
    let folder = Folder::with(&[
        ("all/web.yaml", WEB),
        ("all/deep/db.yml", &named("db")),
        ("all/deep/draft.yaml", &named("draft")),
        (
            "all/marked.yaml",
            &format!("# +argocd:skip-file-rendering\n{}", named("marked")),
        ),
    ]);
    let deployed = |more| {
        folder.write("app.yaml", app("all", "all", more));
        let mut all = deployments(&folder.report("."));
        all.retain(|it| it.starts_with("shop/"));
        all
    };
    assert_eq!(deployed("helm: {}"), ["shop/web"]);
    assert_eq!(
        deployed("directory: {recurse: true, exclude: '{*draft*,web.yaml}'}"),
        ["shop/db"]
    );

    folder.write("all/more.jsonnet", "{}");
    folder.write("app.yaml", app("all", "all", ""));
    let ran = folder.check(".");
    assert_has(
        &only_error(&ran),
        &["Application argocd/all", "more.jsonnet is Jsonnet"],
    );
    assert!(deployments(&ran.json()).contains(&"shop/web".to_owned()));
}

#[test]
fn the_applications_that_a_chart_makes_are_followed_and_may_deploy_each_other() {
    let both = app("web", "charts/web", "") + &app("argo", "argo", "");
    let folder = checkout(&[
        (
            "root/Chart.yaml",
            "{apiVersion: v2, name: root, version: 1.0.0}",
        ),
        (
            "root/templates/apps.yaml",
            &both.replace("charts/web", "charts/{{ \"web\" }}"),
        ),
        ("argo/root.yaml", &app("root", "root", "")),
    ]);
    let report = folder.report(".");
    assert_eq!(deployments(&report), ["shop/web"]);
    assert_eq!(report["summary"]["objects"], 4, "{:?}", objects(&report));
}

#[test]
fn a_chart_that_makes_applications_without_end_is_stopped() {
    let endless = app("'{{ .Release.Name }}x'", "endless", "");
    let folder = Folder::with(&[
        (
            "endless/Chart.yaml",
            "{apiVersion: v2, name: endless, version: 1.0.0}",
        ),
        ("endless/templates/app.yaml", &endless),
    ]);
    assert_has(
        &only_error(&folder.check(".")),
        &["a chain of more than 16"],
    );
}

#[test]
fn the_labels_of_a_namespace_that_argo_cd_creates_apply() {
    let policy = "  syncPolicy:\n    syncOptions: [CreateNamespace=true]\n    \
                  managedNamespaceMetadata: \
                  {labels: {pod-security.kubernetes.io/enforce: restricted}}";
    let folder = checkout(&[("app.yaml", &(app("web", "charts/web", "") + policy))]);
    assert_eq!(places(&folder.report("."), "pss/seccomp").len(), 1);
}

#[test]
fn the_generators_give_their_parameters_in_both_template_languages() {
    let folder = checkout(&[
        ("teams/Shop_A/config.json", r#"{"team": {"name": "shop"}}"#),
        ("teams/bank/config.json", r#"[{"team": {"name": "bank"}}]"#),
        ("teams/old/notes.txt", ""),
    ]);
    let folders = format!(
        "git: {{repoURL: '{URL}', \
         directories: [{{path: teams/*}}, {{path: '*/old', exclude: true}}]}}"
    );
    let files = |path| format!("git: {{repoURL: '{URL}', files: [{{path: '{path}'}}]}}");
    let list = "list: {elements: [{stage: a, values: {x: w}}, {stage: b}]}";
    let go = "goTemplate: true\n";
    for (name, namespace, more, expected) in [
        (
            "{{path.basenameNormalized}}",
            "{{ path[0] }}",
            format!("generators: [{folders}]"),
            &["teams/shop-a", "teams/bank"][..],
        ),
        (
            "{{team.name}}",
            "{{path.filenameNormalized}}",
            format!("generators: [{}]", files("teams/**/config.json")),
            &["config.json/shop", "config.json/bank"],
        ),
        (
            "{{stage}}",
            "{{values.x}}",
            format!("generators: [{{{list}, selector: {{matchLabels: {{stage: a}}}}}}]"),
            &["w/a"],
        ),
        (
            "{{ .path.basename | normalize }}-{{ .stage }}",
            r#"{{ dig "values" "x" "none" . }}"#,
            format!("{go}generators: [matrix: {{generators: [{folders}, {list}]}}]"),
            &["w/shop-a-a", "none/shop-a-b", "w/bank-a", "none/bank-b"],
        ),
        (
            "{{ .team.name }}",
            "{{ index .path.segments 0 }}",
            format!(
                "{go}generators: \
                 [matrix: {{generators: [list: {{elements: [{{of: bank}}]}}, {}]}}]",
                files("teams/{{.of}}/*.json")
            ),
            &["teams/bank"],
        ),
        (
            "{{ .stage }}",
            "shop",
            format!(
                "{go}generators: [{list}]\ntemplatePatch: |\n  {{{{ if .values }}}}\n  \
                 spec: {{destination: {{namespace: patched}}}}\n  {{{{ end }}}}"
            ),
            &["patched/a", "shop/b"],
        ),
    ] {
        folder.write("set.yaml", set(name, namespace, &more));
        assert_eq!(deployments(&folder.report(".")), expected, "{more}");
    }
}

#[test]
fn a_set_that_cannot_be_run_is_one_error_and_its_other_generators_still_run() {
    let folder = checkout(&[]);
    let list = "list: {elements: [{name: web}]}";
    folder.write(
        "set.yaml",
        set(
            "{{name}}",
            "shop",
            &format!("generators: [clusters: {{}}, {list}]"),
        ),
    );
    let ran = folder.check(".");
    assert_has(
        &only_error(&ran),
        &["ApplicationSet argocd/all", "clusters generator"],
    );
    assert_eq!(deployments(&ran.json()), ["shop/web"]);
    assert_has(
        &unchecked(&folder.report("--skip-remote ."))[0],
        &["clusters generator"],
    );

    let strict =
        format!("goTemplate: true\ngoTemplateOptions: [missingkey=error]\ngenerators: [{list}]");
    let wide = json!({"list": {"elements": vec![json!({}); 101]}});
    let matrix = format!("generators: [matrix: {{generators: [{wide}, {wide}]}}]");
    for (name, more, cause) in [
        ("{{ .nmae }}", &strict, "nmae"),
        ("{{ sha256sum .name }}", &strict, "sha256sum"),
        ("{{ range 1000000000 }}{{ end }}", &strict, "range"),
        (
            r#"{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#,
            &strict,
            "print",
        ),
        (
            r#"{{ $a := "a" }}{{ range 99 }}{{ $a = printf "%s%s" $a $a }}{{ end }}"#,
            &strict,
            "printf",
        ),
        (
            r#"{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#,
            &strict,
            "template",
        ),
        ("{{nmae}}", &format!("generators: [{list}]"), "{{nmae}}"),
        ("web", &matrix, "more than 10000 Applications"),
    ] {
        folder.write("set.yaml", set(name, "shop", more));
        assert_has(
            &only_error(&folder.check("set.yaml")),
            &["ApplicationSet argocd/all", cause],
        );
    }
}

#[test]
fn an_image_replaces_the_kustomizations_own_entry_apart_from_an_asterisk() {
    let own = "{resources: [web.yaml], \
               images: [{name: example.com/app, newName: mirror.example/app, newTag: '2'}]}";
    let folder = Folder::with(&[("base/kustomization.yaml", own), ("base/web.yaml", WEB)]);
    for (image, expected) in [
        ("example.com/app:3", "example.com/app:3"),
        ("example.com/app=other.example/app", "other.example/app:1"),
        ("example.com/app=*:3", "mirror.example/app:3"),
        ("example.com/app=other.example/app:*", "other.example/app:2"),
    ] {
        let expression = format!("object.spec.template.spec.containers[0].image != '{expected}'");
        folder.write(
            ".policy.yaml",
            rule("image", "apps/deployments", &expression).to_string(),
        );
        folder.write(
            "app.yaml",
            app(
                "web",
                "base",
                &format!("kustomize: {{images: ['{image}']}}"),
            ),
        );
        let report = folder.report("--policy .policy.yaml .");
        assert_eq!(places(&report, "custom/image").len(), 1, "{image}");
    }
}

#[test]
fn only_the_hooks_that_run_and_the_last_object_of_a_name_are_checked() {
    let folder = checkout(&[("later/web.yaml", WEB)]);
    for (name, annotations) in [
        ("test", "helm.sh/hook: test"),
        ("both", "helm.sh/hook: 'pre-install,test'"),
        (
            "own",
            "helm.sh/hook: test, argocd.argoproj.io/hook: PostSync",
        ),
        ("skipped", "argocd.argoproj.io/hook: Skip"),
    ] {
        let metadata = format!("name: {name}\n  annotations: {{{annotations}}}");
        folder.write(
            &format!("charts/web/templates/{name}.yaml"),
            WEB.replace("name: web", &metadata),
        );
    }
    let chart = format!("{{repoURL: '{URL}', path: charts/web, helm: {{values: 'debug: true'}}}}");
    let sources = format!("sources: [{chart}, {{repoURL: '{URL}', path: later}}]");
    folder.write("app.yaml", application("web", &sources));
    let report = folder.report(".");
    assert_eq!(deployments(&report), ["shop/both", "shop/own", "shop/web"]);
    assert_eq!(report["summary"]["denied"], 0);
}

#[test]
fn a_source_or_a_generator_that_gives_nothing_gets_a_notice() {
    let generator =
        format!("generators: [git: {{repoURL: '{URL}', directories: [{{path: app/*}}]}}]");
    let folder = checkout(&[
        ("apps/deep/web.yaml", WEB),
        ("app.yaml", &app("web", "apps", "")),
        ("set.yaml", &set("{{path.basename}}", "shop", &generator)),
    ]);
    folder.check(".").warned(&[
        "Application argocd/web: spec.source: it has no objects",
        "ApplicationSet argocd/all: spec.generators[0]: it gives no Application",
    ]);
}

#[test]
fn a_merge_generator_overrides_by_its_keys_and_numbers_are_floats() {
    let first = "list: {elements: [{name: a, count: 1}, {name: b, count: 1}]}";
    let second = "list: {elements: [{name: b, count: 2}, {name: c, count: 2}]}";
    let merge =
        format!("generators: [merge: {{mergeKeys: [name], generators: [{first}, {second}]}}]");
    let namespace = "n{{ .count }}{{ if eq .count 2.0 }}x{{ end }}";
    let folder = checkout(&[(
        "set.yaml",
        &set(
            "{{ .name }}",
            namespace,
            &format!("goTemplate: true\n{merge}"),
        ),
    )]);
    assert_eq!(deployments(&folder.report(".")), ["n1/a", "n2x/b"]);
}
