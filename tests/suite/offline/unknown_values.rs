//! Values that cannot be known before an object is applied.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::repository::{flux_kustomization, lines, local_release, only_error, unchecked};
use crate::support::{Folder, assert_has, stream};

/// Checks objects that Flux deploys with a Secret of variables which the inputs lack.
fn check(objects: &str, configuration: &[Value]) -> (Folder, Value) {
    let more = "postBuild: {substituteFrom: [{kind: Secret, name: absent}]}";
    let folder = Folder::with(&[
        ("repo/sync.yaml", &flux_kustomization("apps", "apps", more)),
        ("repo/apps/objects.yaml", objects),
        ("policy.yaml", &stream(configuration)),
    ]);
    if objects.contains("HelmRelease") {
        folder.add_chart("repo/charts/web");
    }
    let report = folder.report("--policy policy.yaml repo");
    (folder, report)
}

/// The rules of all findings, apart from those that patch.
fn rules(report: &Value) -> Vec<&str> {
    let results = report["results"].as_array().unwrap().iter();
    let findings = results.flat_map(|it| it["findings"].as_array().unwrap());
    let findings = findings.filter(|it| it["action"] != "patch");
    findings.map(|it| it["rule"].as_str().unwrap()).collect()
}

fn web(changes: Value) -> Value {
    workload(
        "Deployment",
        "web",
        json!({"containers": [container("app", changes)]}),
    )
}

#[test]
fn an_object_is_not_checked_exactly_if_a_rule_reads_its_unknown_value() {
    let image = |text| web(json!({"image": text}));
    let allowed = || vec![policy(json!({"images": {"allowed": ["example.com/*"]}}))];
    let env = || web(json!({"env": [{"name": "HOST", "value": "${X}"}]}));
    let reading = |expression| vec![rule("ours", "/pods", expression)];
    let by_label = json!({"matchConstraints": {"objectSelector": {"matchLabels": {"tier": "a"}}}});
    let selecting = vec![with_spec(
        rule("ours", "apps/deployments", "false"),
        by_label,
    )];
    let of_container = json!({"each": "containers"});
    let of_container = vec![with_spec(
        rule("ours", "/pods", "container.env[0].value == 'a'"),
        of_container,
    )];
    let tiered = || labelled(web(json!({})), json!({"tier": "${X}"}));
    let cases = [
        (
            true,
            web(json!({"securityContext": {"privileged": "${X}"}})),
            vec![],
        ),
        (true, web(json!({"securityContext": "${X}"})), vec![]),
        (
            true,
            web(json!({"securityContext": {"capabilities": {"add": ["${X}"]}}})),
            vec![],
        ),
        (
            true,
            merged(web(json!({})), json!({"metadata": {"namespace": "${X}"}})),
            vec![],
        ),
        (true, claim("data", sized("${X}")), vec![]),
        (true, image("${X}/app:1"), allowed()),
        (false, image("${X}/app:1"), vec![]),
        (
            false,
            web(json!({"ports": [{"containerPort": "${X}"}]})),
            vec![],
        ),
        (false, env(), vec![]),
        (
            true,
            env(),
            reading("object.spec.containers[0].env[0].value == 'a'"),
        ),
        (true, env(), of_container),
        (
            false,
            env(),
            reading("object.spec.containers[0].name == 'app'"),
        ),
        (true, tiered(), selecting),
        (false, tiered(), vec![]),
        (false, ingress("web", "web.${X}"), vec![]),
        (
            false,
            config_map("script", json!({"run": "echo ${X}"})),
            vec![],
        ),
    ];
    for (is_read, object, configuration) in cases {
        let (_, report) = check(&object.to_string(), &configuration);
        let expected = Vec::from_iter(is_read.then_some("plimsoll/unknown-value"));
        assert_eq!(rules(&report), expected, "{object}");
        assert_eq!(unchecked(&report).len(), usize::from(is_read), "{object}");
    }
}

#[test]
fn only_the_findings_that_hold_for_any_value_are_shown() {
    let context = json!({"securityContext": {"privileged": true, "runAsNonRoot": "${X}"}});
    let restricted = policy(json!({"podSecurity": {"enforce": "restricted"}}));
    let (_, report) = check(&web(context).to_string(), &[restricted]);
    assert!(rules(&report).contains(&"pss/privileged"));
    assert!(
        !rules(&report).iter().any(|it| it.contains("root")),
        "{report}"
    );
    assert_has(
        &unchecked(&report)[0],
        &["web: the variable X has no default"],
    );

    let scaled = with_spec(deployment("web", 1), json!({"replicas": "${X}"}));
    let (_, report) = check(
        &stream(&[scaled, budget("web", json!({"minAvailable": 3}))]),
        &[],
    );
    assert_eq!(rules(&report), ["plimsoll/unknown-value"]);
    assert_eq!(unchecked(&report).len(), 2);
}

#[test]
fn an_unknown_value_is_followed_through_a_chart() {
    let release = |values| local_release("web", &format!("values:\n  {values}"));
    let (folder, report) = check(&release("network: {host: '${X}'}"), &[]);
    let warned = lines(&folder, &report, "plimsoll/unknown-value");
    assert_eq!(warned, ["repo/apps/objects.yaml: network: {host: '${X}'}"]);

    // The template only tests this value, so the placeholder is nowhere in its output.
    let (_, report) = check(&release("debug: ${X}"), &[]);
    assert_eq!(rules(&report), ["plimsoll/unknown-value"]);
    assert_has(
        &unchecked(&report)[0],
        &["web: it depends on the release's values"],
    );

    let (_, report) = check(&release("image: example.com/app:${X}"), &[]);
    assert_eq!(
        (unchecked(&report).len(), &report["summary"]["workloads"]),
        (0, &json!(1))
    );
}

#[test]
fn an_encrypted_variable_is_unknown_despite_its_default_and_a_switch_keeps_an_object_as_it_is() {
    let sealed = json!({
        "apiVersion": "v1", "kind": "Secret", "sops": {"version": "3.9.0"},
        "metadata": {"name": "absent", "namespace": "flux-system"},
        "stringData": {"X": "ENC[AES256_GCM,data:a,type:str]"},
    });
    let open = web(json!({"securityContext": {"privileged": "${X:=true}"}}));
    let (folder, report) = check(&open.to_string(), &[]);
    assert_eq!(rules(&report), ["plimsoll/unknown-value", "pss/privileged"]);
    assert_has(
        &report.to_string(),
        &["lack Secret absent, so the defaults of X are assumed"],
    );
    folder.write("repo/sealed.yaml", sealed.to_string());
    assert_eq!(
        unchecked(&folder.report("repo")),
        ["web: the variable X is encrypted in Secret absent"]
    );

    let switch = json!({"kustomize.toolkit.fluxcd.io/substitute": "disabled"});
    folder.write(
        "repo/apps/objects.yaml",
        annotated(open, switch).to_string(),
    );
    folder.check("repo").failed(2, &["expected a boolean"]);
}

#[test]
fn a_chart_that_fails_is_excused_only_if_an_unknown_value_can_be_the_cause() {
    let (folder, _) = check(&local_release("web", "values:\n  count: ${X}"), &[]);
    let check_with = |template| {
        folder.write("repo/charts/web/templates/more.yaml", template);
        folder.check("repo")
    };
    let ran = check_with("# {{ if gt .Values.count 0.0 }}some{{ end }}");
    assert_has(
        &unchecked(&ran.json())[0],
        &["the variable X", "helm template failed"],
    );
    assert_eq!(ran.status, 0);
    assert_has(
        &only_error(&check_with("{{ fail \"a typo\" }}")),
        &["a typo"],
    );
    assert_has(&only_error(&check_with("{{ if }")), &["parse error"]);
}
