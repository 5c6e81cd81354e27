//! Generated patterns mean the same to Kyverno and to the Rules that they become.

use serde_json::{Map, Value, json};

use super::kyverno::{Verdicts, cluster_policy, migrate};
use crate::support::dice::Dice;
use crate::support::objects::{self, merged};

const PATTERNS: usize = 200;
const OBJECTS: usize = 40;

/// Kyverno's command holds every number as a float, and spells it so. Hence no 0, which would
/// otherwise be a duration, and no pattern that counts a number's digits.
pub fn leaf(dice: &mut Dice) -> Value {
    #[rustfmt::skip]
    let all = json!([
        "a", "a", "ab", "b", "", "a b", "1", "2", "1.5", "true", "1Gi", "1024Mi", "500m", "90s",
        "2m", "1e3", "1-5", "0", 1, 1, 2, 7, -3, 1.5, 1000, true, false, null,
    ]);
    dice.pick(all.as_array().unwrap())
}

fn leaf_pattern(dice: &mut Dice) -> Value {
    #[rustfmt::skip]
    let all = json!([
        "*", "?*", "?*", "a*", "*b", "a?", "!a", "!a", "!a*", "!*b*", "a | b", "a|1", "!a & !b",
        "a*|*b & !ab", ">1", ">=1", "<2", "<= 1.5", ">0 & <7", "<0 | >2", "1-5", "1!-5", "-3-1",
        ">500m", "<=1Gi", "!1Gi", "512Mi-2Gi", ">1m", "<=90s", "1m30s", "false", "!true", 0, ">a",
    ]);
    match dice.one_in(3) {
        true => leaf(dice),
        false => dice.pick(all.as_array().unwrap()),
    }
}

/// Each key usually holds one sort of value, so that patterns and objects often meet.
fn keys(depth: usize) -> &'static [&'static str] {
    match depth {
        0 => &["a", "b"],
        _ => &["a", "b", "list", "map", "texts"],
    }
}

fn data(dice: &mut Dice, depth: usize) -> Value {
    let mut fields = Map::new();
    for &key in keys(depth) {
        let length = dice.roll(0..=2);
        let value = match key {
            _ if dice.one_in(6) => continue,
            _ if dice.one_in(20) => leaf(dice),
            "list" => (0..length).map(|_| data(dice, depth - 1)).collect(),
            "map" => data(dice, depth - 1),
            "texts" => (0..length).map(|_| leaf(dice)).collect(),
            _ => leaf(dice),
        };
        fields.insert(key.to_owned(), value);
    }
    fields.into()
}

fn pattern(dice: &mut Dice, depth: usize) -> Value {
    let mut fields = Map::new();
    let mut left = keys(depth).to_vec();
    for _ in 0..dice.roll(1..=3).min(left.len()) {
        let key = left.remove(dice.roll(0..=left.len() - 1));
        let value = match key {
            "list" => json!([pattern(dice, depth - 1)]),
            "map" => pattern(dice, depth - 1),
            "texts" if dice.one_in(2) => json!([leaf_pattern(dice)]),
            _ => leaf_pattern(dice),
        };
        let written = match dice.roll(0..=11) {
            0 | 1 => format!("({key})"),
            2..=4 => format!("=({key})"),
            5 => format!("<({key})"),
            6 => format!("X({key})"),
            7 | 8 if key == "list" => format!("^({key})"),
            _ => key.to_owned(),
        };
        fields.insert(written, value);
    }
    fields.into()
}

fn policy(number: usize, dice: &mut Dice) -> Value {
    let whole = |dice: &mut Dice| {
        let depth = dice.roll(0..=2);
        json!({"data": pattern(dice, depth)})
    };
    let validate = match dice.one_in(4) {
        true => json!({"anyPattern": [whole(dice), whole(dice)]}),
        false => json!({"pattern": whole(dice)}),
    };
    let matched = json!({"any": [{"resources": {"kinds": ["ControllerRevision"]}}]});
    cluster_policy(
        &format!("p{number}"),
        json!({"match": matched, "validate": validate}),
    )
}

/// The one built-in kind that holds any JSON.
pub fn object(number: usize, dice: &mut Dice) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "ControllerRevision",
        "metadata": {"name": format!("o{number}"), "namespace": "default"},
        "revision": 1,
        "data": data(dice, 2),
    })
}

#[test]
fn generated_patterns_get_kyvernos_verdicts() {
    let mut dice = Dice::new();
    let policies: Vec<_> = (0..PATTERNS).map(|it| policy(it, &mut dice)).collect();
    let objects: Vec<_> = (0..OBJECTS).map(|it| object(it, &mut dice)).collect();

    let denials = Verdicts::agreed(&policies, &objects).denials.len();

    let pairs = PATTERNS * OBJECTS;
    assert!((pairs / 5..pairs * 4 / 5).contains(&denials), "{denials}");
}

/// With one of Kubernetes' own kinds, most of these patterns become plain CEL.
#[test]
fn generated_patterns_for_pods_get_kyvernos_verdicts() {
    let mut dice = Dice::new();
    let texts = [
        "a", "ab", "b", "1", "?*", "*", "a*", "!a", "!*b", "a* | b", "!a & !b", "a | b",
    ];
    let key = |name: &str, dice: &mut Dice| match dice.roll(0..=5) {
        0..=2 => name.to_owned(),
        3 | 4 => format!("=({name})"),
        _ => format!("X({name})"),
    };
    let policies = Vec::from_iter((0..PATTERNS).map(|number| {
        let (path, leaf) = match dice.roll(0..=4) {
            0 => (&["metadata", "labels", "a/b"][..], json!(dice.pick(&texts))),
            1 => (
                &["spec", "containers", "workingDir"][..],
                json!(dice.pick(&texts)),
            ),
            2 => (
                &["spec", "securityContext", "runAsUser"][..],
                dice.pick(&[json!(1), json!("?*")]),
            ),
            3 => (
                &["spec", "initContainers", "image"][..],
                json!(dice.pick(&texts)),
            ),
            _ => (
                &["spec", "containers", "securityContext", "privileged"][..],
                dice.pick(&[json!(true), json!("false")]),
            ),
        };
        let pattern = path.iter().rfold(leaf, |inner, name| {
            let value = if name.ends_with("ontainers") {
                json!([inner])
            } else {
                inner
            };
            json!({key(name, &mut dice): value})
        });
        cluster_policy(
            &format!("p{number}"),
            json!({"validate": {"pattern": pattern}}),
        )
    }));
    let objects = Vec::from_iter((0..OBJECTS).map(|number| {
        let mut some = |value: Value| Some(value).filter(|_| !dice.one_in(3));
        let text = |step: usize| texts[number / step % 4];
        let security = some(json!({
            "privileged": (number % 3 < 2).then_some(number % 3 == 0),
        }));
        let app = json!({
            "name": "app",
            "image": "a",
            "workingDir": some(json!(text(1))),
            "securityContext": security,
        });
        let pod = json!({
            "metadata": {"labels": {"app": "web", "a/b": some(json!(text(2)))}},
            "spec": {
                "containers": [merged(json!({}), app)],
                "initContainers": some(json!([{"name": "init", "image": text(3)}])),
                "securityContext": {"runAsUser": some(json!(number % 3))},
            },
        });
        let object = match number % 2 {
            0 => merged(objects::pod(json!({})), pod),
            _ => merged(
                objects::deployment("web", 1),
                json!({"spec": {"template": pod}}),
            ),
        };
        objects::named(object, &format!("o{number}"))
    }));

    let denials = Verdicts::agreed(&policies, &objects).denials.len();

    assert!(denials > PATTERNS * OBJECTS / 5, "{denials}");
    let plain = PATTERNS - migrate(&policies).ok().matches("kyverno.allows").count();
    assert!(plain > PATTERNS / 2, "{plain}");
}
