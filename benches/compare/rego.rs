//! Ten Rules in Rego, beside OPA with the same Rego.

use serde_json::{Value, json};

use crate::measure::{self, Target};
use crate::opa;
use crate::policies::breaches;
use crate::requests::Reviews;
use crate::support::cluster::Cluster;
use crate::support::objects::rego_rule;
use crate::support::server::Server;
use crate::support::{Folder, children, memory, repository};

/// Asks each package, as Gatekeeper asks each template.
const MAIN: &str = r#"package system
found := [it | some it in data.checks[_].violation with input as {"review": input.request}]
allowed if count(found) == 0
default allowed := false
main := {"response": {"uid": input.request.uid, "allowed": allowed}}"#;

pub fn compare(cluster: &Cluster, reviews: &Reviews) {
    let text = std::fs::read_to_string(repository("benches/compare/checks.rego")).unwrap();
    let sources = Vec::from_iter(
        text.split("\npackage ")
            .skip(1)
            .map(|it| format!("package {it}")),
    );
    assert_eq!(sources.len(), 10);
    let folder = Folder::new();
    let (mut rules, mut files) = (Vec::new(), vec![folder.write("main.rego", MAIN)]);
    for (number, source) in sources.iter().enumerate() {
        rules.push(rego_rule(&format!("check-{number}"), "/pods", source));
        files.push(folder.write(&format!("{number}.rego"), source));
    }
    let (with_rego, without) = (Server::offline(&rules), Server::offline(&[]));
    let opa = opa::start(cluster, &Vec::from_iter(files.iter().map(String::as_str)));

    let review: Value = serde_json::from_slice(&reviews.compliant).unwrap();
    assert!(with_rego.allows(&review) && opa::allows(&opa, &review));
    for (place, change) in breaches().iter().rev().take(10) {
        let mut broken = review.clone();
        json_patch::merge(broken["request"].pointer_mut(place).unwrap(), change);
        assert!(
            !with_rego.allows(&broken) && !opa::allows(&opa, &broken),
            "{change}"
        );
    }

    // A worker keeps the last object, so two requests in a row must differ, as real ones do.
    let bodies = Vec::from_iter((0..64).map(|number| {
        let mut review = review.clone();
        review["request"]["object"]["metadata"]["name"] = json!(format!("web-{number}"));
        review.to_string().into_bytes()
    }));
    let targets = [
        Target::of("Plimsoll, ten Rules in Rego", &with_rego, "validate"),
        Target::of("Plimsoll, no Rule", &without, "validate"),
        opa.target("OPA, the same Rego", opa::ROUTE),
    ];
    measure::compare_on("/validate, with Rego", &targets, &bodies);
    let workers = children(with_rego.process.id())
        .into_iter()
        .map(|it| memory(it, "RssAnon"));
    println!(
        "\nOwn memory, MiB: {:.1} with no Rule, {:.1} with them, and {:.1} in the workers.",
        without.memory("RssAnon"),
        with_rego.memory("RssAnon"),
        workers.sum::<f64>()
    );
}
