//! Rules that look up other objects, with the chart's own rights.

use serde_json::{Value, json};

use super::installation::Release;
use crate::support::objects::*;
use crate::support::{assert_has, eventually, rules, stream};

fn reader(name: &str, resource: &str) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": name, "labels": {"plimsoll.dev/aggregate-to-reader": "true"}},
        "rules": [{"apiGroups": [""], "resources": [resource], "verbs": ["list", "watch"]}],
    })
}

/// A Rule that admits a Service if the object `allowed` of its namespace has a key of its name.
fn listed_in(resource: &str) -> Value {
    let expression = "lookups.allowed.?data[?object.metadata.name].hasValue()";
    let lookups = json!({"allowed": {"resource": resource, "name": "allowed"}});
    with_spec(
        rule("listed", "/services", expression),
        json!({"lookups": lookups}),
    )
}

fn watches_of(release: &Release, resource: &str) -> f64 {
    let series = ["apiserver_longrunning_requests", resource, "verb=\"WATCH\""];
    release.cluster.api_metric(&series)
}

#[test]
fn a_lookup_needs_permission_follows_changes_and_agrees_with_check_and_audit() {
    let release = Release::install("lookups", "");
    let (cluster, tenant) = (&release.cluster, &release.tenant);
    let _server = release.serve();
    let (web, db) = (service("web", json!({})), service("db", json!({})));
    let allow = |data: Value| release.in_tenant("apply --filename -", &config_map("allowed", data));
    allow(json!({"web": ""})).quiet();
    release.in_tenant("apply --filename -", &db).quiet();
    let watches_before = watches_of(&release, "resource=\"configmaps\"");

    let enforced = [listed_in("configmaps")];
    let permission = "may not list and watch configmaps";
    cluster
        .apply(&enforced)
        .failed(1, &["spec.lookups.allowed", permission]);
    let warning = with_spec(enforced[0].clone(), json!({"action": "Warn"}));
    cluster.apply(&[warning]).warned(&[permission]);
    cluster.await_condition("rule/listed", "NotEnforced", permission);
    release.await_finding(&web, "lookups.allowed is not known");

    cluster.apply(&[reader("lookups", "configmaps")]).quiet();
    cluster.await_condition("rule/listed", "Valid", "in force");
    cluster.apply(&enforced).quiet();
    let other = service("other", json!({}));
    eventually("it is enforced", || release.try_apply(&other).status == 1);
    release.try_apply(&web).quiet();

    let denied = |report: Value| {
        let results = report["results"].as_array().unwrap().iter();
        let denied = results.filter(|it| rules(it, "deny") == ["custom/listed"]);
        Vec::from_iter(denied.map(|it| it["name"].clone()))
    };
    let flags = format!("--namespace {tenant} --output json");
    assert_eq!(
        denied(cluster.plimsoll(&format!("audit {flags}"), "").json()),
        ["db"]
    );
    let checked = cluster.plimsoll(
        &format!("check --cluster {flags} -"),
        &stream(&[web.clone(), db]),
    );
    assert_eq!(denied(checked.json()), ["db"]);

    allow(json!({"other": ""})).quiet();
    release.await_finding(&web, "custom/listed");
    release.try_apply(&other).quiet();

    // The changed Rule reads a field that the watch has not kept so far.
    let mut by_label = enforced[0].clone();
    by_label["spec"]["validations"][0]["expression"] = json!("has(lookups.allowed.metadata.uid)");
    cluster.apply(&[by_label]).quiet();
    eventually("it reads that field", || {
        release.try_apply(&web).status == 0
    });

    cluster
        .kubectl("delete rule/listed clusterrole/lookups")
        .ok();
    eventually("the watch has ended", || {
        watches_of(&release, "resource=\"configmaps\"") <= watches_before
    });
}

#[test]
fn secrets_are_looked_up_only_where_the_chart_allows_it() {
    let release = Release::install("secret-lookups", "");
    let cluster = &release.cluster;
    let _server = release.serve();
    cluster
        .apply(&[reader("secret-lookups", "secrets")])
        .quiet();
    let create = "create secret generic allowed --from-literal=web=a";
    release.in_tenant(create, &Value::Null).ok();

    let rule = listed_in("secrets");
    (cluster.apply(std::slice::from_ref(&rule))).failed(1, &["webhook.allowSecrets"]);
    cluster
        .apply(&[with_spec(rule, json!({"action": "Warn"}))])
        .ok();
    cluster.await_condition("rule/listed", "NotEnforced", "webhook.allowSecrets");
    let web = service("web", json!({}));
    release.await_finding(&web, "webhook.allowSecrets");

    let checked = cluster.plimsoll("check --cluster -", &web.to_string());
    assert_has(&checked.stdout, &["webhook.allowSecrets"]);

    let upgrade = "upgrade plimsoll charts/plimsoll --reuse-values --set webhook.allowSecrets";
    cluster.helm(&format!("{upgrade}=true")).ok();
    cluster.await_condition("rule/listed", "Valid", "in force");
    release.try_apply(&web).quiet();

    cluster.helm(&format!("{upgrade}=false")).ok();
    release.await_finding(&web, "webhook.allowSecrets");
    cluster.kubectl("delete clusterrole/secret-lookups").ok();
}
