//! Generated MutatingAdmissionPolicies give the same object here and in the API server.

use serde_json::{Value, json};

use super::mutation_cases::{any_mutation, any_pod};
use crate::support::api::{Api, collection};
use crate::support::cluster::Cluster;
use crate::support::control_plane::ControlPlane;
use crate::support::dice::Dice;
use crate::support::objects::*;
use crate::support::{check, eventually, rules};

const POLICIES: usize = 200;
const PODS_FOR_EACH: usize = 3;

fn policy_for(number: usize, expressions: &[String], dice: &mut Dice) -> [Value; 2] {
    let selector = json!({"objectSelector": {"matchLabels": {"policy": number.to_string()}}});
    let spec = json!({
        "matchConstraints": merged(matching("/pods"), selector),
        "mutations": Vec::from_iter(expressions.iter().map(|it| mutation(it))),
        "failurePolicy": dice.pick(&["Fail", "Ignore"]),
        "reinvocationPolicy": dice.pick(&["Never", "Never", "IfNeeded"]),
    });
    mutating_policy(&format!("p{number}"), spec)
}

/// The pod that the API server would store, without what differs each time. `Err` if it refuses.
fn stored(api: &mut Api, path: &str, pod: &Value) -> Result<Value, String> {
    let reply = api.post(path, pod);
    if reply.status != 201 {
        return Err(reply.body);
    }
    let pod: Value = reply.body.parse().unwrap();
    let metadata = &pod["metadata"];
    let mut labels = metadata["labels"].clone();
    labels.as_object_mut().map(|it| it.remove("policy"));
    Ok(json!([
        labels,
        metadata["annotations"],
        metadata["finalizers"],
        pod["spec"]
    ]))
}

#[test]
fn generated_mutations_have_the_api_servers_results() {
    let mut dice = Dice::new();
    let (mut policies, mut cases) = (Vec::new(), Vec::new());
    for number in 0..POLICIES {
        let expressions = Vec::from_iter((0..dice.roll(1..=3)).map(|_| any_mutation(&mut dice)));
        let [policy, binding] = policy_for(number, &expressions, &mut dice);
        for _ in 0..PODS_FOR_EACH {
            let pod = labelled(any_pod(&mut dice), json!({"policy": number.to_string()}));
            cases.push((policy["spec"].clone(), pod));
        }
        policies.extend([policy, binding]);
    }
    let cluster = Cluster::on(ControlPlane::start(true), "mutations");
    cluster.apply(&policies).ok();
    let mut api = Api::connect(&cluster);
    let path = collection(cluster.namespace, "v1", "Pod") + "?dryRun=All";
    let last = ["Object{spec: Object.spec{hostname: 'ready'}}".to_owned()];
    cluster.apply(&policy_for(POLICIES, &last, &mut dice)).ok();
    let probe = labelled(pod(json!({})), json!({"policy": POLICIES.to_string()}));
    eventually("the policies are in force", || {
        stored(&mut api, &path, &probe).is_ok_and(|it| it[3]["hostname"] == "ready")
    });

    let pods = Vec::from_iter(cases.iter().map(|(_, pod)| pod.clone()));
    let results = check(&policies, &pods, "--select map");
    let (mut differences, mut changed, mut refused) = (Vec::new(), 0, 0);
    for ((spec, pod), result) in cases.iter().zip(&results) {
        let theirs = stored(&mut api, &path, pod);
        // The API server adds its defaults to our result too. No policy selects that pod.
        let mut patched = pod.clone();
        let patch: json_patch::Patch = serde_json::from_value(result["patch"].clone()).unwrap();
        json_patch::patch(&mut patched, &patch).unwrap();
        patched["metadata"]["labels"]["policy"] = json!("none");
        let ours = match rules(result, "deny")[..] {
            [] => stored(&mut api, &path, &patched),
            _ => Err(result["findings"].to_string()),
        };
        changed += usize::from(theirs.is_ok() && !patch.is_empty());
        refused += usize::from(theirs.is_err());
        if ours.as_ref().ok() != theirs.as_ref().ok() {
            let shown =
                [ours, theirs].map(|it| it.map_or_else(|error| error, |pod| pod.to_string()));
            let shown = shown.join("\n  ");
            differences.push(format!(
                "{spec}\n  {}\n  {shown}\n",
                pod["spec"]["containers"]
            ));
        }
    }
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences.concat()
    );
    assert!(
        changed > cases.len() / 3 && refused > cases.len() / 10,
        "{changed}, {refused}"
    );
}
