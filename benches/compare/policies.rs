//! The starter Policy and ten Rules, beside no policy and beside OPA with the same checks.

use serde_json::{Value, json};

use crate::measure::{self, Target};
use crate::requests::Reviews;
use crate::support::cluster::Cluster;
use crate::support::objects::named;
use crate::support::server::Server;
use crate::support::{documents, repository};
use crate::{noop, opa, restricted};

pub fn compare(cluster: &Cluster, reviews: &Reviews) {
    let mut configuration = documents("examples/starter.yaml");
    configuration.push(named(restricted(), "restricted"));
    let starter = Server::offline(&configuration);
    configuration.extend(rules_for_pods());
    let with_rules = Server::offline(&configuration);
    let without = Server::offline(&[restricted()]);
    let rego = opa::start(cluster, &["restricted.rego", "policies.rego"]);
    let noop = noop::start(cluster, noop::Job::Admit);

    let review: Value = serde_json::from_slice(&reviews.compliant).unwrap();
    assert!(with_rules.allows(&review));
    for (place, change) in breaches() {
        let mut broken = review.clone();
        json_patch::merge(broken["request"].pointer_mut(place).unwrap(), &change);
        assert!(!with_rules.allows(&broken), "{change}");
        assert!(!opa::allows(&rego, &broken), "{change}");
    }
    assert!(opa::allows(&rego, &review));

    let targets = [
        Target::of(
            "Plimsoll, the starter and ten Rules",
            &with_rules,
            "validate",
        ),
        Target::of("Plimsoll, the starter", &starter, "validate"),
        Target::of("Plimsoll, `restricted` alone", &without, "validate"),
        noop.target("no-op", "validate"),
        rego.target("OPA, the same checks", opa::ROUTE),
    ];
    measure::compare("/validate, with policies", &targets, &reviews.compliant);
}

fn rules_for_pods() -> Vec<Value> {
    let mut rules = documents("benches/compare/pod-rules.yaml");
    for entry in std::fs::read_dir(repository("examples/rules")).unwrap() {
        rules.extend(documents(entry.unwrap().path().to_str().unwrap()));
    }
    rules.retain(|it| it["spec"]["matchConstraints"]["resourceRules"][0]["resources"][0] == "pods");
    assert_eq!(rules.len(), 10);
    rules
}

/// A change to the request for each check, which both must then deny. The last ten are for the
/// Rules.
pub fn breaches() -> Vec<(&'static str, Value)> {
    let (metadata, spec) = ("/object/metadata", "/object/spec");
    let container = "/object/spec/containers/1";
    let secret = json!({"name": "A", "valueFrom": {"secretKeyRef": {"name": "a", "key": "a"}}});
    vec![
        (container, json!({"image": "example.com/app"})),
        (container, json!({"image": "example.com/app:latest"})),
        (container, json!({"resources": {"limits": null}})),
        (spec, json!({"tolerations": [{"operator": "Exists"}]})),
        (spec, json!({"volumes": [{"name": "a", "emptyDir": {}}]})),
        (
            container,
            json!({"resources": {"limits": {"memory": "1Gi"}}}),
        ),
        (metadata, json!({"ownerReferences": null})),
        ("", json!({"namespace": "default"})),
        (
            container,
            json!({"envFrom": [{"secretRef": {"name": "a"}}]}),
        ),
        (container, json!({"env": [secret]})),
        (container, json!({"image": "example.org/app:1"})),
        (container, json!({"ports": [{"containerPort": 80}]})),
        (metadata, json!({"annotations": {"example.com/team": "A"}})),
        (metadata, json!({"labels": {"app": null}})),
        (spec, json!({"terminationGracePeriodSeconds": 601})),
    ]
}
