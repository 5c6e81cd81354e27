//! What a report of `audit` tells an auditor.

use serde_json::{Value, json};

use crate::offline::formats::browse;
use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::{Folder, assert_has, sarif, stream};

fn configuration() -> [Value; 3] {
    let expiring = |time| json!({"rules": ["pss/host-ports"], "expires": time, "reason": "Ports."});
    [
        policy(json!({"rules": {"rbac/wildcard": "Warn"}})),
        exception("lasting", expiring("2999-01-01T00:00:00Z")),
        exception("lapsed", expiring("2001-01-01T00:00:00Z")),
    ]
}

#[test]
fn every_format_carries_the_evidence() {
    let cluster = Cluster::take("evidence");
    cluster.apply(&[pod(json!({"hostPID": true}))]).ok();
    let scan = |format: &str| {
        let flags = "--policy - --cluster-name production --exclude-namespace hidden";
        cluster.plimsoll(
            &format!("audit {flags} --output {format}"),
            &stream(&configuration()),
        )
    };
    cluster.add_namespace("hidden");
    cluster
        .send(
            "--namespace hidden apply --filename -",
            &pod(json!({})).to_string(),
        )
        .ok();

    let evidence = scan("json").json()["evidence"].take();

    let time: jiff::Timestamp = evidence["time"].as_str().unwrap().parse().unwrap();
    assert!(jiff::Timestamp::now().duration_since(time).as_mins() < 10);
    assert_eq!(
        evidence["clusterId"],
        cluster.get("namespace kube-system")["metadata"]["uid"]
    );
    assert_eq!(evidence["exceptions"].as_array().unwrap().len(), 1);
    let version = cluster.kubectl("get --raw /version").json()["gitVersion"].take();
    let words = [
        &time.to_string()[..4],
        "production",
        version.as_str().unwrap(),
        env!("CARGO_PKG_VERSION"),
        evidence["policyDigest"].as_str().unwrap(),
        "lasting",
        "2999-01-01T00:00:00Z",
        "Ports.",
        "namespace hidden is excluded",
    ];
    for format in ["text", "json", "sarif", "junit", "csv", "markdown"] {
        assert_has(&scan(format).stdout, &words);
    }
    assert_has(&browse(&scan("html").stdout, ""), &words);
    sarif::assert_valid(&scan("sarif").json());
    cluster.kubectl("delete pod web").ok();
}

#[test]
fn the_digest_follows_what_the_policy_says_and_not_where_it_is() {
    let cluster = Cluster::take("digested");
    cluster.install_definitions();
    let digest = |flags: &str, files: &[Value]| {
        let scan = format!("audit --namespace digested --output json --policy - {flags}");
        cluster.plimsoll(&scan, &stream(files)).json()["evidence"]["policyDigest"].take()
    };
    let spec = json!({"mode": "Warn", "dns": {"ndots": 2}});
    let of_file = digest("", &[policy(spec.clone())]);

    assert_eq!(
        digest("", &[policy(json!({"dns": {"ndots": 2}, "mode": "Warn"}))]),
        of_file
    );
    assert_ne!(digest("", &[]), of_file);
    cluster.apply(&[policy(spec)]).ok();
    assert_eq!(digest("", &[]), of_file);
    assert_ne!(digest("", &[policy(json!({"mode": "Warn"}))]), of_file);
    assert_ne!(digest("--exclude-namespace other", &[]), of_file);
    assert_ne!(digest("--profile restricted", &[]), of_file);
}

#[test]
fn a_control_is_clean_only_where_a_rule_was_looking() {
    let cluster = Cluster::take("controlled");
    let ported = container(
        "app",
        json!({"ports": [{"containerPort": 80, "hostPort": 80}]}),
    );
    cluster
        .apply(&[pod(json!({"hostPID": true, "containers": [ported]}))])
        .ok();
    let scan = |flags: &str| {
        let scan = format!("audit --namespace controlled --policy - {flags}");
        cluster.plimsoll(&scan, &stream(&configuration()))
    };
    let control = |flags: &str, id: &str| {
        let report = scan(&format!("--output json {flags}")).json();
        let mut controls = report["controls"].as_array().unwrap().iter();
        controls.find(|it| it["id"] == id).unwrap().clone()
    };

    for (flags, id, state) in [
        ("", "CIS 5.2.3", "findings"),
        ("", "CIS 5.2.5", "no findings"),
        ("", "CIS 5.2.13", "excused"),
        ("", "CIS 5.2.7", "not checked"),
        ("", "CIS 5.1.1", "not checked"),
        ("", "CIS 5.1.3", "partly checked"),
        ("", "CIS 5.3.2", "beyond admission"),
        ("--profile restricted", "CIS 5.2.7", "findings"),
        ("--select pdb", "CIS 5.2.5", "not checked"),
        ("--exclude-namespace controlled", "CIS 5.2.5", "not checked"),
    ] {
        assert_eq!(control(flags, id)["state"], state, "{id} {flags}");
    }
    let warned = control("", "CIS 5.1.3");
    assert_eq!([&warned["checkedIn"], &warned["setToEnforceIn"]], [1, 0]);
    let page = browse(
        &scan("--output html").stdout,
        "document.querySelector('#controls a').click()",
    );
    assert_has(
        &page,
        &[
            "CIS Kubernetes Benchmark 1.11",
            "beyond admission",
            "Findings: 1 of",
        ],
    );
    cluster.kubectl("delete pod web").ok();
}

#[test]
fn an_invalid_policy_leaves_nothing_clean_or_gone() {
    let cluster = Cluster::take("unclean");
    cluster.install_definitions();
    cluster
        .apply(&[workload("Deployment", "agent", privileged())])
        .ok();
    let folder = Folder::new();
    let scan = |flags: &str| {
        cluster.plimsoll(
            &format!("audit --namespace unclean --output json {flags}"),
            "",
        )
    };
    let baseline = folder.write("baseline.json", scan("").stdout);
    cluster
        .apply(&[policy(json!({"podSecurity": {"enforce": "restrictd"}}))])
        .ok();

    let report = scan(&format!("--baseline {baseline}")).json();

    assert_eq!(report["baseline"]["gone"], json!([]));
    assert_has(
        &report["evidence"]["notJudged"].to_string(),
        &["cannot-judge"],
    );
    assert!(!report["controls"].to_string().contains("no findings"));
}

#[test]
fn a_scan_takes_a_baseline() {
    let cluster = Cluster::take("baselined");
    cluster
        .apply(&[workload("Deployment", "old", privileged())])
        .ok();
    let folder = Folder::new();
    let scan = |flags: &str| cluster.plimsoll(&format!("audit --namespace baselined {flags}"), "");
    let flag = format!(
        "--baseline {}",
        folder.write("baseline.json", scan("--output json").stdout)
    );

    cluster.kubectl("scale deployment old --replicas 2").ok();
    cluster.pods("old", 2);
    assert_has(&scan(&flag).ok(), &["0 new findings and 1 known; 0 gone"]);

    cluster
        .apply(&[workload("Deployment", "new", privileged())])
        .ok();
    cluster
        .kubectl("delete deployment old --cascade=foreground")
        .ok();
    let ran = scan(&flag);
    assert_eq!(ran.status, 1);
    assert_has(
        &ran.stdout,
        &[
            "baselined/new",
            "Gone since the baseline:\n  Deployment baselined/old",
        ],
    );
}
