//! Generated conditions and JMESPath queries mean the same to Kyverno and to a Rule.

use serde_json::{Value, json};

use super::kyverno::{Failures, Verdicts, cluster_policy, failures_in_kyverno, results_of_rules};
use super::kyverno_patterns::{leaf, object};
use crate::support::dice::Dice;
use crate::support::{Folder, stream};

#[rustfmt::skip]
const OPERATORS: [&str; 12] = [
    "Equals", "NotEquals", "AnyIn", "AllIn", "AnyNotIn", "AllNotIn", "GreaterThan",
    "GreaterThanOrEquals", "LessThan", "LessThanOrEquals", "DurationGreaterThan",
        "DurationLessThan",
];
#[rustfmt::skip]
const OF_ONE: [&str; 21] = [
    "abs", "base64_encode", "ceil", "keys", "length", "max", "md5", "min", "not_null", "parse_json",
    "path_canonicalize", "reverse", "sha256", "sort", "sum", "to_array", "to_boolean", "to_number",
    "to_string", "to_upper", "type",
];
#[rustfmt::skip]
const OF_TWO: [&str; 16] = [
    "add", "contains", "divide", "ends_with", "equal_fold", "join", "lookup", "modulo", "multiply",
    "not_null", "pattern_match", "regex_match", "split", "subtract", "trim", "truncate",
];

fn on_revisions(number: usize, validate: Value) -> Value {
    let matched = json!({"any": [{"resources": {"kinds": ["ControllerRevision"]}}]});
    cluster_policy(
        &format!("p{number}"),
        json!({"match": matched, "validate": validate}),
    )
}

fn operand(dice: &mut Dice) -> Value {
    #[rustfmt::skip]
    let special = json!([
        "a*", "*", "[\"a\",\"1\"]", "1.10", "1.2.3", "1.10.0", "60m", "1h", "0-2", "500m-2", "60",
    ]);
    match dice.roll(0..=7) {
        0 | 1 => json!(format!(
            "{{{{ request.object.data.{} }}}}",
            dice.pick(&["a", "b", "texts"])
        )),
        2 => json!("{{ request.object.data.map.a || '' }}"),
        3 => (0..dice.roll(0..=3)).map(|_| leaf(dice)).collect(),
        4 => dice.pick(special.as_array().unwrap()),
        _ => Some(leaf(dice))
            .filter(|it| !it.is_null())
            .unwrap_or_else(|| json!("a")),
    }
}

fn conditions(dice: &mut Dice) -> Value {
    let one = |dice: &mut Dice| {
        json!({
            "key": operand(dice),
            "operator": dice.pick(&OPERATORS),
            "value": operand(dice),
        })
    };
    match dice.roll(0..=4) {
        0 => json!({"any": [one(dice), one(dice)]}),
        1 => json!({"any": [one(dice)], "all": [one(dice)]}),
        _ => json!({"all": [one(dice)]}),
    }
}

#[test]
fn generated_conditions_get_kyvernos_verdicts() {
    let mut dice = Dice::new();
    let policies = Vec::from_iter((0..400).map(|number| {
        let deny = json!({"conditions": conditions(&mut dice)});
        let validate = match dice.one_in(4) {
            true => {
                let deny = deny.to_string().replace("request.object.data", "element");
                let list = dice.pick(&[
                    "request.object.data.list",
                    "request.object.data.[map, list][]",
                ]);
                json!({"foreach": [{"list": list, "deny": deny.parse::<Value>().unwrap()}]})
            }
            false => json!({"deny": deny}),
        };
        on_revisions(number, validate)
    }));
    let objects = Vec::from_iter((0..15).map(|it| object(it, &mut dice)));

    let denials = Verdicts::agreed(&policies, &objects).denials.len();

    assert!((600..4800).contains(&denials), "{denials}");
}

/// `.*` and `values` are left out, since Go gives a map's values in a random order.
fn query(dice: &mut Dice, depth: usize) -> String {
    #[rustfmt::skip]
    let simple = [
        "a", "b", "a", "b", "texts", "list", "map", "map.a", "map.list", "list[0].a", "texts[-1]",
        "list[].a", "list[*].texts", "list[].texts[]", "texts[::-1]", "texts[1:]", "absent.a", "@",
        "'a'", "'1Gi'", "'90s'", "`2`", "`1.5`", "`[1, 2]`", "''",
    ];
    let Some(depth) = depth.checked_sub(1) else {
        return dice.pick(&simple).to_owned();
    };
    let [one, two] = [(); 2].map(|()| query(dice, depth));
    match dice.roll(0..=11) {
        0 => format!("({one} {} {two})", dice.pick(&["||", "&&", "|"])),
        1 => format!("({one} {} {two})", dice.pick(&["==", "!=", "<", ">="])),
        2 => format!("list[?{one}].a"),
        3 => format!("[{one}, !({two})]"),
        4 => format!("({one})[]"),
        5 => format!("map(&{one}, list)"),
        6..=8 => match dice.pick(&OF_ONE) {
            "keys" => format!("sort(keys({one}))"),
            name => format!("{name}({one})"),
        },
        _ => format!("{}({one}, {two})", dice.pick(&OF_TWO)),
    }
}

#[test]
fn generated_queries_get_kyvernos_values_and_errors() {
    let mut dice = Dice::new();
    let queries = Vec::from_iter((0..500).map(|it| query(&mut dice, 1 + it % 2)));
    let policies = Vec::from_iter(queries.iter().enumerate().map(|(number, query)| {
        let variable = format!("{{{{ to_string([request.object.data | {query}]) }}}}");
        let always = json!({"key": variable, "operator": "NotEquals", "value": ""});
        on_revisions(
            number,
            json!({"message": variable, "deny": {"conditions": [always]}}),
        )
    }));
    let objects = Vec::from_iter((0..10).map(|it| object(it, &mut dice)));
    let folder = Folder::new();
    folder.write("policies.yaml", stream(&policies));
    folder.write("objects.yaml", stream(&objects));

    let theirs = failures_in_kyverno(&folder, &objects);
    let mut ours = Failures::new();
    for result in results_of_rules(&folder) {
        for finding in result["findings"].as_array().unwrap() {
            let [rule, message] = ["rule", "message"].map(|it| finding[it].as_str().unwrap());
            let pair = (
                rule.replace("custom/", ""),
                result["name"].as_str().unwrap().to_owned(),
            );
            ours.insert(pair, message.starts_with('[').then(|| message.to_owned()));
        }
    }

    let number = |name: &str| name[1..].parse::<usize>().unwrap();
    let differing = theirs
        .iter()
        .filter(|(pair, it)| ours.get(pair) != Some(it));
    let described = Vec::from_iter(differing.map(|(pair, wanted)| {
        let (query, data) = (&queries[number(&pair.0)], &objects[number(&pair.1)]["data"]);
        format!(
            "{query} gives {:?} and not {wanted:?}\n  on {data}\n",
            ours.get(pair)
        )
    }));
    assert!(described.is_empty(), "{}", described.concat());
    assert_eq!(
        theirs.len(),
        queries.len() * objects.len(),
        "Kyverno did not run every query"
    );
    assert!(theirs.values().flatten().count() > theirs.len() / 4);
}
