//! `plimsoll test`.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, stream};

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
    let misspelt = rule("misspelt", "/pods", "size(object.spec.contianers) < 5");
    let object = expecting("custom/misspelt", pod(json!({})));

    assert_has(
        &test(&[misspelt], object, "").ok(),
        &["by an error", "no such key: contianers"],
    );
}
