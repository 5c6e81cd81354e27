//! Metrics, some of which exist only beside a cluster.

use serde_json::json;

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::released::{Facts, assert_kept_from_all};
use crate::support::server::create;
use crate::support::signing::{requiring, signer};

/// Labels whose values come from a fixed list, so that queries name them.
const ENUMERATED: [&str; 7] = [
    "action",
    "decision",
    "operation",
    "reason",
    "result",
    "route",
    "source",
];

fn describe(line: &str, facts: &mut Facts) {
    if let Some(declaration) = line.strip_prefix("# TYPE ") {
        facts.insert(declaration.replace(' ', ": is a "));
    } else if let Some((series, rest)) = line.split_once('{') {
        let (labels, _) = rest.split_once('}').unwrap();
        for label in labels.split(',') {
            let (name, _) = label.split_once('=').unwrap();
            let label = if ENUMERATED.contains(&name) {
                label
            } else {
                name
            };
            facts.insert(format!("{series}: has the label {label}"));
        }
    }
}

#[test]
fn metrics_keep_their_names_types_and_labels() {
    let cluster = Cluster::take("released-metrics");
    let excuse = json!({"rules": ["pss"], "names": ["agent"], "expires": "2999-01-01T00:00:00Z"});
    let server = cluster.serve(&[
        policy(json!({"rules": {"pss/host-namespaces": "Warn", "pss/host-path": "Audit"}})),
        exception("agent", excuse),
        named(requiring(signer()), "signed"),
    ]);
    for object in [
        pod(privileged()),
        named(pod(privileged()), "agent"),
        pod(json!({"hostPID": true})),
        pod(json!({"volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}}]})),
    ] {
        let review = create(&cluster.place(object));
        server.ask("mutate", &review);
        server.ask("validate", &review);
    }

    let mut facts = Facts::new();
    for line in server.metrics().lines() {
        if !line.starts_with("# HELP") {
            describe(line, &mut facts);
        }
    }
    assert_kept_from_all("metrics", &facts);
}
