//! Generates pods, and mutations for them.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::objects::*;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// Some of the choices, in any order.
fn some<T: Clone>(choices: &[T], dice: &mut Dice) -> Vec<T> {
    let mut left = choices.to_vec();
    let count = dice.roll(0..=choices.len());
    Vec::from_iter((0..count).map(|_| left.remove(dice.roll(0..=left.len() - 1))))
}

pub fn any_pod(dice: &mut Dice) -> Value {
    let mut names = some(&NAMES[1..], dice);
    names.insert(dice.roll(0..=names.len()), "a");
    let mut container = |name| {
        let variables = some(&NAMES, dice)
            .into_iter()
            .map(|it| json!({"name": it, "value": "1"}));
        let ports = some(&[80, 81], dice)
            .into_iter()
            .map(|it| json!({"containerPort": it}));
        let mut fields =
            json!({"env": Value::from_iter(variables), "ports": Value::from_iter(ports)});
        if dice.one_in(2) {
            fields["args"] = json!(["-x", "-y"]);
            fields["resources"] = json!({"requests": {"cpu": "0.5"}});
            fields["securityContext"] = json!({"runAsUser": 7});
        }
        container(name, fields)
    };
    let containers = Value::from_iter(names.into_iter().map(&mut container));
    // Admission plugins would otherwise add a token and tolerations, which no file shows.
    let tolerated = ["not-ready", "unreachable"].map(|it| {
        json!({
            "key": format!("node.kubernetes.io/{it}"),
            "operator": "Exists",
            "effect": "NoExecute",
        })
    });
    let mut spec = json!({
        "containers": containers,
        "serviceAccountName": "default",
        "automountServiceAccountToken": false,
        "priority": 0,
        "preemptionPolicy": "PreemptLowerPriority",
        "tolerations": tolerated,
    });
    if dice.one_in(2) {
        spec["nodeSelector"] = json!({"disk": "ssd"});
        spec["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
    }
    pod(spec)
}

pub fn any_mutation(dice: &mut Dice) -> String {
    match dice.roll(0..=4) {
        0 | 1 => {
            let operations = Vec::from_iter((0..dice.roll(1..=2)).map(|_| operation(dice)));
            format!("[{}]", operations.join(", "))
        }
        2 => format!(
            "Object{{metadata: Object.metadata{{{}}}}}",
            dice.pick(&METADATA)
        ),
        _ => {
            let containers = some(&NAMES, dice)
                .into_iter()
                .map(|it| container_patch(it, dice));
            let containers = Vec::from_iter(containers).join(", ");
            let field = if dice.one_in(2) { dice.pick(&SPEC) } else { "" };
            format!("Object{{spec: Object.spec{{containers: [{containers}], {field}}}}}")
        }
    }
}

fn container_patch(name: &str, dice: &mut Dice) -> String {
    let item = |it| format!("Object.spec.containers.env{{name: '{it}', value: '2'}}");
    let variables = Vec::from_iter(some(&NAMES, dice).into_iter().map(item)).join(", ");
    let field = if dice.one_in(2) {
        dice.pick(&CONTAINER)
    } else {
        ""
    };
    format!(
        "Object.spec.containers{{name: '{name}', image: 'example.com/b:2', env: [{variables}], \
            {field}}}"
    )
}

fn operation(dice: &mut Dice) -> String {
    let name = dice.pick(&[
        "add", "add", "add", "replace", "replace", "remove", "test", "copy", "move",
    ]);
    let (path, value, from) = dice.pick(&PLACES);
    let path = path.replace('N', dice.pick(&["0", "0", "0", "1", "-1", "-", "7"]));
    match name {
        "remove" => format!("JSONPatch{{op: 'remove', path: '{path}'}}"),
        "copy" | "move" => format!("JSONPatch{{op: '{name}', path: '{path}', from: '{from}'}}"),
        _ => format!("JSONPatch{{op: '{name}', path: '{path}', value: {value}}}"),
    }
}

const METADATA: [&str; 8] = [
    "labels: {'team': 'shop'}",
    "labels: {'count': string(size(object.metadata.labels))}",
    "labels: {'pull': object.spec.containers[size(object.spec.containers) - 1].imagePullPolicy}",
    "labels: {'team': 5}",
    "annotations: {?'example.com/team': object.metadata.labels.?team}",
    "annotations: object.metadata.labels",
    "finalizers: ['example.com/b', 'example.com/a']",
    "finalizers: ['example.com/a', 'example.com/c']",
];

const SPEC: [&str; 12] = [
    "hostname: 'h'",
    "hostPID: false",
    "hostnme: 'h'",
    "enableServiceLinks: false",
    "?subdomain: object.metadata.labels.?team",
    "securityContext: {'runAsUser': 1}",
    "securityContext: {'seccompProfile': {'type': 'RuntimeDefault'}}",
    "securityContext: Object.spec.security{runAsUser: 1}",
    "nodeSelector: {'zone': 'a'}",
    "volumes: [Object.spec.volumes{name: 'tmp', emptyDir: Object.spec.volumes.emptyDir{}}]",
    "volumes: [{'name': 'tmp'}]",
    "hostAliases: [Object.spec.hostAliases{ip: '10.0.0.1'}]",
];

const CONTAINER: [&str; 9] = [
    "tty: true",
    "args: ['-v']",
    "workingDir: null",
    "imagePullPolicy: 'Never'",
    "securityContext: Object.spec.containers.securityContext{runAsGroup: 3}",
    "resources: Object.spec.containers.resources{requests: {'cpu': '0.5', 'memory': '1024Mi'}}",
    "ports: [Object.spec.containers.ports{containerPort: 81, name: 'web'}]",
    "ports: [Object.spec.containers.ports{containerPort: 80, protocol: 'UDP'}]",
    "ports: [Object.spec.containers.ports{containerPort: 82}, \
        Object.spec.containers.ports{containerPort: 82}]",
];

/// A path, in which `N` stands for an index; a value for it; and a path that may have such a value.
#[rustfmt::skip]
const PLACES: [(&str, &str, &str); 9] = [
    ("/metadata/labels/team", "'shop'", "/spec/containers/0/name"),
    ("/metadata/annotations/a~1b", "'c'", "/metadata/labels/team"),
    ("/spec/hostname", "'h'", "/metadata/labels/team"),
    ("/spec/nodeSelector", "{'disk': 'ssd'}", "/metadata/annotations"),
    ("/spec/nodeSelector/zone", "'a'", "/spec/nodeSelector/disk"),
    ("/spec/containers/0/args/N", "'-x'", "/spec/containers/0/args/1"),
    ("/spec/containers/0/env/N", "{'name': 'e', 'value': '3'}", "/spec/containers/-1/env/0"),
    ("/spec/containers/N/securityContext", "Object.any{runAsUser: 7}",
        "/spec/containers/0/securityContext"),
    ("/spec/terminationGracePeriodSeconds", "5", "/spec/containers/0/securityContext/runAsUser"),
];
