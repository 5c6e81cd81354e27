//! A real Prometheus scrapes the server and the continuous audit, and knows every metric that the
//! alerts and the dashboard name.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::*;
use crate::support::scanner::Scanner;
use crate::support::signing::{requiring, signer};
use crate::support::{Folder, Process, command_with, eventually, free_port, http, repository};

#[test]
fn every_metric_is_scraped_and_the_gauges_follow_a_violation() {
    let cluster = Cluster::take("monitored");
    let expiring = json!({"rules": ["pdb"], "expires": "2999-01-01T00:00:00Z"});
    // A signer gives its registry series. No image of that registry is used.
    let server = cluster.serve(&[exception("a", expiring), requiring(signer())]);
    let flags = ["--namespace", cluster.namespace];
    let scanner = Scanner::start(&cluster.file("kubeconfig"), &flags);
    let targets = [server.metrics_port, scanner.port].map(|port| format!("127.0.0.1:{port}"));
    let folder = Folder::new();
    let port = free_port();
    let [alerts, dashboard] = ["alerts.yaml", "dashboard.json"]
        .map(|name| repository("charts/plimsoll/files").join(name));
    let job = json!({
        "job_name": "plimsoll",
        "scrape_interval": "1s",
        "static_configs": [{"targets": targets}],
    });
    let config = folder.write(
        "prometheus.yaml",
        json!({"rule_files": [alerts], "scrape_configs": [job]}).to_string(),
    );
    let mut prometheus = command_with("prometheus", &["prometheus"]);
    prometheus.args([
        format!("--config.file={config}"),
        format!("--storage.tsdb.path={}", folder.path("data")),
        format!("--web.listen-address=127.0.0.1:{port}"),
    ]);
    let _prometheus = Process(prometheus.stderr(Stdio::null()).spawn().unwrap());
    let query = |expression: &str| {
        let encoded: String = expression
            .bytes()
            .map(|byte| format!("%{byte:02x}"))
            .collect();
        let reply = http::get(port, &format!("/api/v1/query?query={encoded}")).ok();
        reply
            .and_then(|reply| serde_json::from_str::<Value>(&reply.body).ok())
            .unwrap_or_default()
    };

    let texts = [alerts, dashboard].map(|path| std::fs::read_to_string(path).unwrap());
    let words = texts.iter().flat_map(|text| {
        text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
    });
    let names: BTreeSet<_> = words.filter(|word| word.starts_with("plimsoll_")).collect();
    assert!(names.len() > 10);
    for name in names {
        eventually(name, || query(name)["data"]["result"][0].is_object());
    }
    for panel in serde_json::from_str::<Value>(&texts[1]).unwrap()["panels"]
        .as_array()
        .unwrap()
    {
        for target in panel["targets"].as_array().into_iter().flatten() {
            assert_eq!(
                query(&target["expr"].as_str().unwrap().replace("$job", "plimsoll"))["status"],
                "success",
                "{target}"
            );
        }
    }

    let await_value = |expression: &str, value: &str| {
        let holds = || query(expression)["data"]["result"][0]["value"][1] == value;
        eventually(&format!("{expression} is {value}"), holds);
    };
    let findings = r#"plimsoll_audit_findings{rule="pss/privileged", action="deny"}"#;
    let denied = r#"plimsoll_audit_objects{state="denied"}"#;
    await_value(findings, "0");
    cluster.unregister();
    let agent = |spec| {
        with_spec(
            workload("Deployment", "agent", spec),
            json!({"replicas": 0}),
        )
    };
    eventually("it is let in", || {
        cluster.apply(&[agent(privileged())]).status == 0
    });
    await_value(findings, "1");
    await_value(denied, "1");
    cluster.apply(&[agent(json!({}))]).ok();
    await_value(findings, "0");
    await_value(denied, "0");
}
