//! What `check` believes of Kubernetes' own API groups, against a real API server's discovery.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::api::Api;
use crate::support::cluster::Cluster;
use crate::support::{check, rules};

/// Versions that a kind may have had, or have.
const VERSIONS: [&str; 7] = [
    "v1", "v1beta1", "v1beta2", "v1beta3", "v2", "v2beta1", "v2beta2",
];

/// Each `apiVersion` and kind.
fn served(api: &mut Api) -> BTreeSet<(String, String)> {
    let mut paths = vec!["/api/v1".to_owned()];
    for group in api.get("/apis")["groups"].as_array().unwrap() {
        let versions = group["versions"].as_array().unwrap().iter();
        let names = versions.map(|version| version["groupVersion"].as_str().unwrap());
        // Another test's definitions may not be gone yet.
        let own = names.filter(|name| !name.contains('.') || name.contains(".k8s.io/"));
        paths.extend(own.map(|name| format!("/apis/{name}")));
    }
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut served = BTreeSet::new();
    for path in paths {
        let list = api.get(&path);
        let resources = list["resources"].as_array().unwrap().iter();
        let whole = resources.filter(|resource| !text(&resource["name"]).contains('/'));
        served.extend(whole.map(|resource| (text(&list["groupVersion"]), text(&resource["kind"]))));
    }
    served
}

#[test]
fn served_kinds_draw_no_notice_and_none_is_called_removed() {
    let cluster = Cluster::take("discovery");
    let served = served(&mut Api::connect(&cluster));
    assert!(served.len() > 50, "{served:?}");

    let mut objects = Vec::new();
    for (api_version, kind) in &served {
        let prefix = api_version.trim_end_matches(|character| character != '/');
        for version in VERSIONS {
            let api_version = format!("{prefix}{version}");
            objects.push(json!({"apiVersion": api_version, "kind": kind}));
        }
    }
    // In an excluded namespace, no rule asks for the fields that these objects lack.
    for result in check(&[], &objects, "--select plimsoll --namespace kube-system") {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| result[key].as_str().unwrap());
        let notices = rules(&result, "warn");
        if served.contains(&(api_version.to_owned(), kind.to_owned())) {
            assert_eq!(notices, [""; 0], "{api_version} {kind}");
        } else if notices.is_empty() {
            // A beta version is served only once it is switched on.
            let is_optional = api_version.contains("beta");
            assert!(is_optional, "{api_version} {kind} passes");
        } else {
            assert_eq!(notices, ["plimsoll/removed-api"], "{api_version} {kind}");
            let fix = result["findings"][0]["fix"].as_str().unwrap();
            let successor = fix.rsplit(' ').next().unwrap();
            assert!(
                served.contains(&(successor.to_owned(), kind.to_owned())),
                "{fix}"
            );
        }
    }
}

#[test]
fn a_scan_marks_what_it_did_not_judge_and_takes_a_profile() {
    let cluster = Cluster::take("unjudged");
    let deployment = "create deployment web --image example.com/app:1 --replicas 0";
    cluster.kubectl(deployment).ok();
    let scan = |flags: &str| {
        let mut audit = cluster.command("plimsoll");
        audit.args(["audit", "--namespace=unjudged", "--output=json", flags]);
        let report = crate::support::run(&mut audit, "").json();
        let mut results = report["results"].as_array().unwrap().iter();
        results.find(|it| it["name"] == "web").unwrap().clone()
    };
    let excluded = scan("--exclude-namespace=unjudged");
    assert_eq!(excluded["judged"], false);
    assert_eq!(excluded["allowed"], true);
    let restricted = scan("--profile=restricted");
    assert_eq!(restricted["judged"], Value::Null);
    assert!(rules(&restricted, "deny").contains(&"pss/seccomp"));
}
