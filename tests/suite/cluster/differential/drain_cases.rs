//! Small clusters to drain: a namespace, and three nodes of its own.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::objects::*;

pub struct Case {
    /// That of its namespace, and the start of its nodes'.
    pub name: String,
    /// Workloads and bare pods.
    pub workloads: Vec<Value>,
    pub budgets: Vec<Value>,
    /// How many pods the controllers keep, and how many have none.
    pub controlled: usize,
    pub bare: usize,
    /// How many of its nodes are drained together.
    pub drained: usize,
}

impl Case {
    pub fn generate(name: String, dice: &mut Dice) -> Self {
        let mut case = Self {
            name,
            workloads: Vec::new(),
            budgets: vec![over("first", dice)],
            controlled: 0,
            bare: 0,
            drained: dice.pick(&[1, 1, 2]),
        };
        case.add_workload(
            "main",
            dice.pick(&["Deployment", "ReplicaSet"]),
            dice.roll(1..=5),
        );
        match dice.roll(0..=9) {
            0 => case.add_workload("more", "Job", 1),
            1 => case.add_workload("more", "Deployment", dice.roll(1..=2)),
            2 | 3 => (0..dice.roll(1..=2)).for_each(|_| case.add_bare_pod()),
            4 => case.budgets.push(over("second", dice)),
            _ => {}
        }
        case
    }

    pub fn node(&self, number: usize) -> String {
        format!("{}-{number}", self.name)
    }

    fn add_workload(&mut self, name: &str, kind: &str, pods: usize) {
        let mut object = workload(kind, name, at_once());
        object["spec"]["template"]["metadata"]["labels"]["guarded"] = "yes".into();
        if kind != "Job" {
            object["spec"]["replicas"] = pods.into();
        }
        self.workloads.push(object);
        self.controlled += pods;
    }

    fn add_bare_pod(&mut self) {
        let object = named(pod(at_once()), &format!("bare-{}", self.bare));
        self.workloads
            .push(labelled(object, json!({"guarded": "yes"})));
        self.bare += 1;
    }
}

/// A pod spec whose end waits for no kubelet.
fn at_once() -> Value {
    json!({"terminationGracePeriodSeconds": 0})
}

fn over(name: &str, dice: &mut Dice) -> Value {
    let limits = json!([
        {"maxUnavailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": 2},
        {"maxUnavailable": "50%"}, {"maxUnavailable": "100%"}, {"maxUnavailable": 0},
        {"minAvailable": 0}, {"minAvailable": 1}, {"minAvailable": 1}, {"minAvailable": 2},
        {"minAvailable": 3}, {"minAvailable": "50%"}, {"minAvailable": "67%"}, {},
    ]);
    let mut object = budget(name, dice.pick(limits.as_array().unwrap()));
    object["spec"]["selector"] = json!({"matchLabels": {"guarded": "yes"}});
    if dice.one_in(4) {
        object["spec"]["unhealthyPodEvictionPolicy"] = "AlwaysAllow".into();
    }
    object
}
