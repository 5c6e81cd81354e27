//! `migrate --from gatekeeper`.

use serde_json::{Value, json};

use crate::support::gatekeeper::*;
use crate::support::objects::*;
use crate::support::{Folder, NONE, assert_has, check, rules, stream};

fn few_replicas() -> Value {
    let source = json!({
        "variables": [{"name": "count", "expression": "variables.anyObject.spec.replicas"}],
        "validations": [{
            "expression": "variables.count <= variables.params.most",
            "messageExpression": "'more than ' + string(variables.params.most)",
        }],
    });
    let form = json!({"engine": "K8sNativeValidation", "source": source});
    template("FewReplicas", json!({"code": [form]}))
}

/// What the Rule makes of a Deployment of three in `team-a`.
fn finding(spec: Value) -> Value {
    let folder = Folder::new();
    let migrated = migrate(&[constraint("FewReplicas", spec), few_replicas()]);
    folder.write("rules.yaml", migrated.ok());
    let objects = [
        labelled(deployment("web", 3), json!({"tier": "front"})),
        namespace("team-a", json!({"stage": "live"})),
    ];
    let check = "check --policy rules.yaml --select custom --namespace team-a --output json -";
    folder.plimsoll(check, &stream(&objects)).json()["results"][0]["findings"][0].clone()
}

#[test]
fn parameters_their_defaults_and_the_action_are_kept() {
    assert_eq!(finding(json!({}))["rule"], "custom/few");
    assert_eq!(finding(json!({}))["message"], "more than 2");
    assert_eq!(finding(json!({"parameters": {"most": 3}})), Value::Null);
    for (theirs, ours) in [("deny", "deny"), ("warn", "warn"), ("dryrun", "audit")] {
        assert_eq!(
            finding(json!({"enforcementAction": theirs}))["action"],
            ours
        );
    }
}

#[test]
fn the_match_is_kept() {
    let crossed = json!({"apiGroups": ["", "apps", "extensions"], "kinds": ["Pod", "Deployment"]});
    let cases = json!([
        [{"namespaces": ["team-*"]}, true],
        [{"namespaces": ["team"]}, false],
        [{"excludedNamespaces": ["*-a"]}, false],
        [{"excludedNamespaces": ["*-b"]}, true],
        [{"name": "w*"}, true],
        [{"name": "api"}, false],
        [{"scope": "Cluster"}, false],
        [{"labelSelector": {"matchLabels": {"tier": "front"}}}, true],
        [{"labelSelector": {"matchLabels": {"tier": "back"}}}, false],
        [{"namespaceSelector": {"matchLabels": {"stage": "live"}}}, true],
        [{"namespaceSelector": {"matchLabels": {"stage": "test"}}}, false],
        [{"kinds": [{"apiGroups": ["apps"], "kinds": ["StatefulSet"]}]}, false],
        [{"kinds": [crossed]}, true],
    ]);
    for case in cases.as_array().unwrap() {
        let is_denied = finding(json!({"match": case[0]})).is_object();
        assert_eq!(is_denied, case[1], "{case}");
    }
}

const FEW_IN_REGO: &str = r#"package few
    violation[{"msg": "too many"}] { input.review.object.spec.replicas > input.parameters.most }"#;

/// Converts a template in Rego, with a constraint that has this `spec`.
fn with_rego(rego: &str, spec: Value, others: &[Value]) -> Vec<Value> {
    let own = [
        template("Own", json!({"rego": rego})),
        constraint("Own", spec),
    ];
    [&own, others].concat()
}

#[test]
fn rego_is_converted_in_both_of_its_places_and_what_does_its_job_is_named() {
    let in_v1 = FEW_IN_REGO
        .replace("[{", " contains {")
        .replace("}] {", "} if {");
    let code = json!([{"engine": "Rego", "source": {"rego": in_v1, "version": "v1"}}]);
    for target in [json!({"rego": FEW_IN_REGO}), json!({"code": code})] {
        let kind = "K8sAllowedRepos";
        let ran = migrate(&[template(kind, target), constraint(kind, json!({}))]);
        let results = check(
            &printed(&ran),
            &[deployment("a", 2), deployment("b", 3)],
            "",
        );

        assert_eq!(rules(&results[0], "deny"), NONE);
        assert_eq!(rules(&results[1], "deny"), ["custom/few"]);
        assert_has(
            &ran.ok(),
            &["# The built-in image/allowed has the same purpose"],
        );
    }
}

#[test]
fn rego_that_cannot_be_run_is_named_with_its_line() {
    let rego = "package own\nviolation[{\"msg\": it}] {\n  it := http.send({})\n}";
    migrate(&with_rego(rego, json!({}), &[])).failed(1, &["not converted: on line 3", "http.send"]);
}

#[test]
fn the_kinds_of_the_inventory_come_from_the_rego_or_else_from_what_is_synced() {
    let lookups = |objects: &[Value]| converted(objects)[0]["spec"]["lookups"].clone();
    let all = |group: &str, resource: &str| {
        json!({
            resource: {"apiGroup": group, "resource": resource, "allNamespaces": true},
        })
    };
    assert_eq!(
        lookups(&unique_hosts()),
        all("networking.k8s.io", "ingresses")
    );

    let rego = r#"package own
        violation[{"msg": "x"}] { data.inventory.namespace[_][_][input.parameters.kind][_] }"#;
    migrate(&with_rego(rego, json!({}), &[])).failed(1, &["does not show which kinds", "SyncSets"]);
    let kinds = json!([{"group": "", "version": "v1", "kind": "Service"}]);
    for (group, kind, spec) in [
        ("config", "Config", json!({"sync": {"syncOnly": kinds}})),
        ("syncset", "SyncSet", json!({"gvks": kinds})),
    ] {
        let version = format!("{group}.gatekeeper.sh/v1alpha1");
        let synced =
            json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
        assert_eq!(
            lookups(&with_rego(rego, json!({}), &[synced])),
            all("", "services")
        );
    }
    let [template, constraint] = with_rego(rego, json!({}), &[]).try_into().unwrap();
    let required = r#""[[{"groups": ["apps"], "versions": ["v1"], "kinds": ["DaemonSet"]}]]""#;
    let template = annotated(
        template,
        json!({"metadata.gatekeeper.sh/requires-sync-data": required}),
    );
    assert_eq!(lookups(&[template, constraint]), all("apps", "daemonsets"));

    let older = rego.replace(
        "[_][input.parameters.kind]",
        r#"["autoscaling/v1"].HorizontalPodAutoscaler"#,
    );
    migrate(&with_rego(&older, json!({}), &[])).failed(1, &["has it under autoscaling/v2"]);
}

#[test]
fn a_constraint_for_every_kind_gets_the_kinds_that_its_rego_asks_for() {
    let rego = r#"package own
        violation[{"msg": "x"}] { input.review.kind.kind == "Service" }
        violation[{"msg": "y"}] { input.parameters.kinds[_] == input.review.object.kind }"#;
    let spec = json!({"match": null, "parameters": {"kinds": ["Ingress"]}});
    let rule = converted(&with_rego(rego, spec.clone(), &[])).remove(0);
    let matched = rule["spec"]["matchConstraints"]["resourceRules"]
        .as_array()
        .unwrap();
    assert_eq!(
        Vec::from_iter(matched.iter().map(|it| &it["resources"][0])),
        ["ingresses", "services"]
    );

    let of_any_kind =
        format!("{rego}\nviolation[{{\"msg\": \"z\"}}] {{ input.review.kind.kind != \"Pod\" }}");
    migrate(&with_rego(&of_any_kind, spec, &[])).failed(1, &["not converted exactly"]);
}

#[test]
fn a_kind_that_the_webhook_never_receives_matters_only_if_the_rego_can_deny_it() {
    let rego = r#"package own
        violation[{"msg": "x"}] { input.review.object.apiVersion == input.parameters.version }"#;
    let for_version = |version: &str| {
        let group = "flowcontrol.apiserver.k8s.io";
        let kinds = json!([{"apiGroups": [group], "kinds": ["FlowSchema"]}]);
        let parameters = json!({"version": format!("{group}/{version}")});
        migrate(&with_rego(
            rego,
            json!({"match": {"kinds": kinds}, "parameters": parameters}),
            &[],
        ))
    };
    for_version("v1beta1").warned(&["only in plimsoll check"]);
    // Kubernetes 1.31 still serves this one.
    for_version("v1beta3").failed(1, &["does not receive FlowSchema"]);
}

#[test]
fn the_namespaces_that_the_config_exempts_stay_exempt() {
    let exemptions = json!([
        {"excludedNamespaces": ["team-*"], "processes": ["*"]},
        {"excludedNamespaces": ["shop"], "processes": ["audit"]},
    ]);
    let config = json!({
        "apiVersion": "config.gatekeeper.sh/v1alpha1",
        "kind": "Config",
        "metadata": {"name": "config"},
        "spec": {"match": exemptions},
    });
    let converted = converted(&with_rego(FEW_IN_REGO, json!({}), &[config]));
    for (namespace, denials) in [("team-a", 0), ("shop", 1)] {
        let results = check(
            &converted,
            &[deployment("a", 3)],
            &format!("--namespace {namespace}"),
        );
        assert_eq!(rules(&results[0], "deny").len(), denials);
    }
    let in_system = json!({"match": {"namespaces": ["kube-system"]}});
    migrate(&with_rego(FEW_IN_REGO, in_system, &[])).failed(1, &["names kube-system"]);
}

#[test]
fn only_the_match_conditions_that_gatekeeper_reads_are_kept() {
    for (key, status, denials) in [("matchCondition", 0, 0), ("matchConditions", 1, 1)] {
        let mut template = few_replicas();
        let source = &mut template["spec"]["targets"][0]["code"][0]["source"];
        source[key] =
            json!([{"name": "only", "expression": "variables.anyObject.metadata.name == 'b'"}]);
        let ran = migrate(&[template, constraint("FewReplicas", json!({}))]);

        assert_eq!(ran.status, status, "{}", ran.stderr);
        assert_eq!(
            rules(&check(&printed(&ran), &[deployment("a", 3)], "")[0], "deny").len(),
            denials
        );
    }
}

#[test]
fn a_suite_becomes_tests_in_which_each_case_has_its_own_inventory() {
    let folder = Folder::new();
    let [template, constraint] = unique_hosts();
    let review = |request| {
        json!({
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "request": request,
        })
    };
    let moved = json!({
        "operation": "UPDATE",
        "object": ingress("new", "a.example"),
        "oldObject": ingress("new", "b.example"),
    });
    for (name, object) in [
        ("template", template),
        ("constraint", constraint),
        ("new", ingress("new", "a.example")),
        ("old", ingress("old", "a.example")),
        ("moved", review(moved)),
    ] {
        folder.write(&format!("policy/{name}.yaml"), object.to_string());
    }
    let result_with = |count: usize| {
        let taken = json!([
            {"violations": count, "message": "taken by .*/old"},
            {"violations": "no", "message": "new$"},
        ]);
        let cases = json!([
            {"name": "alone", "object": "new.yaml", "assertions": [{"violations": "no"}]},
            {"name": "second", "object": "new.yaml", "inventory": ["old.yaml"],
                "assertions": taken},
            {"name": "moved", "object": "moved.yaml", "inventory": ["old.yaml"],
                "assertions": [{}]},
            {"name": "skipped", "object": "absent.yaml", "skip": true},
        ]);
        let test = json!({
            "name": "hosts",
            "template": "template.yaml",
            "constraint": "constraint.yaml",
            "cases": cases,
        });
        let suite =
            json!({"apiVersion": "test.gatekeeper.sh/v1alpha1", "kind": "Suite", "tests": [test]});
        folder.write("policy/suite.yaml", suite.to_string());
        folder.write(
            "rules.yaml",
            folder
                .plimsoll("migrate --from gatekeeper policy --tests tests.yaml", "")
                .ok(),
        );
        folder.plimsoll("test --policy rules.yaml tests.yaml", "")
    };

    assert_has(&result_with(1).ok(), &["3 objects: 3 passed"]);
    let wrong = result_with(2);
    assert_eq!(wrong.status, 1);
    assert_has(
        &wrong.stdout,
        &[
            "custom/few should have 2 findings like",
            "a.example is taken by default/old",
        ],
    );
}

#[test]
fn a_constraint_without_its_template_is_named() {
    migrate(&[constraint("FewReplicas", json!({}))]).failed(1, &["not among the input"]);
}

#[test]
fn a_templates_operations_are_kept() {
    let only = |operations: Value| {
        let mut template = few_replicas();
        template["spec"]["targets"][0]["operations"] = operations;
        migrate(&[template, constraint("FewReplicas", json!({}))])
    };

    assert_has(&only(json!(["CREATE"])).ok(), &["operations: [CREATE]"]);
    only(json!(["PATCH"])).failed(1, &["unknown operation"]);
    let folder = Folder::new();
    folder.write("rules.yaml", only(json!(["UPDATE", "DELETE"])).ok());
    let expected = json!({
        "plimsoll.dev/operation": "DELETE",
        "plimsoll.dev/expect-findings": "[{rule: custom/few, message: more than 2}]",
    });
    let deleted = annotated(deployment("web", 3), expected);
    folder
        .plimsoll("test --policy rules.yaml -", &deleted.to_string())
        .ok();
}

#[test]
fn a_kind_of_a_subresource_that_no_rule_checks_is_reported() {
    let kinds = json!({"match": {"kinds": [{"apiGroups": ["policy"], "kinds": ["Eviction"]}]}});
    migrate(&[constraint("FewReplicas", kinds), few_replicas()])
        .failed(1, &["Eviction, whose subresource no Rule checks"]);
}
