//! OpenTofu and its Kubernetes provider: their plans, and that they plan to undo nothing of ours.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::repository::unchecked;
use crate::support::{Folder, Ran, assert_has, command_with, repository, run, stream};

const PROVIDER: &str = "terraform-provider-kubernetes";

/// OpenTofu in a folder of its own, with one of the configurations in `tests/terraform`.
pub struct Tofu<'a> {
    cluster: &'a Cluster,
    folder: Folder,
}

impl<'a> Tofu<'a> {
    pub fn new(cluster: &'a Cluster, name: &str) -> Self {
        let folder = Folder::new();
        let configuration = repository(&format!("tests/terraform/{name}/main.tf"));
        folder.write("main.tf", std::fs::read(configuration).unwrap());
        let mut find = command_with("sh", &[PROVIDER]);
        let line = format!("readlink -f \"$(command -v {PROVIDER})\"");
        let provider = run(find.args(["-c", &line]), "").ok();
        let provider_folder = Path::new(provider.trim()).parent().unwrap();
        // With the provider named here, nothing asks a registry for it.
        let overrides = format!(
            "provider_installation {{\n  dev_overrides {{\n    \
             \"registry.terraform.io/hashicorp/kubernetes\" = {provider_folder:?}\n  }}\n}}\n"
        );
        folder.write("settings.tfrc", overrides);
        Self { cluster, folder }
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let mut tofu = command_with("tofu", &["tofu"]);
        tofu.current_dir(self.folder.path(""))
            .env("TF_CLI_CONFIG_FILE", self.folder.path("settings.tfrc"))
            .env("TF_CLI_ARGS", "-no-color")
            .env("TF_VAR_namespace", self.cluster.namespace)
            .env("KUBE_CONFIG_PATH", self.cluster.file("kubeconfig"))
            .env("CHECKPOINT_DISABLE", "1");
        run(tofu.args(arguments.split(' ')), "")
    }

    /// Writes the plan as `plan.json`.
    fn plan(&self) {
        self.run("plan -out=plan").ok();
        self.folder
            .write("plan.json", self.run("show -json plan").ok());
    }
}

#[test]
fn the_plan_after_an_apply_is_empty_and_claims_still_get_their_class() {
    let cluster = Cluster::take("terraform");
    cluster.apply(&[class("fast", false)]).ok();
    let server = cluster.serve(&[policy(json!({
        "podSecurity": {"harden": true},
        "storage": {"defaults": {"storageClassName": "fast"}},
        "resources": {"defaults": {"requests": {"cpu": "100m", "memory": "64Mi"}}},
        "disruptionBudgets": {"unhealthyPodEvictionPolicy": "AlwaysAllow"},
    }))]);

    let tofu = Tofu::new(&cluster, "defaults");
    let applied = tofu.run("apply -auto-approve");
    let planned = tofu.run("plan -detailed-exitcode");
    cluster.kubectl("delete deployment coredns --namespace kube-system");
    applied.ok();
    planned.ok();
    for claim in ["typed", "manifest"] {
        assert_eq!(
            cluster.get(&format!("pvc {claim}"))["spec"]["storageClassName"],
            "fast"
        );
    }
    let warnings = server.metric(r#"findings_total{action="warn",rule="harden/seccomp"}"#);
    assert!(warnings >= Some(1.0), "{warnings:?}");
}

/// The fields that the API server or an admission plugin chooses, or that an HPA may change.
const ASSIGNED: [(&str, &[&str]); 5] = [
    ("Deployment", &["replicas"]),
    ("Job", &["selector", "labels"]),
    ("Namespace", &["finalizers"]),
    (
        "Pod",
        &[
            "priority",
            "preemptionPolicy",
            "serviceAccount",
            "serviceAccountName",
            "tolerations",
        ],
    ),
    (
        "Service",
        &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
    ),
];

/// A Rule that denies an object of this name unless it has each field of `stored`.
fn rule_for(stored: &Value, position: usize) -> Value {
    let assigned = ASSIGNED
        .iter()
        .find(|it| stored["kind"] == it.0)
        .map_or(&[][..], |it| it.1);
    let mut validations = vec![json!({"expression": "true"})];
    let mut pending = vec![(String::new(), stored)];
    while let Some((path, value)) = pending.pop() {
        let fields = value.as_object().into_iter().flatten();
        let entries = fields.filter(|(key, _)| {
            let is_own = path.is_empty() && *key == "metadata";
            !is_own && !assigned.contains(&&***key)
        });
        for (key, child) in entries {
            let path = format!("{path}[{key:?}]");
            match child {
                Value::Object(_) => pending.push((path, child)),
                _ => validations
                    .push(json!({"expression": format!("object{path} == params.stored{path}")})),
            }
        }
    }
    let (kind, name) = (&stored["kind"], &stored["metadata"]["name"]);
    let condition = format!("object.kind == {kind} && object.metadata.name == {name}");
    let group = stored["apiVersion"]
        .as_str()
        .unwrap()
        .rsplit_once('/')
        .map_or("", |it| it.0);
    let plural = kind.as_str().unwrap().to_lowercase();
    let plural = if plural.ends_with('s') {
        plural + "es"
    } else {
        plural + "s"
    };
    let spec = json!({
        "matchConditions": [{"name": "own", "expression": condition}],
        "params": {"stored": stored},
        "validations": validations,
    });
    with_spec(
        rule(
            &format!("r{position}"),
            &format!("{group}/{plural}"),
            "true",
        ),
        spec,
    )
}

/// The findings of a report, without where they are.
fn findings(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for result in report["results"].as_array().unwrap() {
        assert_eq!(result["reason"], Value::Null, "{}", result["name"]);
        for it in result["findings"].as_array().unwrap() {
            let parts = [
                &result["kind"],
                &result["name"],
                &it["rule"],
                &it["action"],
                &it["field"],
                &it["message"],
            ];
            lines.push(parts.map(Value::to_string).join(" "));
        }
    }
    lines.sort();
    lines
}

#[test]
fn a_plan_has_the_objects_and_the_findings_that_an_apply_stores() {
    let cluster = Cluster::take("planned");
    let tofu = Tofu::new(&cluster, "types");
    let folder = &tofu.folder;
    let strict = policy(json!({
        "podSecurity": {"enforce": "restricted", "harden": true},
        "storage": {"allowedClasses": ["fast"]},
        "images": {"deniedTags": ["latest"]},
        "resources": {"required": ["requests.cpu", "limits.memory"]},
        "workloads": {"deniedTaints": ["node-role.kubernetes.io/control-plane"]},
        "network": {"serviceTypes": ["ClusterIP"], "externalIPs": []},
        "rules": {
            "rbac/cluster-admin": "Enforce", "rbac/anonymous": "Enforce",
            "rbac/wildcard": "Enforce", "network/ingress-tls": "Enforce",
        },
    }));
    folder.write("strict.yaml", stream(&[strict]));
    tofu.plan();
    folder.write("creation.json", folder.read("plan.json"));
    let planned = folder.report("--policy strict.yaml creation.json");
    tofu.run("apply plan").ok();

    let results = planned["results"].as_array().unwrap();
    let names = results
        .iter()
        .map(|it| format!("{}/{}", it["kind"], it["name"]).replace('"', ""));
    let names = Vec::from_iter(names).join(" ");
    let mut stored = cluster.get(&format!("{names} --show-managed-fields"));
    for object in stored["items"].as_array_mut().unwrap() {
        object.as_object_mut().unwrap().remove("status");
    }
    // The second plan has the values that the provider read back.
    tofu.plan();
    let of_cluster = "pv/planned-local storageclass/planned-class namespace/planned-further \
        clusterrole/planned-reader clusterrolebinding/planned-anyone";
    cluster
        .kubectl(&format!("delete --wait=false {of_cluster}"))
        .ok();

    assert_eq!(
        results.len(),
        folder.read("main.tf").matches("\nresource ").count()
    );
    let addressed = results.iter().find(|it| it["name"] == "nightly").unwrap();
    assert_eq!(addressed["build"], "kubernetes_cron_job_v1.nightly");
    folder.write("stored.json", stored.to_string());
    let expected = findings(&folder.report("--policy strict.yaml stored.json"));
    let families = [
        "pss/",
        "pdb/",
        "pvc/",
        "image/",
        "resources/",
        "workload/",
        "network/",
        "rbac/",
        "harden/",
    ];
    assert_has(&expected.concat(), &families);
    let items = stored["items"].as_array().unwrap().iter().enumerate();
    folder.write(
        "rules.yaml",
        stream(&Vec::from_iter(items.map(|(at, it)| rule_for(it, at)))),
    );
    for plan in ["creation.json", "plan.json"] {
        assert_eq!(
            findings(&folder.report(&format!("--policy strict.yaml {plan}"))),
            expected,
            "{plan}"
        );
        let differences =
            findings(&folder.report(&format!("--policy rules.yaml --select custom {plan}")));
        assert!(differences.is_empty(), "{plan}: {differences:#?}");
    }
}

#[test]
fn a_value_that_is_known_after_apply_matters_only_if_a_rule_reads_it() {
    let cluster = Cluster::take("unplanned");
    let tofu = Tofu::new(&cluster, "unknown");
    tofu.plan();
    let report = tofu.folder.report("plan.json");
    let later = |path| format!("the value of {path} is known only after apply");
    let expected = [
        format!("computed: {}", later("spec.replicas")),
        format!("dynamic: {}", later("spec.containers")),
        format!(
            "read: {}",
            later("spec.containers[0].securityContext.privileged")
        ),
        "other: check does not read this type of resource".to_owned(),
    ];
    assert_eq!(unchecked(&report), expected);
    let mut results = report["results"].as_array().unwrap().iter();
    assert_eq!(
        results.find(|it| it["name"] == "resolved").unwrap()["namespace"],
        "own"
    );
    let suggested = tofu.folder.plimsoll("suggest plan.json", "");
    assert!(
        !suggested.stdout.contains("(unknown)"),
        "{}",
        suggested.stdout
    );
    suggested.warned(&["kubernetes_pod_v1.read) is left out"]);
    let text = tofu.folder.plimsoll("check plan.json", "").stdout;
    assert_has(
        &text,
        &[
            "error[pss/host-namespaces]",
            "kubernetes_pod_v1.read",
            "2 workloads checked",
        ],
    );
    assert!(
        !text.contains("hunter2") && !text.contains("pss/privileged"),
        "{text}"
    );
}
