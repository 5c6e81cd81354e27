//! What the chart renders.

use serde_json::json;

use crate::support::objects::policy;
use crate::support::released::documents;
use crate::support::{Folder, Ran, assert_has, command, repository, run};

fn render(flags: &str) -> Ran {
    let mut helm = command("helm");
    helm.args([
        "template",
        "plimsoll",
        "charts/plimsoll",
        "--namespace",
        "guard",
        "--kube-version",
        "1.34.3",
    ]);
    run(
        helm.args(flags.split_whitespace())
            .current_dir(repository("")),
        "",
    )
}

#[test]
fn it_renders_the_same_every_time_and_passes_at_restricted() {
    let folder = Folder::new();
    folder.write(
        "strict.yaml",
        policy(json!({
            "podSecurity": {"enforce": "restricted"},
            "rules": {"pdb": "Enforce", "pdb/missing": "Enforce"},
        }))
        .to_string(),
    );
    let everything = "--set autoscaling.enabled=true,networkPolicy.enabled=true,audit.enabled=true \
                      --set certificate.source=cert-manager,certificate.clientCA=pem \
                      --set monitoring.serviceMonitor=true,monitoring.alerts=true \
                      --set monitoring.dashboard=true";
    for flags in ["", everything] {
        let rendered = render(flags).ok();
        assert_eq!(render(flags).ok(), rendered);
        folder
            .plimsoll("check --policy strict.yaml --fail-on warn -", &rendered)
            .ok();
    }
    assert_has(
        &render(everything).ok(),
        &[
            "kind: NetworkPolicy",
            "kind: ServiceMonitor",
            "PlimsollDown",
            "inject-ca-from: guard/plimsoll",
            "--client-ca",
        ],
    );
    assert_has(
        &render("--set hostNetwork=true,failurePolicy=Ignore").ok(),
        &["hostNetwork: true"],
    );
    assert!(
        !render("--set failurePolicy=Ignore")
            .ok()
            .contains("failurePolicy: Fail")
    );
}

#[test]
fn a_policy_arrives_whole_in_every_form() {
    let folder = Folder::new();
    let warn = policy(json!({"mode": "Warn"}));
    let file = folder.write("warn.yaml", format!("# A comment.\n{warn:#}\n"));
    for flags in [
        format!("--set-file policy={file}"),
        format!("--set-json policy={warn}"),
        format!("--set-json policy=[{warn}]"),
        "--set policy.mode=Warn".to_owned(),
    ] {
        let mut kubectl = command("kubectl");
        kubectl.args([
            "annotate",
            "--local",
            "--filename",
            "-",
            "a=b",
            "--output",
            r"jsonpath={.data.policy\.yaml}",
        ]);
        let mounted = run(
            &mut kubectl,
            &render(&format!("{flags} --show-only templates/policy.yaml")).ok(),
        )
        .ok();
        assert_has(
            &folder.plimsoll("policy --policy -", &mounted).ok(),
            &["mode: Warn"],
        );
    }
}

#[test]
fn the_schema_refuses_mistakes() {
    render("--set excludeNamespace={a}").failed(1, &["excludeNamespace"]);
    for (mistake, word) in [
        ("policy.mode=warn", "mode"),
        ("policy.mod=Warn", "policy.mod is not a field of a Policy"),
        ("policy.dns.ndot=2", "expected one of: ndots, options"),
        ("policy=policy.yaml", "policy"),
        ("certificate.lifetime=1s", "lifetime"),
        ("ports.metrics=8443", "differ"),
    ] {
        render(&format!("--set {mistake}")).failed(1, &[word]);
    }
    let nulls = "--set excludeNamespaces=null,coreDNSNamespaces=null \
                 --set podAnnotations=null,webhook.annotations=null,audit.enabled=true";
    render(nulls).ok();
    render("--set failurePolicy=fail").failed(1, &["failurePolicy"]);
    render("--set certificate.source=secret,certificate.secretName=own").failed(1, &["caBundle"]);
}

#[test]
fn extra_rules_are_refused_for_what_must_never_wait_for_the_webhook() {
    for (group, resource, cause) in [
        ("*", "services", "name each group"),
        ("", "*", "name each resource"),
        (
            "coordination.k8s.io",
            "leases",
            "which the control plane depends on",
        ),
        ("", "nodes/status", "which the control plane depends on"),
        ("", "secrets", "only with webhook.allowSecrets"),
    ] {
        let rules = json!([{"apiGroups": [group], "resources": [resource]}]);
        let mut helm = command("helm");
        helm.args(["template", "plimsoll", "--kube-version=1.34.3"]);
        helm.arg(format!("--set-json=webhook.extraRules={rules}"));
        run(helm.arg(repository("charts/plimsoll")), "").failed(1, &[cause]);
    }
}

#[test]
fn the_settings_for_registries_reach_the_webhook_and_both_audits() {
    let folder = Folder::new();
    let (ca, root) = (
        "-----BEGIN CERTIFICATE-----\n",
        r#"{"certificateAuthorities": []}"#,
    );
    let registries = json!({
        "credentialsSecret": "pull",
        "ca": ca,
        "trustedRoots": {"own": root},
        "mirrors": {"docker.io": "https://mirror.example.com/hub"},
        "insecure": ["registry.example.com:5000"],
        "privateHosts": ["blobs.example.com"],
        "proxy": "http://proxy.example.com:3128",
        "noProxy": ["10.0.0.0/8"],
    });
    let on = json!({"enabled": true});
    let values = json!({"registries": registries, "audit": on, "continuousAudit": on});
    let file = folder.write("values.yaml", values.to_string());
    let objects = documents(&render(&format!("--values {file}")).ok());

    let places = [
        "/spec/template/spec",
        "/spec/jobTemplate/spec/template/spec",
    ];
    let pods = objects
        .iter()
        .filter_map(|object| places.iter().find_map(|it| object.pointer(it)));
    let pods = Vec::from_iter(pods.filter(|it| it["volumes"][0]["name"] == "policy"));
    assert_eq!(pods.len(), 3);
    for pod in pods {
        assert_has(
            &pod.to_string(),
            &[
                "--insecure-registry=registry.example.com:5000",
                "--registry-mirror=docker.io=https://mirror.example.com/hub",
                "--registry-private-host=blobs.example.com",
                "--registry-ca=/etc/plimsoll/registry-ca.crt",
                "--trusted-root=own=/etc/plimsoll/trusted-root-own.json",
                r#""DOCKER_CONFIG","value":"/etc/plimsoll-docker""#,
                r#""mountPath":"/etc/plimsoll-docker""#,
                r#""secretName":"pull","optional":true"#,
                r#""HTTPS_PROXY","value":"http://proxy.example.com:3128""#,
                "$(KUBERNETES_SERVICE_HOST),10.0.0.0/8",
            ],
        );
    }
    let mut data = objects.iter().map(|it| &it["data"]);
    let files = data.find(|it| it["registry-ca.crt"] == ca).unwrap();
    assert_eq!(files["trusted-root-own.json"], root);
}
