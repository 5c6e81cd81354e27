//! A Rule in Rego, as the commands treat it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::opa::{of_opa, of_plimsoll, subject};
use crate::support::objects::*;
use crate::support::{Folder, NONE, Ran, assert_has, check, rules, stream};

const TAGGED: &str = r#"package tagged
violation[{"msg": sprintf("%v has no tag", [container.name])}] {
    container := input.review.object.spec.containers[_]
    not contains(container.image, ":")
}
violation[{"msg": "it is unpaid"}] { input.review.object.metadata.labels.paid == "no" }"#;

fn untagged() -> Value {
    json!({"containers": [container("app", json!({"image": "app"}))]})
}

fn run_with(configuration: &[Value], command: &str, objects: &[Value]) -> Ran {
    let folder = Folder::new();
    folder.write("policy.yaml", stream(configuration));
    folder.plimsoll(
        &format!("{command} --policy policy.yaml -"),
        &stream(objects),
    )
}

#[test]
fn each_known_fault_of_regorus_is_corrected() {
    #[rustfmt::skip]
    let cases: &[(&str, &[&str])] = &[
        (r#"V { not startswith(input.none, "a"); x := 1 }"#, &[]),
        (r#"V { not input.none == 1; x := 1 }"#, &["1"]),
        (r#"V { x := sprintf("%v %v", [1]) }"#, &["1 %!v(MISSING)"]),
        ("V { y := 1; x := y\n(x + 1) == 2 }", &["1"]),
        ("V { x := 1 } { x := 2 }", &["1", "2"]),
        (r#"V { x := any([re_match("^a", "ab")]) }"#, &["true"]),
        ("V { y := input.none; x := 1 }", &[]),
        ("V { y := [1 | [][_]; input.none]; x := input.review.object.kind }", &["Gizmo"]),
        ("V { x := input.review.object.spec.mixed[_] + 1 }", &["2", "3"]),
        ("f(_) = 1\nV { x := f(input.none) }", &[]),
        ("c { input.review.object.spec.mixed[_] == 5 } else { true }\nV { x := c }", &["true"]),
        ("V { y := 3; x := y -1 * 2 }", &["1"]),
        ("V { x := ({1} | {2})[_] }", &["1", "2"]),
        ("V { x := [1.1 * 1000, 0.1 + 0.2 == 0.3] }", &["[1100, true]"]),
        (r#"V { x := [count("😀"), to_number("007") + 1] }"#, &["[1, 8]"]),
        (r#"V { x := regex.match(`^\w$`, "é") }"#, &["false"]),
        (r#"V { x := yaml.unmarshal("a: 1\na: 010\n---\n[").a }"#, &["8"]),
        (r#"V { x := yaml.unmarshal("a: [\n1\n]").a }"#, &["[1]"]),
        (r#"V { x := semver.compare("22.04.0", "22.10.0-01+") }"#, &["-1"]),
        (r#"V { x := glob.match("a/**/b", ["/"], "a/b") }"#, &["true"]),
        (r#"V { x := glob.match("a*a", null, "a") }"#, &["true"]),
        (r#"V { x := to_number("1_000") + 1 }"#, &["1001"]),
        ("V { print(input.none); x := time.now_ns() > 1700000000000000000 }", &["true"]),
    ];
    let object = subject(json!({"mixed": [1, "a", 2]}));
    let head = r#"violation[{"msg": sprintf("%v", [x])}] {"#;
    let sources = Vec::from_iter(
        cases
            .iter()
            .map(|it| format!("package p\n{}", it.0.replace("V {", head))),
    );
    let ours = of_plimsoll(&Vec::from_iter(sources.iter().map(String::as_str)), &object);
    for ((source, ours), (_, wanted)) in sources.iter().zip(ours).zip(cases) {
        let wanted = Ok(BTreeSet::from_iter(wanted.iter().map(|it| it.to_string())));
        assert_eq!(ours, wanted, "{source}");
        assert_eq!(of_opa(source, &object), Some(wanted), "{source}");
    }
}

#[test]
fn what_cannot_be_run_is_refused_with_its_line_and_its_cause() {
    let long = String::from_iter((0..200).map(|it| format!("x{it} := count(input.a); ")));
    let exponential = format!("x := {}1{}", "[".repeat(28), " | 1, 2]".repeat(28));
    for (body, cause) in [
        ("x := http.send({})", "line 4: http.send is not available"),
        (
            "x := io.jwt.decode(\"a\")",
            "line 4: io.jwt.decode is not defined here",
        ),
        ("x := starts_with(\"a\", \"b\")", "did you mean startswith?"),
        ("x := count(1, 2, 3)", "count takes 1 argument"),
        ("x := y", "line 4: the variable y is unsafe"),
        ("x := data.other", "data has only inventory and lib"),
        ("x := violation[_]", "violation is recursive"),
        ("x := input with input as 1", "with is not supported"),
        (
            "x := data.inventory.cluster.v1.Node[_]",
            "needs a lookup for the Node",
        ),
        ("x := 1 +* 2", "line 4"),
        (
            &format!("{long} x := 1"),
            "line 2: a definition is too long",
        ),
        (
            &format!("x := {}input{}", "lower(".repeat(20), ")".repeat(20)),
            "line 2: a definition is",
        ),
        (
            &format!("{} x := 1", "x := 1 }\nviolation[x] {".repeat(250)),
            "more than 250",
        ),
        (&exponential, "too much time or memory to compile"),
    ] {
        let source = format!("package p\nviolation[{{\"msg\": x}}] {{\n  true\n  {body}\n}}");
        run_with(
            &[rego_rule("a", "/pods", &source)],
            "check",
            &[pod(json!({}))],
        )
        .failed(2, &[cause]);
    }
    let with = |spec| {
        run_with(
            &[with_spec(rego_rule("a", "/pods", TAGGED), spec)],
            "check",
            &[pod(json!({}))],
        )
    };
    with(json!({"rego": {"source": "package p\ndeny[1]"}}))
        .failed(2, &["needs a set rule called violation"]);
    with(json!({"rego": {"libs": ["package lib.a\n\nf(x) = }"]}}))
        .failed(2, &["spec.rego.libs[0]: line 3"]);
    with(json!({"each": "containers"})).failed(2, &["cannot be set together"]);
}

#[test]
fn a_source_as_people_save_it_gives_the_same_result() {
    let tests = "\ntest_it { count(violation) == 0 with input as {} }";
    let long_line = format!(
        "\n# {}\nnames := [{}]",
        "é".repeat(2000),
        "\"a\", ".repeat(2000)
    );
    for source in [
        TAGGED.replace('\n', "\r\n"),
        format!("\u{feff}{TAGGED}"),
        TAGGED.replace("    ", "\t") + tests + &long_line,
    ] {
        let results = check(
            &[rego_rule("a", "/pods", &source)],
            &[pod(untagged())],
            "--select custom",
        );
        assert_eq!(results[0]["findings"][0]["message"], "app has no tag");
    }
}

#[test]
fn an_object_may_be_nested_as_deeply_as_the_schema_of_a_crd() {
    let source = r#"package p
        spec := input.review.object.spec
        violation[{"msg": sprintf("%v", [count(path)])}] {
            walk(spec, [path, "end"])
            {spec} == {json.unmarshal(json.marshal(spec))}
        }"#;
    let object = subject((0..80).fold(json!("end"), |inner, _| json!({"a": inner})));
    assert_eq!(
        of_plimsoll(&[source], &object),
        [Ok(BTreeSet::from(["80".to_owned()]))]
    );
}

#[test]
fn an_error_denies_unless_the_rule_ignores_it() {
    for (rest, cause) in [
        (
            "f(x) = 1\nf(x) = 2\nviolation[{\"msg\": \"a\"}] { f(0) == 3 }",
            "f has two different values",
        ),
        (
            "violation[\"text\"]",
            "must be an object whose msg is a string",
        ),
    ] {
        let rule = rego_rule("a", "/pods", &format!("package p\n{rest}"));
        let ran = run_with(std::slice::from_ref(&rule), "check", &[pod(json!({}))]);
        assert_has(&ran.stdout, &["error[custom/a]", cause]);
        let ignoring = with_spec(rule, json!({"failurePolicy": "Ignore"}));
        assert_eq!(
            rules(&check(&[ignoring], &[pod(json!({}))], "")[0], "deny"),
            NONE
        );
    }
}

#[test]
fn it_has_actions_exceptions_conditions_and_templates_as_any_rule() {
    let rule = rego_rule("tagged", "/pods", TAGGED);
    let web = [workload("Deployment", "web", untagged())];
    let result = |configuration: &[Value]| check(configuration, &web, "--select custom").remove(0);
    assert_eq!(
        rules(&result(std::slice::from_ref(&rule)), "deny"),
        ["custom/tagged"]
    );
    let warning = policy(json!({"rules": {"custom/tagged": "Warn"}}));
    assert_eq!(
        rules(&result(&[rule.clone(), warning]), "warn"),
        ["custom/tagged"]
    );
    let excuse = exception(
        "old",
        json!({"rules": ["custom/tagged"], "namespaces": ["default"]}),
    );
    assert_eq!(result(&[rule.clone(), excuse])["findings"], json!([]));
    let conditions = json!({"matchConditions": [{"name": "never", "expression": "false"}]});
    assert_eq!(
        result(&[with_spec(rule.clone(), conditions)])["findings"],
        json!([])
    );

    let explained = run_with(&[rule], "check --explain custom/tagged", &web).stdout;
    assert_has(
        &explained,
        &[
            "the violation on line 2 gives:",
            "app has no tag",
            "line 6 gives nothing",
        ],
    );
}

#[test]
fn a_baseline_covers_a_violation_until_what_it_reads_changes() {
    let folder = Folder::new();
    folder.write(
        "policy.yaml",
        rego_rule("tagged", "/pods", TAGGED).to_string(),
    );
    let check = |flags: &str, spec: Value| {
        folder.plimsoll(
            &format!("check --policy policy.yaml --select custom {flags} -"),
            &pod(spec).to_string(),
        )
    };
    folder.write("baseline.json", check("--output json", untagged()).stdout);

    check(
        "--baseline baseline.json",
        merged(untagged(), json!({"hostname": "a"})),
    )
    .ok();
    let other = json!({"containers": [container("app", json!({"image": "other"}))]});
    assert_eq!(check("--baseline baseline.json", other).status, 1);
}

#[test]
fn the_review_and_the_inventory_are_those_of_gatekeeper() {
    let source = r#"package p
        import rego.v1
        violation contains {"msg": sprintf("%v", [seen])} if {
            review := input.review
            names := [[a, b, c, d] | data.inventory.namespace[a][b][c][d]]
            old := object.get(review, ["oldObject", "kind"], review.oldObject)
            seen := [review.operation, review.kind.kind, review.name, review.object.kind, old,
                input.parameters, names]
        }"#;
    let mut rule = with_spec(
        rego_rule("seen", "/services", source),
        json!({"lookups": {"all": {"resource": "services"}}}),
    );
    rule["spec"]["matchConstraints"]["resourceRules"][0]["operations"] =
        json!(["CREATE", "DELETE"]);
    let expecting = |name: &str, operation: &str, message: &str| {
        let findings =
            json!([{"rule": "custom/seen", "count": 1, "message": format!(r"^\Q{message}\E$")}]);
        annotated(
            service(name, json!({})),
            json!({
                "plimsoll.dev/operation": operation,
                "plimsoll.dev/expect-findings": findings.to_string(),
            }),
        )
    };
    let [a, b] = ["a", "b"].map(|it| format!(r#"["default", "v1", "Service", "{it}"]"#));
    let services = [
        expecting(
            "a",
            "CREATE",
            &format!(r#"["CREATE", "Service", "a", "Service", null, {{}}, [{b}]]"#),
        ),
        expecting(
            "b",
            "DELETE",
            &format!(r#"["DELETE", "Service", "b", "Service", "Service", {{}}, [{a}, {b}]]"#),
        ),
    ];
    let ran = run_with(&[rule], "test", &services);
    assert_eq!(ran.status, 0, "{}", ran.stdout);
}

#[test]
fn rego_that_asks_for_another_version_than_the_inventory_has_does_not_pass() {
    let source = r#"package p
        violation[{"msg": "x"}] { data.inventory.namespace[_]["example.com/v2"].Gizmo[_] }"#;
    let lookups = json!({"all": {"apiGroup": "example.com", "resource": "gizmos"}});
    let rule = with_spec(rego_rule("a", "/pods", source), json!({"lookups": lookups}));
    let ran = run_with(&[rule, subject(json!({}))], "check", &[pod(json!({}))]);
    assert_has(
        &ran.stdout,
        &[
            "error[custom/a]",
            "but the inventory has it under example.com/v1",
        ],
    );
}

#[test]
fn a_violation_of_the_requester_or_of_an_update_did_not_exist_before() {
    let of_rego = |test: &str| {
        let source = format!(
            "package p\nviolation[{{\"msg\": \"no\"}}] {{ {test}
                input.review.object.spec.replicas }}"
        );
        rego_rule("a", "apps/deployments", &source)
    };
    let expression = "object.spec.replicas < 3 || request.userInfo.username == 'admin'";
    let mut of_cel = with_spec(of_rego(""), json!({"rego": null}));
    of_cel["spec"]["validations"] = json!([{"expression": expression}]);
    for (rule, annotation) in [
        (of_cel, "plimsoll.dev/expect"),
        (
            of_rego(r#"input.review.userInfo.username != "admin""#),
            "plimsoll.dev/expect",
        ),
        (
            of_rego(r#"input.review.operation == "UPDATE""#),
            "plimsoll.dev/expect",
        ),
        (
            of_rego(r#"input.review.operation != "DELETE""#),
            "plimsoll.dev/expect-warning",
        ),
    ] {
        let mut relabelled = labelled(deployment("web", 3), json!({"tier": "front"}));
        relabelled["metadata"]["annotations"] = json!({
            "plimsoll.dev/old-object": "metadata: {labels: {tier: back}}",
            annotation: "custom/a",
        });
        run_with(&[rule], "test --select custom", &[relabelled]).ok();
    }
}
