//! No expression, on any object, crashes the process or takes much of its time or memory.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::expressions::{careless, subject};
use crate::support::objects::*;
use crate::support::{BINARY, Folder, Ran, assert_has, run, stream};

const SPENT: &str = "more work or memory than an expression may";
const RESOURCE: &str = "apps/controllerrevisions";

/// Runs `check` with 768 MiB of address space, a sixth of which is the parser's stack.
fn confined(configuration: &[Value], objects: &[Value]) -> Ran {
    let folder = Folder::new();
    let policy = folder.write("policy.yaml", stream(configuration));
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -v 786432 && exec \"$@\"", "sh"])
        .args([BINARY, "check", "--output=json", "--policy", &policy, "-"]);
    let ran = run(&mut shell, &stream(objects));
    assert!((0..=2).contains(&ran.status), "{}", ran.stderr);
    assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
    ran
}

fn large_subject() -> Value {
    let numbers = Vec::from_iter(0..5000);
    let data = json!({"numbers": numbers, "text": "a".repeat(500_000)});
    merged(subject("large"), json!({"data": data}))
}

fn nested(open: &str, core: &str, close: &str, times: usize) -> String {
    format!("{}{core}{}", open.repeat(times), close.repeat(times))
}

/// `step` makes the next value from `x`.
fn repeated(start: &str, step: &str, times: usize) -> String {
    format!(
        "size([{start}]{}) > 0",
        format!(".map(x, {step})").repeat(times)
    )
}

#[test]
fn what_is_too_long_or_too_deep_is_refused_when_it_is_loaded() {
    for (expression, cause) in [
        (nested("(", "true", ")", 10_000), "nests more than 100 deep"),
        (nested("[", "1", "]", 10_000), "nests more than 100 deep"),
        (nested("{1:", "1", "}", 5000), "nests more than 100 deep"),
        (nested("size(", "''", ")", 5000), "nests more than 100 deep"),
        (
            nested("true?true:", "true", "", 3000),
            "nests more than 100 deep",
        ),
        (nested("", "1", "+1", 15_000), "nests more than 100 deep"),
        (
            nested("", "object", ".a", 15_000),
            "nests more than 100 deep",
        ),
        (
            nested("", "object", "[0]", 10_000),
            "nests more than 100 deep",
        ),
        (
            format!("'{}' == ''", "a".repeat(40_000)),
            "longer than 32768 bytes",
        ),
        (
            "'a'.matches('((a{999}){999}){999}')".to_owned(),
            "regular expression",
        ),
    ] {
        let ran = confined(&[rule("test", RESOURCE, &expression)], &[subject("a")]);
        assert!(ran.stderr.len() < 2000, "{}", ran.stderr);
        ran.failed(2, &[cause]);
    }
}

#[test]
fn what_is_just_within_those_limits_runs() {
    let expressions = [
        nested("(", "true", ")", 95),
        nested("[", "1", "]", 90) + " != []",
        nested("", "1", "+1", 90) + " == 91",
        nested("", "true", "&&true", 5000),
        nested("!!", "true", "", 5000),
        "object.data.numbers.map(x, x + 1).filter(x, x > 0).all(x, x in [x])".to_owned(),
    ];
    for expression in expressions {
        confined(&[rule("test", RESOURCE, &expression)], &[large_subject()]).ok();
    }
}

#[test]
fn loops_and_growth_spend_the_budget() {
    let (numbers, text) = ("object.data.numbers", "object.data.text");
    let for_each = |test: &str| format!("{numbers}.all(n, {test})");
    let expressions = [
        for_each(&for_each("true")),
        format!("true && ({} || true)", for_each(&for_each("true"))),
        for_each(&format!("{numbers} == {numbers}")),
        for_each(&format!("!(-1 in {numbers})")),
        for_each(&format!("!{text}.contains('b')")),
        for_each(&format!("size({text}) > 0")),
        for_each("!'a'.matches('[b-z]{500}' + string(n))"),
        format!("sets.contains({numbers}, {numbers})"),
        format!("size({text}.replace('', {text})) > 0"),
        format!("size({numbers}.map(n, {text}).join()) > 0"),
        format!("size({numbers}.map(n, {text}.split(''))) > 0"),
        format!("size('%s'.format([{numbers}.map(n, {numbers})])) > 0"),
        repeated("'ab'", "x + x", 45),
        repeated("[1]", "x + x", 45),
        repeated("b'ab'", "x + x", 45),
        format!("[[1]]{0} == [[1]]{0}", ".map(x, [x, x])".repeat(45)),
    ];
    let rules = expressions.iter().enumerate();
    let rules = Vec::from_iter(rules.map(|(index, it)| rule(&format!("r{index}"), RESOURCE, it)));

    let report = confined(&rules, &[large_subject()]).json();

    let findings = report["results"][0]["findings"].as_array().unwrap();
    for (index, expression) in expressions.iter().enumerate() {
        let own = findings
            .iter()
            .find(|it| it["rule"] == format!("custom/r{index}"));
        let message = &own.unwrap_or_else(|| panic!("{expression} passes"))["message"];
        assert_has(message.as_str().unwrap(), &[SPENT]);
    }
}

#[test]
fn variables_cannot_nest_a_value_without_end() {
    let wrapping = (1..250).map(|index| {
        let expression = nested("[", &format!("variables.v{}", index - 1), "]", 20);
        json!({"name": format!("v{index}"), "expression": expression})
    });
    let first = json!({"name": "v0", "expression": "1"});
    let variables = Vec::from_iter(std::iter::once(first).chain(wrapping));
    let rule = rule("test", RESOURCE, "variables.v249 == variables.v249");

    let ran = confined(
        &[with_spec(rule, json!({"variables": variables}))],
        &[subject("a")],
    );

    assert_has(&ran.stdout, &["resulted in error"]);
}

/// Replaces a few of its characters.
fn garbled(expression: &str, dice: &mut Dice) -> String {
    #[rustfmt::skip]
    let scraps = [
        "", "(", ")", "[?", "{", "'", "\"\"\"", "\\", ".", "?", "-", "\n", "\0", "é", "𝄞",
        "9223372036854775808", "1e999", "0x", "1u", "`", "//", "%.999f", "\\ud800", "null",
        "b'\\xff'",
    ];
    let mut parts = Vec::from_iter(expression.chars().map(String::from));
    for _ in 0..dice.roll(1..=2) {
        let at = dice.roll(0..=parts.len() - 1);
        parts[at] = dice.pick(&scraps).to_owned();
    }
    parts.concat()
}

/// Admission policies, because one that is invalid does not stop the others.
#[test]
fn generated_expressions_give_a_verdict_or_an_error() {
    let mut dice = Dice::new();
    let mut policies = Vec::new();
    for number in 0..2000 {
        let mut expression = careless("bool", dice.roll(1..=6), &mut dice);
        if dice.one_in(3) {
            expression = garbled(&expression, &mut dice);
        }
        if dice.one_in(100) {
            let (open, close) = dice.pick(&[("(", ")"), ("[", "][0]"), ("[1].all(x, ", ")")]);
            expression = nested(open, &expression, close, dice.roll(20..=110));
        }
        let validations = json!([{"expression": expression}]);
        let spec = json!({"matchConstraints": matching(RESOURCE), "validations": validations});
        policies.extend(admission_policy(&format!("p{number}"), spec, "Deny"));
    }

    let ran = confined(&policies, &[subject("a")]);

    for outcome in ["failed expression", "resulted in error", "syntax error"] {
        assert!(ran.stdout.matches(outcome).count() > 100, "{outcome}");
    }
}
