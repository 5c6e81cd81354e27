//! Generated expressions have the same value here and in the API server.

use serde_json::{Value, json};

use crate::support::api::{Api, collection};
use crate::support::cluster::Cluster;
use crate::support::dice::Dice;
use crate::support::expressions::{subject, typed};
use crate::support::objects::*;
use crate::support::{check, eventually};

const POLICIES: usize = 40;
const IN_EACH: usize = 40;
const NO_VALUE: &str = "no value";
/// Corners that few seeds reach.
const RARE: [&str; 5] = [
    "'abc'.indexOf('', -1)",
    "'abc'.lastIndexOf('', 9)",
    "'abc'.indexOf('a', 3)",
    "'%.2f'.format([0.0 * -2.0])",
    "'%.1f'.format([-1234.01])",
];

/// It denies the object named after each expression, with that expression's value as the message.
fn showing(number: usize, expressions: &[String]) -> [Value; 2] {
    let validations = expressions.iter().enumerate().map(|(index, expression)| {
        json!({
            "expression": format!("object.metadata.name != 'e{index}'"),
            "messageExpression": format!("'<' + string({expression}) + '>'"),
            "message": NO_VALUE,
        })
    });
    let selector = json!({"objectSelector": {"matchLabels": {"policy": number.to_string()}}});
    let spec = json!({
        "matchConstraints": merged(matching("apps/controllerrevisions"), selector),
        "validations": Vec::from_iter(validations),
    });
    admission_policy(&format!("p{number}"), spec, "Deny")
}

fn asking(position: usize) -> Value {
    let labels = json!({"policy": (position / IN_EACH).to_string()});
    labelled(subject(&format!("e{}", position % IN_EACH)), labels)
}

#[test]
fn generated_expressions_have_the_api_servers_values() {
    let mut dice = Dice::new();
    let mut expressions = Vec::from_iter((0..POLICIES * IN_EACH).map(|_| {
        let name = dice.pick(&["bool", "bool", "int", "int", "text", "text", "double"]);
        typed(name, dice.roll(1..=3), &mut dice)
    }));
    expressions.extend(RARE.map(String::from));
    let chunks = expressions.chunks(IN_EACH).enumerate();
    let policies = Vec::from_iter(chunks.flat_map(|(number, it)| showing(number, it)));
    let objects = Vec::from_iter((0..expressions.len()).map(asking));

    let cluster = Cluster::take("expressions");
    cluster.apply(&policies).ok();
    let mut api = Api::connect(&cluster);
    let path = collection(cluster.namespace, "apps/v1", "ControllerRevision") + "?dryRun=All";
    let results = check(&policies, &objects, "--select vap");

    let mut differences = Vec::new();
    let mut with_value = 0;
    for ((expression, object), result) in expressions.iter().zip(&objects).zip(&results) {
        let mut reply = String::new();
        eventually("the policy is in force", || {
            reply = api.post(&path, object).body;
            reply.contains("denied request")
        });
        let status: Value = reply.parse().unwrap();
        let message = status["message"].as_str().unwrap();
        let (_, theirs) = message.split_once("denied request: ").unwrap();
        let ours = &result["findings"][0]["message"];
        if ours != theirs {
            differences.push(format!("{expression}\n  theirs {theirs:?}, ours {ours}\n"));
        }
        with_value += usize::from(theirs != NO_VALUE);
    }
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{}", differences.concat());
    assert!(with_value > expressions.len() * 2 / 3, "{with_value}");
}
