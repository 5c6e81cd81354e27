//! The `pss` rules against Kubernetes' own Pod Security admission.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::pod_cases::generate;
use super::pod_variations::gates;
use crate::support::api::{Api, collection};
use crate::support::cluster::Cluster;
use crate::support::dice::Dice;
use crate::support::objects::{named, namespace, policy};
use crate::support::{Folder, check, eventually, rules};

const PODS_FOR_EACH_GATE: usize = 80;
const LEVELS: [&str; 2] = ["baseline", "restricted"];

/// How Kubernetes' message names each control, and the rule for it.
const REASONS: [(&str, &str); 18] = [
    (
        "allowPrivilegeEscalation != false",
        "pss/privilege-escalation",
    ),
    ("forbidden AppArmor profile", "pss/apparmor"),
    ("forbidden AppArmor profiles", "pss/apparmor"),
    ("forbidden sysctls", "pss/sysctls"),
    ("host namespaces", "pss/host-namespaces"),
    ("hostPath volumes", "pss/host-path"),
    ("hostPort", "pss/host-ports"),
    ("hostProcess", "pss/host-process"),
    ("non-default capabilities", "pss/capabilities"),
    ("privileged", "pss/privileged"),
    ("probe or lifecycle host", "pss/host-probes"),
    ("procMount", "pss/proc-mount"),
    ("restricted volume types", "pss/volume-types"),
    ("runAsNonRoot != true", "pss/run-as-non-root"),
    ("runAsUser=0", "pss/run-as-user"),
    ("seLinuxOptions", "pss/selinux"),
    ("seccompProfile", "pss/seccomp"),
    ("unrestricted capabilities", "pss/capabilities"),
];

/// The rules that a pod breaks. It is admitted if there are none.
type Broken = BTreeSet<String>;

#[derive(Clone, Copy, Debug)]
struct Standard {
    level: &'static str,
    minor: u32,
}

impl Standard {
    fn version(self) -> String {
        format!("v1.{}", self.minor)
    }

    fn namespace_name(self) -> String {
        format!("{}-v1-{}", self.level, self.minor)
    }

    fn namespace(self) -> Value {
        let labels = json!({
            "pod-security.kubernetes.io/enforce": self.level,
            "pod-security.kubernetes.io/enforce-version": self.version(),
        });
        namespace(&self.namespace_name(), labels)
    }

    fn policy(self) -> Value {
        policy(json!({"podSecurity": {"enforce": self.level, "version": self.version()}}))
    }
}

/// Reads `... violates PodSecurity "baseline:v1.7": reason (detail), reason (detail)`.
fn broken_in(message: &str) -> Broken {
    let (_, rest) = message.split_once("violates PodSecurity").expect(message);
    let (_, problems) = rest.split_once(": ").unwrap();
    let rule_of = |problem: &str| {
        let reason = problem.split(" (").next().unwrap();
        let known = REASONS.iter().find(|(words, _)| *words == reason);
        known.expect(message).1.to_owned()
    };
    problems.split("), ").map(rule_of).collect()
}

fn ask_kubernetes(api: &mut Api, standard: Standard, pods: &[Value]) -> Vec<Broken> {
    let name = standard.namespace_name();
    // Neighbouring gates share a version, whose namespace then exists already.
    let created = api.post("/api/v1/namespaces", &standard.namespace());
    assert!([201, 409].contains(&created.status), "{}", created.body);
    eventually("it has a service account", || {
        !api.list(&collection(&name, "v1", "ServiceAccount"))
            .is_empty()
    });

    let path = collection(&name, "v1", "Pod") + "?dryRun=All&fieldValidation=Strict";
    let judge = |pod| {
        let reply = api.post(&path, pod);
        let answer: Value = serde_json::from_str(&reply.body).unwrap();
        match reply.status {
            201 => Broken::new(),
            403 => broken_in(answer["message"].as_str().unwrap()),
            _ => panic!("the pod is invalid: {}\n{pod}", answer["message"]),
        }
    };
    pods.iter().map(judge).collect()
}

/// `configuration` is the labelled namespace, or a Policy that asks for the same.
fn ask_plimsoll(configuration: Value, standard: Standard, pods: &[Value]) -> Vec<Broken> {
    let flags = format!("--namespace {}", standard.namespace_name());
    let results = check(&[configuration], pods, &flags);
    assert_eq!(results.len(), pods.len());
    let broken = |result: &Value| {
        let mut broken: Broken = rules(result, "deny")
            .into_iter()
            .map(str::to_owned)
            .collect();
        assert_eq!(result["allowed"], broken.is_empty(), "{result}");
        // At this level, Kubernetes reports a host path as one more kind of volume.
        if standard.level == "restricted" && broken.remove("pss/host-path") {
            broken.insert("pss/volume-types".to_owned());
        }
        broken
    };
    results.iter().map(broken).collect()
}

/// Returns the verdicts on which both agree.
fn compare(api: &mut Api, standard: Standard, pods: &[Value]) -> Vec<Broken> {
    let expected = ask_kubernetes(api, standard, pods);
    for configuration in [standard.namespace(), standard.policy()] {
        let source = configuration["kind"].clone();
        let found = ask_plimsoll(configuration, standard, pods);
        for (index, pod) in pods.iter().enumerate() {
            assert_eq!(
                found[index], expected[index],
                "Plimsoll (left) and Kubernetes differ at {standard:?}, set by a {source}:\n{pod}"
            );
        }
    }
    expected
}

fn assert_varied(verdicts: &[Broken]) {
    let admitted = verdicts.iter().filter(|broken| broken.is_empty()).count();
    let percent = 100 * admitted / verdicts.len();
    assert!((25..=75).contains(&percent), "{percent}% are admitted");

    let listed = Folder::new().plimsoll("rules pss", "").ok();
    let is_id = |word: &&str| word.starts_with("pss/");
    let ids: BTreeSet<_> = listed.split_whitespace().filter(is_id).collect();
    let hit: BTreeSet<_> = verdicts.iter().flatten().map(String::as_str).collect();
    assert_eq!(hit, ids);
}

#[test]
fn generated_pods_break_the_same_controls_as_in_kubernetes() {
    let cluster = Cluster::take("generated-pods");
    let mut api = Api::connect(&cluster);
    let mut dice = Dice::new();
    let mut verdicts = Vec::new();
    for gate in gates() {
        let pods: Vec<_> = (0..PODS_FOR_EACH_GATE)
            .map(|number| named(generate(&mut dice, &gate), &format!("pod-{number}")))
            .collect();
        let [before, after] = [gate.minor - 1, gate.minor].map(|minor| {
            let standards = LEVELS.map(|level| Standard { level, minor });
            standards
                .map(|standard| compare(&mut api, standard, &pods))
                .concat()
        });
        assert!(
            before != after,
            "no pod tells v1.{} from the version before",
            gate.minor
        );
        verdicts.extend(before);
        verdicts.extend(after);
    }
    assert_varied(&verdicts);
}
