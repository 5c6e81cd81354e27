//! Generated merge patches and JSON patches give the same pods in Kyverno and in a Rule.

use serde_json::{Value, json};

use super::kyverno::{kyverno_apply, results_of_rules};
use crate::support::dice::Dice;
use crate::support::objects::*;
use crate::support::{Folder, stream};

const CASES: usize = 150;

/// It has every default, so that both sides see the same container.
fn container_named(name: &str, dice: &mut Dice) -> Value {
    let mut whole = json!({
        "name": name,
        "image": dice.pick(&["a:1", "b:1"]),
        "imagePullPolicy": "IfNotPresent",
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    let extras = json!({
        "args": ["own"],
        "env": [{"name": "A", "value": "own"}, {"name": "B", "value": "own"}],
        "ports": [{"containerPort": 80, "protocol": "TCP"}],
        "securityContext": {"runAsUser": 1},
        "workingDir": "/own",
    });
    for (key, value) in extras
        .as_object()
        .unwrap()
        .iter()
        .filter(|_| dice.one_in(2))
    {
        whole[key] = value.clone();
    }
    whole
}

fn some_of(dice: &mut Dice, choices: Value) -> Value {
    let mut fields = json!({});
    for _ in 0..dice.roll(1..=2) {
        let (key, value) = dice.pick(&Vec::from_iter(choices.as_object().unwrap()));
        let is_added = !value.is_null() && !key.contains('(') && dice.one_in(3);
        if !fields.to_string().contains(key.as_str()) {
            fields[if is_added {
                format!("+({key})")
            } else {
                key.clone()
            }] = value.clone();
        }
    }
    fields
}

fn item(dice: &mut Dice, name: &str) -> Value {
    let security = some_of(dice, json!({"runAsUser": 2, "runAsGroup": 3}));
    let choices = json!({
        "args": ["new"],
        "env": [{"name": dice.pick(&["B", "C"]), "value": "new"}],
        "ports": [{"containerPort": dice.pick(&[80, 81]), "name": "web", "protocol": "TCP"}],
        "securityContext": security,
        "workingDir": dice.pick(&[json!("/{{ request.object.metadata.name }}"), Value::Null]),
    });
    let mut fields = some_of(dice, choices);
    let (key, value) = dice.pick(&[
        ("name", name),
        ("(name)", name),
        ("(name)", "*"),
        ("(image)", "a*"),
    ]);
    fields[key] = value.into();
    fields
}

fn mutate(dice: &mut Dice) -> Value {
    let of_containers = |items: Value| json!({"spec": {"containers": items}});
    let patch = match dice.roll(0..=7) {
        0 => {
            let patch = of_containers(json!([item(dice, "{{ element.name }}")]));
            return json!({
                "foreach": [{"list": "request.object.spec.containers",
                    "patchStrategicMerge": patch}],
            });
        }
        1 => {
            let operation = dice.pick(&[
                "{op: add, path: /spec/tolerations/-, value: {key: a, operator: Exists}}",
                "{op: add, path: /metadata/annotations/a~1b, value: '1'}",
                "{op: add, path: /spec/containers/0/args/-1, value: last}",
                "{op: remove, path: /spec/containers/-1/workingDir}",
                "{op: remove, path: /spec/containers/0/env/1}",
            ]);
            return json!({"patchesJson6902": format!("- {operation}")});
        }
        2 => {
            json!({
                "metadata": {"labels": some_of(dice, json!({
                    "team": "new",
                    "tier": "new",
                    "(team)": "own",
                }))},
            })
        }
        3 => json!({
            "metadata": {"labels": {"found": "yes"}},
            "spec": {"containers": [{"<(image)": "a*"}]},
        }),
        4 => of_containers(json!([{"name": "two", "$patch": "delete"}])),
        _ => {
            let name = dice.pick(&["one", "two"]);
            of_containers(json!([item(dice, name)]))
        }
    };
    json!({"patchStrategicMerge": patch})
}

/// Go leaves out empty maps and lists, and only Plimsoll lists the rules that patched a pod.
fn tidied(value: &Value) -> Value {
    let is_kept = |(key, it): &(String, Value)| {
        key != "plimsoll.dev/patched" && ![json!({}), json!([]), Value::Null].contains(it)
    };
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| (key.clone(), tidied(it)))
            .filter(is_kept)
            .collect(),
        Value::Array(items) => items.iter().map(tidied).collect(),
        other => other.clone(),
    }
}

#[test]
fn generated_patches_give_kyvernos_pods() {
    let mut dice = Dice::new();
    let (mut policies, mut pods) = (Vec::new(), Vec::new());
    for name in (0..CASES).map(|it| format!("case{it}")) {
        let matched = json!({"any": [{"resources": {"kinds": ["Pod"], "names": [name]}}]});
        policies.push(json!({
            "apiVersion": "kyverno.io/v1",
            "kind": "ClusterPolicy",
            "metadata": {"name": name},
            "spec": {"rules": [{"name": "only", "match": matched, "mutate": mutate(&mut dice)}]},
        }));
        let containers = ["one", "two", "three"].map(|it| container_named(it, &mut dice));
        let labels = dice.pick(&[json!({"team": "own"}), json!({"app": "web"})]);
        let metadata = json!({"name": name, "namespace": "default", "labels": labels});
        pods.push(merged(
            pod(json!({"containers": containers})),
            json!({"metadata": metadata}),
        ));
    }
    let folder = Folder::new();
    folder.write("policies.yaml", stream(&policies));
    folder.write("objects.yaml", stream(&pods));

    kyverno_apply(&folder, &pods, &["--output=mutated"]);

    let (mut changed, mut differences) = (0, String::new());
    for ((pod, policy), result) in pods.iter().zip(&policies).zip(results_of_rules(&folder)) {
        let mut ours = pod.clone();
        let patch: json_patch::Patch =
            serde_json::from_value(result["patch"].clone()).unwrap_or_default();
        json_patch::patch(&mut ours, &patch).unwrap();
        let file = format!(
            "mutated/{}-mutated.yaml",
            pod["metadata"]["name"].as_str().unwrap()
        );
        let written = std::fs::read_to_string(folder.path(&file)).unwrap_or_default();
        let mut theirs: Vec<Value> = serde_saphyr::from_multiple(&written).unwrap();
        let (ours, wanted) = (tidied(&ours), tidied(&theirs.pop().unwrap_or(pod.clone())));
        if ours != wanted {
            let mutate = &policy["spec"]["rules"][0]["mutate"];
            differences += &format!(
                "{mutate}\n  gives {}\n  and not {}\n",
                ours["spec"], wanted["spec"]
            );
        }
        changed += usize::from(ours != tidied(pod));
    }
    assert!(differences.is_empty(), "{differences}");
    assert!(changed > CASES / 2, "{changed}");
}
