//! `migrate --from kyverno`, held against `kyverno apply`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Folder, Ran, assert_has, command_with, documents, rules, run, stream};

/// A ClusterPolicy that enforces one rule.
pub fn cluster_policy(name: &str, rule: Value) -> Value {
    let usual = json!({
        "name": "only",
        "match": {"any": [{"resources": {"kinds": ["Pod"]}}]},
        "validate": {"failureAction": "Enforce", "message": "no"},
    });
    // A null in a pattern is a value, and would not survive a merge.
    let mut whole = merged(usual, rule.clone());
    for field in ["pattern", "anyPattern", "deny"] {
        if let Some(written) = rule["validate"].get(field) {
            whole["validate"][field] = written.clone();
        }
    }
    json!({
        "apiVersion": "kyverno.io/v1",
        "kind": "ClusterPolicy",
        "metadata": {"name": name},
        "spec": {"rules": [whole]},
    })
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// `kyverno apply`, for `policies.yaml` and `objects.yaml` in a folder.
pub fn kyverno_apply(folder: &Folder, objects: &[Value], flags: &[&str]) -> String {
    // It learns the labels of namespaces from a file of its own.
    let namespaces = objects.iter().filter(|it| it["kind"] == "Namespace");
    let values = json!({
        "apiVersion": "cli.kyverno.io/v1alpha1",
        "kind": "Values",
        "metadata": {"name": "values"},
        "namespaces": Vec::from_iter(namespaces),
    });
    folder.write("values.yaml", values.to_string());
    let mut kyverno = command_with("kyverno", &["kyverno"]);
    kyverno
        .current_dir(folder.path(""))
        .env("KUBECONFIG", folder.write("no-cluster", ""))
        .args(["apply", "policies.yaml", "--resource=objects.yaml"])
        .args(["--values-file=values.yaml", "--continue-on-fail"])
        .args(flags);
    run(&mut kyverno, "").stdout
}

/// By the names of a policy and an object that fails it: the message, or `None` for an error.
pub type Failures = BTreeMap<(String, String), Option<String>>;

pub fn failures_in_kyverno(folder: &Folder, objects: &[Value]) -> Failures {
    let printed = kyverno_apply(
        folder,
        objects,
        &["--policy-report", "--output-format=json"],
    );
    let reports = printed.lines().filter(|line| line.starts_with('{'));
    let reports = Vec::from_iter(reports.map(|it| it.parse::<Value>().unwrap()));
    let results = reports
        .iter()
        .flat_map(|it| it["results"].as_array().unwrap());
    let failures = results.filter(|it| it["result"] == "fail" || it["result"] == "error");
    let text = |value: &Value| value.as_str().unwrap().replace('/', "-");
    let describe = |it: &Value| {
        let message = it["message"].as_str().filter(|_| it["result"] == "fail");
        (
            (text(&it["policy"]), text(&it["resources"][0]["name"])),
            message.map(str::to_owned),
        )
    };
    failures.map(describe).collect()
}

/// What `check` says of each object in `objects.yaml`, under the Rules for `policies.yaml`.
pub fn results_of_rules(folder: &Folder) -> Vec<Value> {
    let migrated = folder
        .plimsoll("migrate --from kyverno policies.yaml", "")
        .ok();
    let no_defaults = stream(&[policy(json!({"rules": {"dns": "Skip"}}))]);
    folder.write("rules.yaml", format!("{migrated}---\n{no_defaults}"));
    let check = "check --policy rules.yaml --select custom --output json objects.yaml";
    folder.plimsoll(check, "").json()["results"]
        .as_array()
        .unwrap()
        .clone()
}

#[derive(PartialEq)]
pub struct Verdicts {
    /// The name of a policy, and that of an object which fails it.
    pub denials: BTreeSet<(String, String)>,
}

impl Verdicts {
    /// Each policy must have one rule, and each object a name of its own.
    #[track_caller]
    pub fn agreed(policies: &[Value], objects: &[Value]) -> Self {
        let folder = Folder::new();
        folder.write("policies.yaml", stream(policies));
        folder.write("objects.yaml", stream(objects));
        let theirs = Self::of_kyverno(&folder, objects);
        let ours = Self::of_rules(&folder);

        let find = |all: &[Value], wanted: &str| {
            let found = all.iter().find(|it| name(it) == wanted);
            found.map_or(wanted.to_owned(), Value::to_string)
        };
        let differences = theirs.denials.symmetric_difference(&ours.denials);
        let mut described = Vec::from_iter(differences.map(|pair| {
            let who = match theirs.denials.contains(pair) {
                true => "Kyverno",
                false => "the Rule",
            };
            let (policy, object) = (find(policies, &pair.0), find(objects, &pair.1));
            format!("Only {who} denies\n  {policy}\n  {object}\n")
        }));
        described.sort_by_key(String::len);
        let shortest = described[..described.len().min(8)].concat();
        assert!(theirs == ours, "{} differ:\n{shortest}", described.len());
        ours
    }

    fn of_kyverno(folder: &Folder, objects: &[Value]) -> Self {
        let failures = failures_in_kyverno(folder, objects).into_iter();
        Self {
            denials: failures.map(|(pair, _)| pair).collect(),
        }
    }

    fn of_rules(folder: &Folder) -> Self {
        let mut denials = BTreeSet::new();
        for result in &results_of_rules(folder) {
            for id in rules(result, "deny") {
                let object = result["name"].as_str().unwrap();
                denials.insert((id["custom/".len()..].to_owned(), object.to_owned()));
            }
        }
        Self { denials }
    }
}

#[test]
fn policies_as_people_write_them_get_kyvernos_verdicts() {
    let policies = documents("tests/kyverno/policies.yaml");
    let objects = documents("tests/kyverno/objects.yaml");

    let verdicts = Verdicts::agreed(&policies, &objects);

    for policy in &policies {
        let is_its = |(denier, _): &&(String, String)| denier.ends_with(name(policy));
        let denied = verdicts.denials.iter().filter(is_its).count();
        assert!(denied > 0, "nothing tries {}", name(policy));
    }
}

pub fn migrate(policies: &[Value]) -> Ran {
    Folder::new().plimsoll("migrate --from kyverno -", &stream(policies))
}

pub fn needing_team(more: Value) -> Value {
    let pattern = json!({"metadata": {"labels": {"team": "?*"}}});
    let rule = merged(json!({"validate": {"pattern": pattern}}), more);
    cluster_policy("team", rule)
}

#[test]
fn the_action_and_the_message_are_kept() {
    let message = "{{ request.object.metadata.name }} isn't anyone's";
    let validate = |action| json!({"validate": {"failureAction": action, "message": message}});
    let warning = with_spec(
        needing_team(validate("Audit")),
        json!({"emitWarning": true}),
    );
    for (policy, action) in [
        (needing_team(validate("Enforce")), "deny"),
        (needing_team(validate("Audit")), "audit"),
        (warning, "warn"),
    ] {
        let folder = Folder::new();
        folder.write("rules.yaml", migrate(&[policy]).ok());
        let check = "check --policy rules.yaml --select custom --output json -";
        let report = folder.plimsoll(check, &pod(json!({})).to_string()).json();

        let finding = &report["results"][0]["findings"][0];
        assert_eq!(finding["action"], action);
        assert_eq!(finding["message"], "web isn't anyone's");
    }
}

#[test]
fn what_has_no_exact_form_is_named_and_the_rest_is_still_written() {
    let label = |value| json!({"validate": {"pattern": {"metadata": {"labels": {"a": value}}}}});
    let filter = |resources| json!({"match": {"any": [{"resources": resources}]}});
    let entry = |source| json!({"context": [merged(json!({"name": "a"}), source)]});
    let cases = json!([
        [filter(json!({
            "kinds": ["Pod"],
            "namespaces": ["kube-system"],
        })), "never checks kube-system"],
        [filter(json!({
            "kinds": ["Pod"],
            "namespaces": [2024],
        })), "namespaces[0]: must be a string"],
        [filter(json!({"kinds": ["Pod"], "namespaces": "shop"})), "namespaces: must be a list"],
        [filter(json!({"kinds": ["Pod"], "namespace": ["a"]})), "did you mean \"namespaces\""],
        [filter(json!({"kinds": ["Deploymnet"]})), "did you mean \"Deployment\""],
        [filter(json!({"kinds": ["pods"]})), "no Rule matches the kind"],
        [{"validate": {"failureAction": "Enfroce"}}, "did you mean \"Enforce\""],
        [{"preconditions": [{"key": "a", "operator": "Equls"}]}, "did you mean \"Equals\""],
        [{"preconditions": [{"key": "a", "operator": "Equals"}]}, "needs a key, \
            an operator and a value"],
        [{"generate": {"kind": "ConfigMap"}}, "creates no objects"],
        [{"mutate": {"targets": [{"kind": "Pod"}]}}, "only the object of a request"],
        [entry(json!({"imageRegistry": {"reference": "a"}})), "asks a registry"],
        [entry(json!({
            "apiCall": {"urlPath": "/api/v1/pods?limit=1"},
        })), "get or list one resource"],
        [label("{{ time_now() }}"), "time_now is not available"],
        [label("{{ a..b }}"), "is not JMESPath"],
        [label("$(./../b)"), "refers to another field"],
        [{"validate": {"cel": {"expressions": [{"expression": "http.Get('a')"}]}}}, "Get"],
    ]);
    for case in cases.as_array().unwrap() {
        let sound = named(needing_team(json!({})), "sound");
        let ran = migrate(&[needing_team(case[0].clone()), sound]);

        assert_has(&ran.stdout, &["name: sound"]);
        ran.failed(
            1,
            &[
                "1 converted exactly",
                "ClusterPolicy",
                "\"team\"",
                case[1].as_str().unwrap(),
            ],
        );
    }
}

#[test]
fn it_warns_of_excluded_namespaces_and_refuses_input_without_policies() {
    migrate(&[needing_team(json!({}))]).warned(&["do not run in kube-system"]);
    migrate(&[pod(json!({}))]).failed(2, &["holds no policy"]);
}

#[test]
fn subjects_are_those_who_apply_a_workload() {
    let controllers = json!([{"kind": "Group", "name": "system:serviceaccounts:kube-system"}]);
    let policy = needing_team(json!({"exclude": {"any": [{"subjects": controllers}]}}));
    let folder = Folder::new();
    folder.write("rules.yaml", migrate(&[policy]).ok());
    let status = |user: &str| {
        let check = format!("check --policy rules.yaml --as {user} -");
        folder
            .plimsoll(&check, &deployment("web", 1).to_string())
            .status
    };

    assert_eq!(status("someone"), 1);
    assert_eq!(status("system:serviceaccount:kube-system:deployer"), 0);
}
