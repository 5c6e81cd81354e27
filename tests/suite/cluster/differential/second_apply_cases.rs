//! Objects whose authors wrote something, a null or nothing wherever Plimsoll has a default.

use serde_json::{Value, json};

use crate::support::dice::Dice;
use crate::support::objects::{claim, dns_server, merged, pod};

/// A field as a JSON pointer, and the values other than null that an author might give it.
type Field = (String, Value);

pub fn pods(dice: &mut Dice, count: usize) -> Vec<Value> {
    let context = "/spec/containers/0/securityContext";
    let fields = [
        field("/metadata", "annotations", json!([{}, {"a": "b"}])),
        field(
            "/spec",
            "dnsConfig",
            json!([{}, {"searches": ["example.com"]}]),
        ),
        field(
            "/spec/dnsConfig",
            "options",
            json!([[], [{"name": "edns0"}]]),
        ),
        field("/spec", "securityContext", json!([{}, {"runAsUser": 1000}])),
        field(
            "/spec/securityContext",
            "seccompProfile",
            json!([{"type": "RuntimeDefault"}]),
        ),
        field(
            "/spec/containers/0",
            "securityContext",
            json!([{}, {"runAsUser": 1}]),
        ),
        field(context, "runAsNonRoot", json!([false])),
        field(context, "allowPrivilegeEscalation", json!([true])),
        field(
            context,
            "capabilities",
            json!([{}, {"add": ["KILL"]}, {"drop": []}]),
        ),
    ];
    vary(dice, &pod(json!({})), &fields, count)
}

pub fn claims(dice: &mut Dice, count: usize) -> Vec<Value> {
    let limited = json!({"limits": {"storage": "2Gi"}});
    let fields = [
        field("/metadata", "annotations", json!([{}])),
        field("/spec", "storageClassName", json!(["", "slow"])),
        field("/spec", "accessModes", json!([[], ["ReadWriteMany"]])),
        field("/spec", "resources", json!([{}, limited, {"requests": {}}])),
    ];
    let mut claims = vary(dice, &claim("", json!({})), &fields, count);
    let bare = claim("", json!({"accessModes": null, "resources": null}));
    claims.extend(vary(dice, &bare, &fields, count));
    claims
}

pub fn dns_servers(dice: &mut Dice, count: usize) -> Vec<Value> {
    let spec = "/spec/template/spec";
    let container = "/spec/template/spec/containers/0";
    let spread = json!({"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"});
    let probe = json!({"httpGet": {"path": "/health", "port": 8080}});
    let quarter = json!({"rollingUpdate": {"maxUnavailable": "25%"}});
    let fields = [
        field(
            "/spec",
            "strategy",
            json!([{}, {"type": "RollingUpdate"}, quarter]),
        ),
        field(
            "/spec/template/metadata",
            "annotations",
            json!([{}, {"a": "b"}]),
        ),
        field(
            spec,
            "tolerations",
            json!([[], [{"key": "infra", "operator": "Exists"}]]),
        ),
        field(spec, "priorityClassName", json!([""])),
        field(spec, "affinity", json!([{}, {"podAntiAffinity": {}}])),
        field(spec, "topologySpreadConstraints", json!([[], [spread]])),
        field(spec, "nodeSelector", json!([{}, {"pool": "infra"}])),
        field(spec, "terminationGracePeriodSeconds", json!([30, 60])),
        field(
            container,
            "resources",
            json!([{}, {"requests": {"cpu": "1"}}, {"limits": null}]),
        ),
        field(container, "lifecycle", json!([{}])),
        field(
            container,
            "livenessProbe",
            json!([probe, merged(probe.clone(), json!({"failureThreshold": 3}))]),
        ),
    ];
    let server = dns_server("kube-dns", "example.com/coredns:1.12.1");
    let without_pods = merged(server, json!({"spec": {"replicas": 0}}));
    vary(dice, &without_pods, &fields, count)
}

fn field(parent: &str, key: &str, values: Value) -> Field {
    (format!("{parent}/{key}"), values)
}

fn vary(dice: &mut Dice, base: &Value, fields: &[Field], count: usize) -> Vec<Value> {
    let mut generate = || {
        let mut object = base.clone();
        for (pointer, values) in fields {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            if let Some(Value::Object(parent)) = object.pointer_mut(parent)
                && dice.one_in(2)
            {
                let choices = [&values.as_array().unwrap()[..], &[Value::Null]].concat();
                parent.insert(key.to_owned(), dice.pick(&choices));
            }
        }
        object
    };
    (0..count).map(|_| generate()).collect()
}
