//! Applying a file again must go as well with Plimsoll as it does without.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::second_apply_cases::{claims, dns_servers, pods};
use crate::support::cluster::Cluster;
use crate::support::dice::Dice;
use crate::support::objects::{named, policy};
use crate::support::stream;

/// What became of an object that could be created.
#[derive(Debug)]
struct Reapplied {
    is_accepted: bool,
    /// Whether kubectl found nothing to send.
    is_called_unchanged: bool,
    is_spec_kept: bool,
    is_patched: bool,
}

/// Objects of one kind, for one namespace.
struct Batch {
    resource: &'static str,
    namespace: &'static str,
    objects: Vec<Value>,
}

impl Batch {
    /// One result for each object. `round` keeps their names apart from those of other rounds.
    fn apply_twice(&self, cluster: &Cluster, flags: &str, round: &str) -> Vec<Option<Reapplied>> {
        let names: Vec<_> = (0..self.objects.len())
            .map(|number| format!("{round}-{number}"))
            .collect();
        let with_name = |(object, name): (&Value, &String)| named(object.clone(), name);
        let objects: Vec<_> = self.objects.iter().zip(&names).map(with_name).collect();
        let command = format!("apply {flags} --namespace {} --filename -", self.namespace);
        let apply = || cluster.send(&command, &stream(&objects)).stdout;

        apply();
        let first = self.stored(cluster);
        let said = apply();
        let second = self.stored(cluster);
        let result = |name: &String| {
            let before = first.get(name)?;
            Some(Reapplied {
                is_accepted: said.contains(&format!("/{name} ")),
                is_called_unchanged: said.contains(&format!("/{name} unchanged")),
                is_spec_kept: before["spec"] == second[name]["spec"],
                is_patched: before["metadata"]["annotations"]["plimsoll.dev/patched"].is_string(),
            })
        };
        names.iter().map(result).collect()
    }

    fn stored(&self, cluster: &Cluster) -> BTreeMap<String, Value> {
        let list = cluster.get(&format!("{} --namespace {}", self.resource, self.namespace));
        let by_name = |object: &Value| {
            let name = object["metadata"]["name"].as_str().unwrap();
            (name.to_owned(), object.clone())
        };
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(by_name)
            .collect()
    }

    fn assert_no_worse(
        &self,
        with: &[Option<Reapplied>],
        without: &[Option<Reapplied>],
        flags: &str,
    ) {
        for ((object, with), without) in self.objects.iter().zip(with).zip(without) {
            let case = format!("apply {flags} {object}\nwith {with:?}\nwithout {without:?}");
            match (with, without) {
                (None, None) => {}
                (None, Some(_)) => panic!("it is refused: {case}"),
                // Only a default makes it valid, so it must apply again too.
                (Some(with), None) => assert!(with.is_accepted && with.is_spec_kept, "{case}"),
                (Some(with), Some(without)) if without.is_accepted => {
                    assert!(with.is_accepted, "{case}");
                    assert!(with.is_spec_kept >= without.is_spec_kept, "{case}");
                    assert!(
                        with.is_called_unchanged >= without.is_called_unchanged,
                        "{case}"
                    );
                }
                (Some(_), Some(_)) => {}
            }
        }
        let mut created = with.iter().flatten();
        assert!(
            created.any(|result| result.is_patched),
            "no {} were patched",
            self.resource
        );
    }
}

/// It switches on every patch that needs no PodSecurityPolicy.
fn every_default() -> Value {
    policy(json!({
        "podSecurity": {"harden": true},
        "storage": {"defaults": {"storageClassName": "fast", "size": "3Gi"}},
        "coreDNS": {
            "resources": {"limits": {"memory": "170Mi"}},
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "podAnnotations": {"example.com/team": "platform"},
            "rollingUpdate": {"maxUnavailable": 1},
            "terminationGracePeriodSeconds": 45,
            "preStopSleep": 5,
            "livenessProbe": {"initialDelaySeconds": 60, "failureThreshold": 5},
            "topologySpreadConstraints": [
                {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"},
            ],
        },
    }))
}

#[test]
fn a_second_apply_succeeds_and_changes_nothing_whenever_it_does_without_plimsoll() {
    let cluster = Cluster::take("second-apply");
    let mut dice = Dice::new();
    let batch = |resource, namespace, objects| Batch {
        resource,
        namespace,
        objects,
    };
    let batches = [
        batch("pods", cluster.namespace, pods(&mut dice, 30)),
        batch("pvc", cluster.namespace, claims(&mut dice, 20)),
        batch("deployments", "kube-system", dns_servers(&mut dice, 20)),
    ];
    let ways = [("client", ""), ("server", "--server-side")];
    let apply_all = |round: &str| {
        ways.map(|(way, flags)| {
            let round = format!("{round}-{way}");
            batches
                .each_ref()
                .map(|batch| batch.apply_twice(&cluster, flags, &round))
        })
    };

    let without = apply_all("without");
    let _server = cluster.serve(&[every_default()]);
    let with = apply_all("with");
    cluster
        .kubectl("delete deployments --all --namespace kube-system")
        .ok();

    for (way, (_, flags)) in ways.iter().enumerate() {
        for (kind, batch) in batches.iter().enumerate() {
            batch.assert_no_worse(&with[way][kind], &without[way][kind], flags);
        }
    }
}
