//! Plans with resources of other providers than the Kubernetes one, which the tests with a cluster
//! run. They are written after the documentation of the plan format.

use serde_json::{Value, json};

use crate::support::repository::*;
use crate::support::{Folder, assert_has};

fn change(address: &str, after: Value, unknown: Value) -> Value {
    let kind = address.rsplit('.').nth(1).unwrap();
    let change = json!({"actions": ["create"], "after": after, "after_unknown": unknown});
    json!({"address": address, "mode": "managed", "type": kind, "change": change})
}

fn plan(changes: &[Value]) -> Folder {
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.11.5", "resource_changes": changes,
    });
    Folder::with(&[("plan.json", &plan.to_string())])
}

#[test]
fn a_kubectl_manifest_is_checked_in_its_namespace_unless_it_is_unknown_or_destroyed() {
    let after = json!({"yaml_body": format!("{WEB}{PRIVILEGED}"), "override_namespace": "shop"});
    let folder = plan(&[
        change("module.shop[0].kubectl_manifest.web", after, json!({})),
        change(
            "kubectl_manifest.later",
            json!({}),
            json!({"yaml_body": true}),
        ),
        change("kubectl_manifest.gone", Value::Null, json!({})),
        change("aws_s3_bucket.logs", json!({"bucket": "logs"}), json!({})),
    ]);
    let report = folder.report(".");
    assert_eq!(deployments(&report), ["shop/web"]);
    assert_eq!(
        report["results"][0]["build"],
        "module.shop[0].kubectl_manifest.web"
    );
    assert_eq!(
        unchecked(&report),
        ["kubectl_manifest.later: its manifest is known only after apply"]
    );
    assert_eq!(report["summary"]["objects"], 2);

    let text = folder.read("plan.json");
    assert_eq!(folder.plimsoll("check -", &text).status, 1);
    assert_eq!(folder.plimsoll("check --fix plan.json", "").status, 1);
    assert_eq!(folder.read("plan.json"), text);
}

#[test]
fn a_helm_release_never_passes() {
    let after = json!({"name": "web", "namespace": "shop", "chart": "web"});
    let folder = plan(&[change("helm_release.web", after, json!({}))]);
    assert_has(
        &only_error(&folder.check("plan.json")),
        &["helm_release.web", "--skip-remote"],
    );
    let skipped = folder.report("--skip-remote plan.json");
    assert_eq!(
        unchecked(&skipped),
        ["web: the plan does not show what it deploys"]
    );
}

#[test]
fn a_deployer_in_a_plan_is_followed() {
    let folder = plan(&[change(
        "kubectl_manifest.web",
        json!({"yaml_body": local_release("web", "")}),
        json!({}),
    )]);
    folder.add_chart("charts/web");
    assert_eq!(deployments(&folder.report("plan.json")), ["shop/web"]);
}

#[test]
fn what_is_not_a_whole_plan_is_an_error_that_says_so() {
    let folder = plan(&[]);
    assert_eq!(folder.report("plan.json")["summary"]["objects"], 0);
    let whole = folder.read("plan.json");
    let event =
        r#"{"@level":"info","@message":"OpenTofu 1.11.5","@module":"tofu.ui","type":"version"}"#;
    for (text, cause) in [
        (whole[..whole.len() - 2].to_owned(), "not valid JSON"),
        (
            whole.replace("\"resource_changes\"", "\"values\""),
            "a state and not a plan",
        ),
        (
            whole.replace("{\"format", "{\"errored\":true,\"format"),
            "planning failed",
        ),
        (format!("{event}\n{event}\n"), "show -json"),
        ("PK\u{3}\u{4}\0tfplan".to_owned(), "show -json"),
    ] {
        folder.write("plan.json", text);
        assert_has(
            &only_error(&folder.check("plan.json")),
            &["plan.json", cause],
        );
    }
}
