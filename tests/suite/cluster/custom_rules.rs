//! Rules as custom resources, with the chart's own entries and rights.

use serde_json::{Value, json};

use super::installation::Release;
use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{assert_has, eventually, stream};

fn gadget(name: &str, size: u32) -> Value {
    json!({
        "apiVersion": "example.com/v1",
        "kind": "Gadget",
        "metadata": {"name": name},
        "spec": {"size": size},
    })
}

/// The names of the objects that a rule denies in a report.
fn denied_by(id: &str, report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    let denied = results.filter(|it| crate::support::rules(it, "deny").contains(&id));
    denied
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_rule_on_a_custom_resource_is_enforced_excused_and_audited() {
    let release = Release::install("gadgets", "");
    let (cluster, tenant) = (&release.cluster, &release.tenant);
    let server = release.serve();
    cluster.define("example.com/v1", "Gadget", "Namespaced");
    for earlier in [gadget("earlier", 9), gadget("small", 1)] {
        release.in_tenant("apply --filename -", &earlier).quiet();
    }

    let small = rule("small", "example.com/gadgets", "object.spec.size < 5");
    cluster.apply(&[small]).quiet();
    release.await_finding(&gadget("new", 9), "custom/small");
    release
        .try_apply(&gadget("new", 9))
        .failed(1, &["(Forbidden)", "security.plimsoll.dev"]);
    release.try_apply(&gadget("new", 1)).quiet();
    release
        .in_tenant("label gadget earlier still=here", &Value::Null)
        .ok();
    cluster.await_condition("rule/small", "Valid", "");
    assert!(server.metrics().contains(r#"rule="custom/small""#));

    let report = cluster.plimsoll(&format!("audit --namespace {tenant} --output json"), "");
    assert_eq!(denied_by("custom/small", &report.json()), ["earlier"]);

    let excusing = exception("new", json!({"rules": ["custom/small"], "names": ["new"]}));
    cluster.apply(&[excusing]).quiet();
    eventually("it is excused", || {
        release.try_apply(&gadget("new", 9)).status == 0
    });
    release
        .try_apply(&gadget("other", 9))
        .failed(1, &["custom/small"]);

    cluster.kubectl("delete rule small").ok();
    eventually("it is no longer sent", || {
        let configuration = cluster.get("validatingwebhookconfiguration plimsoll");
        !configuration.to_string().contains("example.com")
    });
}

#[test]
fn an_invalid_rule_is_refused_and_one_that_was_stored_denies_only_what_it_matches() {
    let release = Release::install("misspelt", "");
    let cluster = &release.cluster;
    let misspelt = |name| rule(name, "/services", "size(objet.spec.ports) < 3");
    // Only a time without the webhook lets it in.
    let upgrade = "upgrade plimsoll charts/plimsoll --reuse-values --set webhook.enabled";
    cluster.helm(&format!("{upgrade}=false")).ok();
    eventually("it is stored", || {
        cluster.apply(&[misspelt("stored")]).status == 0
    });
    cluster.helm(&format!("{upgrade}=true")).ok();
    let server = release.serve();

    let caret = "size(objet.spec.ports) < 3\n           ^";
    cluster
        .apply(&[misspelt("new")])
        .failed(1, &["did you mean \"object\"?", caret]);
    cluster.await_condition("rule/stored", "Invalid", "objet");
    assert_eq!(server.metric(r#"policy_errors{source="rules"}"#), Some(1.0));
    release.await_finding(&service("web", json!({})), "the Rule is invalid");
    release.create_pod(json!({})).quiet();

    cluster
        .apply(&[rule("stored", "/services", "true")])
        .quiet();
    eventually("it is repaired", || {
        release.try_apply(&service("web", json!({}))).status == 0
    });
}

#[test]
fn a_rule_can_refuse_kubectl_exec() {
    let release = Release::install("connections", "");
    let _server = release.serve();
    release
        .in_tenant("apply --filename -", &pod(json!({})))
        .quiet();
    let mut no_shell = rule("no-shell", "/pods/exec", "object.command[0] != 'sh'");
    no_shell["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["CONNECT"]);
    release.cluster.apply(&[no_shell]).quiet();

    // The pod is on no node, so the API server has nothing to dial.
    let exec = |command| release.in_tenant(&format!("exec web -- {command}"), &Value::Null);
    eventually("it is refused", || {
        exec("sh").stderr.contains("custom/no-shell")
    });
    exec("date").failed(1, &["does not have a host assigned"]);
}

#[test]
fn the_clusters_admission_policies_are_read_on_request() {
    let cluster = Cluster::take("native");
    let limits = config_map("limits", json!({"most": "2"}));
    cluster
        .apply(&[limits, deployment("few", 0), deployment("many", 3)])
        .ok();
    cluster.kubectl("label namespace native limited=yes").ok();
    let spec = json!({
        "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
        "matchConstraints": matching("apps/deployments"),
        "validations": [{"expression": "object.spec.replicas <= int(params.data.most)"}],
    });
    let [policy, binding] = admission_policy("few", spec, "Deny");
    let choice = json!({
        "paramRef": {"name": "limits", "parameterNotFoundAction": "Deny"},
        "matchResources": {"namespaceSelector": {"matchLabels": {"limited": "yes"}}},
    });
    cluster.apply(&[policy, with_spec(binding, choice)]).ok();
    let denied = |arguments: &str, input: &str| {
        let arguments = format!("{arguments} --namespace native --output json");
        denied_by("vap/few", &cluster.plimsoll(&arguments, input).json())
    };

    assert_eq!(denied("audit", ""), [""; 0]);
    let by_admins = json!([{"expression": "'system:masters' in request.userInfo.groups"}]);
    let spec = json!({"matchConstraints": matching("apps/deployments"), "validations": by_admins});
    let personal = stream(&admission_policy("admins", spec, "Deny"));
    let scan = "audit --policy - --namespace native --select vap";
    assert_has(
        &cluster.plimsoll(scan, &personal).ok(),
        &["does not know who made"],
    );
    assert_eq!(denied("audit --admission-policies", ""), ["many"]);
    let new = deployment("new", 3);
    assert_eq!(
        denied("check --admission-policies -", &new.to_string()),
        ["new"]
    );
    eventually("the API server agrees", || {
        cluster.try_apply(new.clone()).status == 1
    });
    assert_has(&cluster.try_apply(new).stderr, &["failed expression"]);
}

#[test]
fn a_type_mistake_is_a_warning_at_apply_and_makes_the_rule_not_ready() {
    let release = Release::install("types", "");
    let cluster = &release.cluster;
    let _server = release.serve();
    cluster.apply(&[gizmo_definition()]).ok();
    let of_crd = rule("of-crd", "example.com/gizmos", "has(object.spec.sise)");
    let of_pods = rule("of-pods", "/pods", "has(object.spec.hostnme)");
    for (rule, meant) in [(of_crd, "\"size\"?"), (of_pods, "\"hostname\"?")] {
        let name = format!("rule/{}", rule["metadata"]["name"].as_str().unwrap());
        cluster
            .apply(&[rule])
            .warned(&[meant, "plimsoll/rule-type"]);
        cluster.await_condition(&name, "TypeMistake", meant);
    }
    release.await_finding(&pod(json!({})), "custom/of-pods");

    cluster
        .apply(&[rule("of-pods", "/pods", "has(object.spec.hostname)")])
        .quiet();
    cluster.await_condition("rule/of-pods", "Valid", "in force");
}
