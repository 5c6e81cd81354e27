//! `plimsoll test`.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, check, stream};

fn expecting(ids: &str, object: Value) -> Value {
    let annotations = json!({"plimsoll.dev/expect": ids});
    merged(object, json!({"metadata": {"annotations": annotations}}))
}

fn test(more: &[Value], object: Value, flags: &str) -> Ran {
    let folder = Folder::new();
    let rule = rule("unnamed", "/pods", "!has(object.spec.hostname)");
    folder.write("policy.yaml", stream(&[&[rule], more].concat()));
    folder.write("tests.yaml", stream(&[object]));
    folder.plimsoll(&format!("test --policy policy.yaml {flags} tests.yaml"), "")
}

fn doubly_wrong() -> Value {
    pod(json!({"hostname": "a", "hostPID": true}))
}

#[track_caller]
fn assert_differs(ran: Ran, words: &[&str]) {
    assert_eq!(ran.status, 1, "{ran:?}");
    assert_has(&ran.stdout, words);
    assert_has(&ran.stdout, &["tests.yaml:2", "0 passed, 1 failed"]);
}

#[test]
fn it_passes_when_exactly_the_listed_rules_deny() {
    let both = expecting(" pss/host-namespaces,custom/unnamed, ", doubly_wrong());
    assert_has(&test(&[], both, "").ok(), &["1 passed, 0 failed"]);
    test(&[], pod(json!({})), "").ok();
}

#[test]
fn a_denial_too_many_or_too_few_is_a_difference() {
    let one = expecting("custom/unnamed", doubly_wrong());
    assert_differs(
        test(&[], one.clone(), ""),
        &["not expected", "pss/host-namespaces"],
    );
    test(&[], one, "--select custom").ok();

    let tame = expecting("custom/unnamed", pod(json!({})));
    assert_differs(test(&[], tame, ""), &["custom/unnamed should deny it"]);
}

#[test]
fn it_says_why_a_rule_did_not_deny() {
    let wrong = |ids| expecting(ids, pod(json!({"hostname": "a"})));
    let warning = policy(json!({"mode": "Warn"}));
    let excusing = exception("old", json!({"rules": ["custom"]}));

    assert_differs(
        test(&[warning], wrong("custom/unnamed"), ""),
        &["its action is warn"],
    );
    assert_differs(
        test(&[excusing], wrong("custom/unnamed"), ""),
        &["\"old\" excuses it"],
    );
    assert_differs(
        test(&[], wrong("custom/unamed"), ""),
        &["did you mean \"custom/unnamed\"?"],
    );
}

#[test]
fn no_objects_are_no_pass() {
    Folder::new()
        .plimsoll("test -", "# nothing\n")
        .failed(2, &["no Kubernetes objects"]);
}

#[test]
fn a_denial_that_is_only_an_error_is_pointed_out() {
    let careless = rule("careless", "/pods", "size(object.spec.volumes) < 5");
    let object = expecting("custom/careless", pod(json!({})));

    assert_has(
        &test(&[careless], object, "").ok(),
        &["by an error", "no such key: volumes"],
    );
}

#[test]
fn a_rule_with_a_type_mistake_or_without_a_matching_object_fails() {
    let misspelt = rule("misspelt", "/pods", "!has(object.spec.hostPid)");
    let unmatched = rule("unmatched", "/services", "true");
    let condition = json!({"matchConditions": [{"name": "never", "expression": "false"}]});
    let left_out = with_spec(rule("left-out", "/pods", "true"), condition);
    for (rule, words) in [
        (misspelt, "custom/misspelt has a type mistake"),
        (unmatched, "no test object matches custom/unmatched"),
        (left_out, "no test object matches custom/left-out"),
    ] {
        let rule = [rule];
        let ran = test(&rule, pod(json!({})), "");
        assert_eq!(ran.status, 1, "{ran:?}");
        assert_has(&ran.stdout, &[words, "1 passed, 0 failed; 1 Rule failed"]);
        test(&rule, pod(json!({})), "--select custom/unnamed").ok();
    }
}

#[test]
fn it_compares_warnings_excused_findings_and_patches() {
    let expect = |key: &str, value: &str| {
        annotated(
            pod(json!({"hostname": "a"})),
            json!({format!("plimsoll.dev/expect-{key}"): value}),
        )
    };
    let warning = [policy(json!({"mode": "Warn"}))];
    test(&warning, expect("warning", "custom/unnamed"), "").ok();
    assert_differs(
        test(&warning, expect("warning", ""), ""),
        &["warning is not expected"],
    );

    let excusing = [exception("old", json!({"rules": ["custom"]}))];
    test(&excusing, expect("excused", "custom/unnamed"), "").ok();
    assert_differs(
        test(&excusing, expect("excused", ""), ""),
        &["\"old\" excuses"],
    );
    assert_differs(
        test(&excusing, expect("warning", "custom/unnamed"), ""),
        &["should warn"],
    );
    assert_differs(
        test(&warning, expect("excused", "custom/unnamed"), ""),
        &["that is excused"],
    );

    let hardening = policy(json!({"podSecurity": {"enforce": "restricted", "harden": true}}));
    let configuration = [hardening, excusing[0].clone()];
    let patched = |fields| {
        test(
            &configuration,
            expect("patched", fields),
            "--select custom,harden",
        )
    };
    patched("spec: {containers: [{securityContext: {allowPrivilegeEscalation: false}}]}").ok();
    patched("spec: {nodeName: null}").ok();
    assert_differs(
        patched("spec: {hostname: b}"),
        &["spec.hostname should be \"b\"", "is \"a\""],
    );
    patched("[1]").failed(2, &["must hold a map"]);
    patched("spec: {nodename: null}").failed(2, &["\"nodeName\"?"]);
}

#[test]
fn it_tries_updates_deletions_and_requesters_and_check_does_not() {
    let expression = "oldObject == null || 'admins' in request.userInfo.groups \
        || object != null && object.spec.hostname == oldObject.spec.hostname";
    let mut fixed = rule("fixed", "/pods", expression);
    fixed["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["*", "DELETE"]);
    let fixed = [fixed];
    let object = |annotations: &[(&str, &str)]| {
        let entry = |(key, value): &(&str, &str)| (format!("plimsoll.dev/{key}"), json!(value));
        annotated(
            pod(json!({"hostname": "a"})),
            annotations.iter().map(entry).collect(),
        )
    };
    let try_with = |annotations: &[_]| test(&fixed, object(annotations), "--select custom/fixed");
    let (denied, renamed) = (
        ("expect", "custom/fixed"),
        ("old-object", "spec: {hostname: b}"),
    );

    try_with(&[renamed, denied]).ok();
    try_with(&[("old-object", "metadata: {labels: {a: b}}")]).ok();
    try_with(&[("operation", "DELETE"), denied]).ok();
    try_with(&[("operation", "DELETE"), ("as-group", "dev, admins")]).ok();
    try_with(&[("old-object", "spc: {}")]).failed(2, &["\"spec\"?"]);
    try_with(&[("old-object", "kind: Secret")]).failed(2, &["cannot change a kind"]);
    try_with(&[("operation", "PATCH")]).failed(2, &["unknown operation"]);
    try_with(&[("operation", "UPDATE")]).failed(2, &["needs plimsoll.dev/old-object"]);
    try_with(&[("expect-warn", "")]).failed(2, &["\"plimsoll.dev/expect-warning\"?"]);

    let results = check(&fixed, &[object(&[renamed])], "--select custom");
    assert_eq!(results[0]["findings"], json!([]));
}

#[test]
fn rules_do_not_see_the_annotations_of_a_test() {
    let annotated = rule("annotated", "/pods", "has(object.metadata.annotations)");
    test(
        &[annotated],
        expecting("custom/annotated", pod(json!({}))),
        "--select custom",
    )
    .ok();
}
