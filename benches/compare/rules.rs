//! Fifty Rules, beside no Rule and beside Kyverno's CLI, five mutations, and a lookup over many
//! Ingresses.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::api::create_all;
use crate::measure::{self, Target};
use crate::requests::Reviews;
use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::server::{Server, create, with};
use crate::support::{repository, stream};
use crate::{kyverno, restricted};

const CONTAINERS: &str = "object.spec.containers + object.spec.?initContainers.orValue([]) \
    + object.spec.?ephemeralContainers.orValue([])";
const PODS: usize = 100;
const INGRESSES: usize = 10_000;

/// By name, the `spec` that a Rule and a Kyverno ValidatingPolicy have in common.
fn specs(resource: &str) -> Vec<(String, Value)> {
    let text = std::fs::read_to_string(repository("benches/compare/library-rules.yaml")).unwrap();
    let expressions: BTreeMap<String, String> = serde_saphyr::from_str(&text).unwrap();
    assert_eq!(expressions.len(), 50);
    let spec = |(name, expression): (String, String)| {
        let mut spec = rule(&name, resource, &expression)["spec"].take();
        if expression.contains("variables.containers") {
            spec["variables"] = json!([{"name": "containers", "expression": CONTAINERS}]);
        }
        (name, spec)
    };
    expressions.into_iter().map(spec).collect()
}

fn rules(resource: &str) -> Vec<Value> {
    let as_rule = |(name, spec): (String, Value)| with_spec(rule(&name, resource, "true"), spec);
    specs(resource).into_iter().map(as_rule).collect()
}

pub fn compare(reviews: &Reviews) {
    let serve = |rules: Vec<Value>| Server::offline(&[rules, vec![restricted()]].concat());
    let (none, matching) = (serve(Vec::new()), serve(rules("/pods")));
    let unmatched = serve(rules("/podtemplates"));
    let review: Value = serde_json::from_slice(&reviews.compliant).unwrap();
    assert!(
        matching.allows(&review),
        "{}",
        matching.ask("validate", &review)
    );
    let targets = [
        Target::of("no Rule", &none, "validate"),
        Target::of("50 Rules for another resource", &unmatched, "validate"),
        Target::of("50 Rules", &matching, "validate"),
    ];
    measure::compare("/validate, with Rules", &targets, &reviews.compliant);
    compare_check(&review["request"]["object"]);
}

pub fn mutate(reviews: &Reviews) {
    let text = std::fs::read_to_string(repository("benches/compare/mutations.yaml")).unwrap();
    let specs: BTreeMap<String, Value> = serde_saphyr::from_str(&text).unwrap();
    let as_rule =
        |(name, spec): (&String, &Value)| with_spec(mutating(name, "/pods", &[]), spec.clone());
    let none = Server::offline(&[restricted()]);
    let five = Server::offline(&Vec::from_iter(
        specs.iter().map(as_rule).chain([restricted()]),
    ));
    let mutated = five.mutate(&serde_json::from_slice(&reviews.unpatched).unwrap());
    assert_eq!(
        mutated["metadata"].to_string().matches("custom/").count(),
        5,
        "{mutated}"
    );
    let targets = [
        Target::of("no Rule", &none, "mutate"),
        Target::of("5 mutations", &five, "mutate"),
    ];
    measure::compare("/mutate, with Rules", &targets, &reviews.unpatched);
}

/// Every fourth pod breaks one Rule.
fn compare_check(compliant: &Value) {
    let pod = |number: usize| {
        let mut pod = named(compliant.clone(), &format!("web-{number}"));
        pod["metadata"]["managedFields"].take();
        if number.is_multiple_of(4) {
            pod["spec"]["terminationGracePeriodSeconds"] = json!(601);
        }
        pod
    };
    let as_policy = |(name, spec): (String, Value)| {
        json!({
            "apiVersion": "policies.kyverno.io/v1",
            "kind": "ValidatingPolicy",
            "metadata": {"name": name},
            "spec": merged(spec, json!({"validationActions": ["Deny"]})),
        })
    };
    let theirs = Vec::from_iter(specs("/pods").into_iter().map(as_policy));
    let pods = stream(&Vec::from_iter((0..PODS).map(pod)));
    let title = format!("{PODS} pods under 50 Rules");
    kyverno::side_by_side(&title, &pods, [&rules("/pods"), &theirs], PODS / 4, None);
}

pub fn look_up(cluster: &Cluster) {
    let team = |number: usize| format!("site-{}", number % 100);
    create_all(cluster, 100, |number| {
        (
            "/api/v1/namespaces".to_owned(),
            namespace(&team(number), json!({})),
        )
    });
    create_all(cluster, INGRESSES, |number| {
        let path = format!(
            "/apis/networking.k8s.io/v1/namespaces/{}/ingresses",
            team(number)
        );
        (
            path,
            ingress(
                &format!("web-{number}"),
                &format!("web-{number}.example.com"),
            ),
        )
    });
    let is_free = "lookups.ingresses.all(other, other.metadata.namespace == request.namespace \
        || !other.spec.?rules.orValue([]).exists(rule, rule.?host.orValue('') in variables.hosts))";
    let lookup =
        json!({"apiGroup": "networking.k8s.io", "resource": "ingresses", "allNamespaces": true});
    let spec = json!({
        "lookups": {"ingresses": lookup},
        "variables": [{"name": "hosts", "expression": "object.spec.rules.map(rule, rule.host)"}],
    });
    let resource = "networking.k8s.io/ingresses";
    let flags = [
        "--kubeconfig",
        &cluster.file("kubeconfig"),
        "--cert-dir",
        &cluster.file("tls"),
    ];
    let without = Server::start(&[rule("free-host", resource, "true")], &flags);
    let looking = Server::start(
        &[with_spec(rule("free-host", resource, is_free), spec)],
        &flags,
    );
    let added = looking.memory("RssAnon") - without.memory("RssAnon");
    println!("\nA lookup of {INGRESSES} Ingresses adds {added:.1} MiB.");

    let review = |host| with(create(&ingress("new", host)), json!({"namespace": "shop"}));
    looking.assert_denies(&review("web-9999.example.com"), &["custom/free-host"]);
    let free = review("new.example.com");
    assert!(looking.allows(&free));
    let targets = [
        Target::of("no lookup", &without, "validate"),
        Target::of("a lookup", &looking, "validate"),
    ];
    measure::compare(
        "/validate, an Ingress",
        &targets,
        free.to_string().as_bytes(),
    );
}
