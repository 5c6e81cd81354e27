//! Gatekeeper's mutators as Rules. No Gatekeeper runs here: `mutate` is a model of how its source
//! walks a location.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::gatekeeper::*;
use crate::support::objects::*;
use crate::support::{Folder, check, stream};

/// The objects after the Rules' patches.
fn patched(rules: &[Value], objects: &[Value]) -> Vec<Value> {
    let results = check(rules, objects, "--select custom");
    let patch = |(object, result): (&Value, &Value)| {
        let findings = result["findings"].as_array().unwrap();
        assert!(
            findings.iter().all(|it| it["action"] == "patch"),
            "{result}"
        );
        let (mut object, patch) = (
            object.clone(),
            result.get("patch").cloned().unwrap_or(json!([])),
        );
        json_patch::patch(
            &mut object,
            &serde_json::from_value::<json_patch::Patch>(patch).unwrap(),
        )
        .unwrap();
        object
    };
    objects.iter().zip(&results).map(patch).collect()
}

/// A step is a field, or `[KEY]` for the items with that name, or `[*]`.
type Step = (&'static str, Option<bool>);

/// Returns whether anything was set.
fn mutate(current: &mut Value, steps: &[Step], set: &dyn Fn(&Value) -> Option<Value>) -> bool {
    let Some(((step, must_exist), rest)) = steps.split_first() else {
        return set(current).map(|it| *current = it).is_some();
    };
    let Some(key) = step.strip_prefix('[').map(|it| it.trim_end_matches(']')) else {
        let mut next = current[step].clone();
        let is_set = *must_exist != Some(next.is_null()) && mutate(&mut next, rest, set);
        if is_set {
            current[step] = next;
        }
        return is_set;
    };
    let mut items = current.as_array().cloned().unwrap_or_default();
    let is_meant = |item: &Value| key == "*" || item["name"] == key;
    let exists = key == "*" || items.iter().any(is_meant);
    if *must_exist == Some(!exists) {
        return false;
    }
    items.extend((!exists).then(|| json!({"name": key})));
    let changed = items
        .iter_mut()
        .filter(|it| is_meant(it))
        .map(|it| mutate(it, rest, set));
    let is_set = changed.fold(false, |any, one| any | one);
    *current = items.into();
    is_set
}

fn spelt(steps: &[Step]) -> String {
    let parts = steps.iter().map(|(step, _)| match step.strip_prefix('[') {
        Some(key) => format!("[name: {key}"),
        None => format!(".'{step}'"),
    });
    String::from_iter(parts)[1..].to_owned()
}

fn random_map(dice: &mut Dice, depth: usize) -> Value {
    let mut map = json!({});
    for (field, value) in [("text", json!("old")), ("set", json!(["x", "z", "x"]))] {
        if dice.one_in(2) {
            map[field] = value;
        }
    }
    if depth > 0 && !dice.one_in(3) {
        map["a/~b"] = random_map(dice, depth - 1);
    }
    if depth > 0 && !dice.one_in(3) {
        let names = &["p", "q", "r"][dice.roll(0..=3)..];
        map["list"] = names
            .iter()
            .map(|it| merged(random_map(dice, depth - 1), json!({"name": it})))
            .collect();
    }
    map
}

#[test]
fn generated_mutators_do_what_gatekeeper_would() {
    let mut dice = Dice::new();
    let (mut mutators, mut objects, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..150 {
        let mut path = vec!["spec"];
        for _ in 0..dice.roll(0..=3) {
            path.extend(dice.pick(&[&["a/~b"][..], &["list", "[*]"], &["list", "[q]"]]));
        }
        let values = json!({"fromList": ["x", "y"]});
        let (last, kind, mut parameters): (&[_], _, _) = dice.pick(&[
            (&["text"][..], "Assign", json!({"assign": {"value": "new"}})),
            (
                &["a/~b"],
                "Assign",
                json!({"assign": {"value": {"text": "whole"}}}),
            ),
            (
                &["list", "[q]"],
                "Assign",
                json!({"assign": {"value": {"name": "q", "text": "item"}}}),
            ),
            (&["set"], "ModifySet", json!({"values": values})),
            (
                &["set"],
                "ModifySet",
                json!({"values": values, "operation": "prune"}),
            ),
        ]);
        let tests = [None, None, None, None, None, Some(true), Some(false)];
        let steps = Vec::from_iter(path.iter().chain(last).map(|it| (*it, dice.pick(&tests))));
        let tested = (1..=steps.len()).filter_map(|length| {
            let condition = if steps[length - 1].1? {
                "MustExist"
            } else {
                "MustNotExist"
            };
            Some(json!({"subPath": spelt(&steps[..length]), "condition": condition}))
        });
        parameters["pathTests"] = tested.collect();
        let set = |old: &Value| {
            let items = old.as_array().into_iter().flatten().cloned();
            Some(match (kind, parameters.get("operation")) {
                ("Assign", _) => parameters["assign"]["value"].clone(),
                (_, None) => items
                    .clone()
                    .chain(
                        ["x", "y"]
                            .map(Value::from)
                            .into_iter()
                            .filter(|it| items.clone().all(|own| own != *it)),
                    )
                    .collect(),
                (_, Some(_)) => old
                    .as_array()
                    .map(|_| items.filter(|it| it != "x").collect())?,
            })
        };
        for copy in 0..4 {
            let name = format!("m{number}-{copy}");
            let mut object = json!({
                "apiVersion": "example.com/v1",
                "kind": "Gizmo",
                "metadata": {"name": name},
                "spec": random_map(&mut dice, 3),
            });
            objects.push(object.clone());
            mutate(&mut object, &steps, &set);
            expected.push((object["spec"].take(), number));
        }
        let gizmos = json!([{"groups": ["example.com"], "versions": ["v1"], "kinds": ["Gizmo"]}]);
        let spec = json!({
            "applyTo": gizmos,
            "match": {"name": format!("m{number}-*")},
            "location": spelt(&steps),
            "parameters": parameters,
        });
        mutators.push(mutator(kind, &format!("m{number}"), spec));
    }

    // A mutator that can never change anything gives no Rule, and the model must agree.
    let results = patched(&printed(&migrate(&mutators)), &objects);
    for ((result, (wanted, number)), object) in results.iter().zip(&expected).zip(&objects) {
        assert_eq!(result["spec"], *wanted, "{} on {object}", mutators[*number]);
    }
    assert!(
        results
            .iter()
            .zip(&objects)
            .filter(|(new, old)| new["spec"] != old["spec"])
            .count()
            > 100
    );
}

#[test]
fn an_image_keeps_the_parts_that_are_not_assigned() {
    let images = [
        "nginx",
        "a/b:1",
        "localhost/a@sha256:1",
        "r.io:5000/a/b:1@sha256:1",
    ];
    let containers = Vec::from_iter(
        (0..)
            .zip(images)
            .map(|(at, it)| container(&format!("c{at}"), json!({"image": it}))),
    );
    for (parameters, wanted) in [
        (
            json!({"assignDomain": "m.io"}),
            [
                "m.io/nginx",
                "m.io/a/b:1",
                "m.io/a@sha256:1",
                "m.io/a/b:1@sha256:1",
            ],
        ),
        (
            json!({"assignTag": ":2"}),
            ["nginx:2", "a/b:2", "localhost/a:2", "r.io:5000/a/b:2"],
        ),
        (
            json!({"assignPath": "x/y"}),
            [
                "x/y",
                "x/y:1",
                "localhost/x/y@sha256:1",
                "r.io:5000/x/y:1@sha256:1",
            ],
        ),
    ] {
        let spec = json!({"location": "spec.containers[name:*].image", "parameters": parameters});
        let rules = converted(&[mutator("AssignImage", "a", spec)]);
        let result = patched(&rules, &[pod(json!({"containers": containers}))]).remove(0);
        let got = result["spec"]["containers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["image"]);
        assert_eq!(Vec::from_iter(got), wanted);
    }
}

fn label(name: &str, assign: Value) -> Value {
    let location = r#"metadata.labels."example.com/team""#;
    let spec = json!({"location": location, "parameters": {"assign": assign}});
    mutator("AssignMetadata", name, spec)
}

#[test]
fn a_label_is_added_once_and_never_replaced() {
    let folder = Folder::new();
    let from_namespace = label("team", json!({"fromMetadata": {"field": "namespace"}}));
    folder.write("rules.yaml", stream(&converted(&[from_namespace])));
    let expecting = |labels: Value, team: &str| {
        let wanted = json!({"metadata": {"labels": {"example.com/team": team}}}).to_string();
        annotated(
            labelled(pod(json!({})), labels),
            json!({"plimsoll.dev/expect-patched": wanted}),
        )
    };
    let pods = [
        expecting(Value::Null, "shop"),
        expecting(json!({"example.com/team": "own"}), "own"),
    ];
    folder
        .plimsoll(
            "test --policy rules.yaml --namespace shop -",
            &stream(&pods),
        )
        .ok();
}

#[test]
fn a_mutator_that_needs_the_result_of_a_later_one_is_reported() {
    let selector = json!({"matchLabels": {"example.com/team": "a"}});
    let assign = |location: &str, value: Value| {
        json!({
            "location": location,
            "parameters": {"assign": {"value": value}},
        })
    };
    let selecting = merged(
        assign("spec.hostname", json!("a")),
        json!({"match": {"labelSelector": selector}}),
    );
    let sidecar = assign(
        "spec.containers[name: proxy]",
        json!({"name": "proxy", "image": "proxy"}),
    );
    let of_all = assign("spec.containers[name: *].workingDir", json!("/"));
    for (writer, reader) in [
        (label("b", json!({"value": "a"})), selecting),
        (mutator("Assign", "b", sidecar), of_all),
    ] {
        let with_reader =
            |name| migrate(&[writer.clone(), mutator("Assign", name, reader.clone())]);
        with_reader("a").failed(
            1,
            &[
                "Assign \"a\" is not converted exactly",
                "result of custom/b",
            ],
        );
        with_reader("c").ok();
    }
}

#[test]
fn what_gatekeeper_would_refuse_or_a_rule_cannot_do_is_named() {
    let valid = json!({"location": "spec.hostname", "parameters": {"assign": {"value": "a"}}});
    let tests = json!([{"subPath": "spec.other", "condition": "MustExist"}]);
    let provided = json!({"value": null, "externalData": {"provider": "a"}});
    for (change, cause) in [
        (
            json!({"location": "spec.containers[name]"}),
            "is not a location",
        ),
        (json!({"location": "spec."}), "is not a location"),
        (json!({"location": "metadata.name"}), "only AssignMetadata"),
        (
            json!({"location": "spec.containers[name: a].name"}),
            "changes the key",
        ),
        (
            json!({"location": "spec.containers[name: *]"}),
            "ends in a list",
        ),
        (
            json!({"parameters": {"pathTests": tests}}),
            "not the start of its location",
        ),
        (
            json!({"parameters": {"assignIf": {"in": ["a"]}}}),
            "nothing like assignIf",
        ),
        (
            json!({"parameters": {"assign": provided}}),
            "calls no other service",
        ),
        (
            json!({"match": {"kinds": [{"kinds": ["Service"]}]}}),
            "no kind in common",
        ),
    ] {
        migrate(&[mutator("Assign", "a", merged(valid.clone(), change))])
            .failed(1, &["is not converted: ", cause]);
    }
}

#[test]
fn a_mutator_of_ephemeral_containers_gets_their_subresource() {
    let location = "spec.ephemeralContainers[name: *].image";
    let spec = json!({"location": location, "parameters": {"assignDomain": "example.com"}});
    let rules = converted(&[mutator("AssignImage", "mirror", spec)]);
    let last = &rules[0]["spec"]["matchConstraints"]["resourceRules"][1];
    assert_eq!(last["resources"], json!(["pods/ephemeralcontainers"]));
    assert_eq!(last["operations"], json!(["UPDATE"]));
}

#[test]
fn a_mutator_that_prunes_gives_no_other_a_new_container() {
    let pull = json!({
        "location": "spec.containers[name: *].imagePullPolicy",
        "parameters": {"assign": {"value": "Always"}},
    });
    let prune = json!({
        "location": "spec.containers[name: web].args",
        "parameters": {"operation": "prune", "values": {"fromList": ["-v"]}},
    });
    let both = [
        mutator("Assign", "a", pull),
        mutator("ModifySet", "b", prune),
    ];
    assert_eq!(converted(&both).len(), 2);
}
