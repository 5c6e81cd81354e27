//! Generates the workloads and budgets of one namespace.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::objects::{budget, merged, named, pod, workload};

pub struct Case {
    pub namespace: String,
    /// Workloads and bare pods.
    pub workloads: Vec<Value>,
    pub pod_count: usize,
    pub budgets: Vec<Budget>,
}

pub struct Budget {
    pub object: Value,
    /// Its selector as a `labelSelector` parameter, so that the API server does the matching.
    pub query: &'static str,
}

impl Budget {
    fn demands_every_replica(&self) -> bool {
        let spec = &self.object["spec"];
        let most_unavailable = &spec["maxUnavailable"];
        *most_unavailable == 0 || most_unavailable == "0%" || spec["minAvailable"] == "100%"
    }
}

impl Case {
    pub fn generate(dice: &mut Dice, namespace: String) -> Self {
        let mut workloads = Vec::new();
        let mut pod_count = 0;
        for number in 0..dice.roll(1..=3) {
            let (object, pods) = generate_workload(dice, &format!("workload-{number}"));
            workloads.push(object);
            pod_count += pods;
        }
        let mut budgets: Vec<_> = (0..dice.pick(&[1, 1, 1, 2]))
            .map(|number| generate_budget(dice, &format!("budget-{number}")))
            .collect();
        // Plimsoll and Kubernetes differ here. Beside a workload, bare pods count as healthy but
        // not as expected, so even a zero budget allows evictions. `pdb/zero-budget` ignores that.
        let has_bare_pods = workloads.iter().any(|object| object["kind"] == "Pod");
        if has_bare_pods && workloads.len() > 1 {
            budgets.retain(|budget| !budget.demands_every_replica());
        }
        Self {
            namespace,
            workloads,
            pod_count,
            budgets,
        }
    }

    pub fn objects(&self) -> Vec<Value> {
        let budgets = self.budgets.iter().map(|budget| &budget.object);
        self.workloads.iter().chain(budgets).cloned().collect()
    }
}

/// With the number of pods that it makes.
fn generate_workload(dice: &mut Dice, name: &str) -> (Value, usize) {
    // `app` is the workload's own. Budgets select by the labels that workloads share.
    let mut labels = json!({"app": name, "team": dice.pick(&["shop", "shop", "bank"])});
    if dice.one_in(2) {
        labels["tier"] = dice.pick(&["web", "db"]).into();
    }
    let kinds = [
        "Deployment",
        "Deployment",
        "StatefulSet",
        "ReplicaSet",
        "Job",
        "Pod",
    ];
    let kind = dice.pick(&kinds);
    if kind == "Pod" {
        let bare = named(pod(json!({})), name);
        return (merged(bare, json!({"metadata": {"labels": labels}})), 1);
    }

    let mut spec = json!({"template": {"metadata": {"labels": labels}}});
    let count = dice.pick(&[None, Some(0), Some(1), Some(2), Some(2), Some(3), Some(4)]);
    let count_field = if kind == "Job" {
        "parallelism"
    } else {
        "replicas"
    };
    spec[count_field] = json!(count);
    if kind == "StatefulSet" {
        // Otherwise each pod would wait for the one before it.
        spec["podManagementPolicy"] = "Parallel".into();
    }
    let object = merged(workload(kind, name, json!({})), json!({"spec": spec}));
    (object, count.unwrap_or(1))
}

fn generate_budget(dice: &mut Dice, name: &str) -> Budget {
    let (selector, query) = dice.pick(&selectors());
    let mut object = budget(name, generate_limit(dice));
    object["spec"]["selector"] = selector;
    Budget { object, query }
}

fn generate_limit(dice: &mut Dice) -> Value {
    let percentages = [
        "0%", "34%", "50%", "51%", "66%", "67%", "75%", "76%", "99%", "100%",
    ];
    match dice.roll(1..=12) {
        1..=4 => json!({"minAvailable": dice.roll(0..=4)}),
        5..=8 => json!({"minAvailable": dice.pick(&percentages)}),
        9 | 10 => json!({"maxUnavailable": dice.roll(0..=2)}),
        11 => json!({"maxUnavailable": dice.pick(&["0%", "1%", "50%", "100%"])}),
        _ => json!({}),
    }
}

fn selectors() -> Vec<(Value, &'static str)> {
    let labels = |labels| json!({"matchLabels": labels});
    let expression = |key, operator, values: &[&str]| {
        let requirement = json!({"key": key, "operator": operator, "values": values});
        json!({"matchExpressions": [requirement]})
    };
    let shop = labels(json!({"team": "shop"}));
    let not_db = expression("tier", "NotIn", &["db"]);
    vec![
        (Value::Null, "no-pod-has-this-label"),
        (json!({}), ""),
        (labels(json!({"app": "workload-0"})), "app=workload-0"),
        (
            labels(json!({"team": "shop", "tier": "web"})),
            "team=shop,tier=web",
        ),
        (
            expression("team", "In", &["shop", "bank"]),
            "team+in+(shop,bank)",
        ),
        (expression("tier", "Exists", &[]), "tier"),
        (expression("tier", "DoesNotExist", &[]), "!tier"),
        (merged(shop.clone(), not_db.clone()), "team=shop,tier!=db"),
        (shop, "team=shop"),
        (not_db, "tier!=db"),
    ]
}
