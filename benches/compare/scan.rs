//! Repeated scans of a large cluster, whose API server is a stand-in that makes up each page.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::memory;
use crate::support::objects::*;
use crate::support::scanner::Scanner;
use crate::support::{Folder, repository, stream};

const NAMESPACES: usize = 5000;
const WORKLOADS: usize = 20_000;
const REPLICAS: usize = 3;
const PAGE: usize = 100;
const SCANS: usize = 10;

/// The text of one object of each kind, with `APP`, `HOME` and `NUMBER` still to be replaced.
struct Forms {
    namespace: String,
    deployment: String,
    pod: String,
    budget: String,
}

impl Forms {
    /// From a captured pod that meets `restricted`, less the contexts of its two containers.
    fn new() -> Self {
        let review = std::fs::read_to_string(repository("tests/reviews/pod.json")).unwrap();
        let mut pod = review.parse::<Value>().unwrap()["request"]["object"].take();
        for container in pod["spec"]["containers"].as_array_mut().unwrap() {
            container["securityContext"] = json!({});
        }
        let at_home = |object| merged(object, json!({"metadata": {"namespace": "HOME"}}));
        let deployment = workload("Deployment", "APP", pod["spec"].clone());
        pod["metadata"]["labels"] = json!({"app": "APP", "pod-template-hash": "abc"});
        pod["spec"]["nodeName"] = "node".into();
        pod["status"]["phase"] = "Running".into();
        let pod = owned_by(
            named(pod, "APP-abc-NUMBER"),
            "apps/v1",
            "ReplicaSet",
            "APP-abc",
        );
        Self {
            namespace: namespace("team-NUMBER", json!({"team": "t-NUMBER"})).to_string(),
            deployment: at_home(with_spec(deployment, json!({"replicas": REPLICAS}))).to_string(),
            pod: at_home(pod).to_string(),
            budget: at_home(budget("APP", json!({"maxUnavailable": 1}))).to_string(),
        }
    }

    fn answer(&self, target: &str) -> String {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (form, count) = match path {
            "/version" => return version(),
            "/api/v1/namespaces" => (&self.namespace, NAMESPACES),
            "/apis/apps/v1/deployments" => (&self.deployment, WORKLOADS),
            "/api/v1/pods" => (&self.pod, WORKLOADS * REPLICAS),
            "/apis/policy/v1/poddisruptionbudgets" => (&self.budget, NAMESPACES),
            _ => (&self.pod, 0),
        };
        let token = query.split('&').find_map(|it| it.strip_prefix("continue="));
        let first = token.map_or(0, |it| it.parse().unwrap());
        let end = count.min(first + PAGE);
        let items = Vec::from_iter((first..end).map(|number| {
            let workload = number * WORKLOADS / count;
            form.replace("APP", &format!("app-{workload}"))
                .replace(
                    "HOME",
                    &format!("team-{}", workload * NAMESPACES / WORKLOADS),
                )
                .replace("NUMBER", &number.to_string())
        }));
        let metadata = json!({"continue": (end < count).then(|| end.to_string())});
        format!(
            r#"{{"metadata": {metadata}, "items": [{}]}}"#,
            items.join(",")
        )
    }

    fn serve(&self, mut connection: &TcpStream) {
        connection.set_nodelay(true).unwrap();
        let mut lines = BufReader::new(connection).lines().map_while(Result::ok);
        while let Some(request) = lines.next() {
            lines.find(String::is_empty);
            let body = self.answer(request.split(' ').nth(1).unwrap());
            let reply = format!(
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
            if connection.write_all(reply.as_bytes()).is_err() {
                return;
            }
        }
    }
}

fn version() -> String {
    #[rustfmt::skip]
    let fields = [
        "major", "minor", "gitVersion", "gitCommit", "gitTreeState", "buildDate", "goVersion",
        "compiler", "platform",
    ];
    Value::from_iter(fields.map(|field| (field, "1"))).to_string()
}

/// Returns a kubeconfig for it.
fn start_api_server() -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let forms = &Forms::new();
        std::thread::scope(|scope| {
            for connection in listener.incoming().flatten() {
                scope.spawn(move || forms.serve(&connection));
            }
        });
    });
    json!({
        "current-context": "local",
        "contexts": [{"name": "local", "context": {"cluster": "local"}}],
        "clusters": [{"name": "local", "cluster": {"server": server}}],
    })
}

pub fn large_cluster() {
    let folder = Folder::new();
    let kubeconfig = folder.write("kubeconfig", start_api_server().to_string());
    let policy = folder.write("policy.yaml", stream(&[crate::restricted()]));
    let scanner = Scanner::start(&kubeconfig, &["--policy", &policy, "--team-label=team"]);
    let pid = scanner.process.0.id();

    println!("\n| scan | memory after it, MiB | peak so far, MiB |\n|---|---|---|");
    for scan in 1..=SCANS {
        while scanner.scans() < scan {
            assert!(!scanner.log().contains("ERROR"), "{}", scanner.log());
            std::thread::sleep(Duration::from_millis(100));
        }
        let [now, peak] = ["VmRSS", "VmHWM"].map(|it| memory(pid, it));
        println!("| {scan} | {now:.1} | {peak:.1} |");
    }
    assert_eq!(
        scanner.gauge(r#"objects{state="denied"}"#),
        Some(WORKLOADS as f64)
    );
    let metrics = scanner.metrics();
    let series = metrics
        .lines()
        .filter(|it| it.starts_with("plimsoll_audit_findings"));
    let findings: f64 = series
        .map(|it| it.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum();
    println!(
        "{findings} findings. {}",
        scanner.log().lines().last().unwrap()
    );
}
