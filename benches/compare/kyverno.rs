//! `check` beside `kyverno apply`, both holding workloads to the `restricted` standard.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::quantile;
use crate::requests::typical_pod;
use crate::restricted;
use crate::support::objects::{merged, workload};
use crate::support::signing::Registry;
use crate::support::{BINARY, Folder, command_with, stream};

const WORKLOADS: usize = 1000;
const ROUNDS: usize = 5;
/// The kernel gives the CPU time of ended children in hundredths of a second, so a short run is
/// repeated.
const RUNS_OF_CHECK: usize = 10;

pub fn compare() {
    let (title, policies) = (
        format!("{WORKLOADS} workloads"),
        [[restricted()], [cluster_policy()]],
    );
    side_by_side(
        &title,
        &workloads(),
        [&policies[0], &policies[1]],
        WORKLOADS / 4,
        None,
    );
}

/// `policies` has Plimsoll's and Kyverno's. Both programs must deny the same `denials` objects.
/// They get their images from `registry`, if there is one.
pub fn side_by_side(
    title: &str,
    objects: &str,
    policies: [&[Value]; 2],
    denials: usize,
    registry: Option<&Registry>,
) {
    let folder = Folder::new();
    folder.write("workloads.yaml", objects);
    folder.write("plimsoll.yaml", stream(policies[0]));
    folder.write("kyverno.yaml", stream(policies[1]));
    let mut check = Command::new(BINARY);
    check.args(["check", "--policy=plimsoll.yaml", "--output=json"]);
    check.arg("workloads.yaml");
    let mut kyverno = command_with("kyverno", &["kyverno"]);
    kyverno.env("KUBECONFIG", folder.write("no-cluster", ""));
    kyverno.args(["apply", "kyverno.yaml", "--resource=workloads.yaml"]);
    kyverno.args(["--policy-report", "--output-format=json"]);
    if let Some(registry) = registry {
        registry.stand_in(&mut check);
        registry.stand_in(&mut kyverno).arg("--registry");
    }

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let ours = measure(&mut check, &folder, RUNS_OF_CHECK);
        let denied = denied_by_check(&folder.read("output"));
        let theirs = measure(&mut kyverno, &folder, 1);
        assert_eq!(denied_by_kyverno(&folder.read("output")), denied);
        assert_eq!(denied.len(), denials);
        rounds.push([ours, theirs]);
    }
    println!("\n| {title} | check | kyverno apply | ratio |\n|---|---|---|---|");
    for (index, name) in ["CPU, ms", "peak memory, MiB"].iter().enumerate() {
        let [ours, theirs] = [0, 1].map(|program| {
            let values = Vec::from_iter(rounds.iter().map(|round| round[program][index]));
            quantile(&values, 0.5)
        });
        println!(
            "| {name} | {ours:.0} | {theirs:.0} | {:.1}x |",
            theirs / ours
        );
    }
}

/// In block style, as people write them. Every fourth breaks the standard, in one of three ways.
fn workloads() -> String {
    let faults = [
        json!({"hostNetwork": true}),
        json!({"securityContext": {"runAsUser": 0}}),
        json!({"securityContext": {"seccompProfile": null}}),
    ];
    let document = |number: usize| {
        let mut spec = typical_pod(4)["spec"].take();
        if number.is_multiple_of(4) {
            spec = merged(spec, faults[number % faults.len()].clone());
        }
        let kind = ["Deployment", "StatefulSet", "DaemonSet"][number / 4 % 3];
        let object = workload(kind, &format!("app-{number}"), spec);
        format!("---\n{}", serde_saphyr::to_string(&object).unwrap())
    };
    (0..WORKLOADS).map(document).collect()
}

fn cluster_policy() -> Value {
    let rule = json!({
        "name": "restricted",
        "match": {"any": [{"resources": {"kinds": ["Pod"]}}]},
        "validate": {
            "failureAction": "Enforce",
            "podSecurity": {"level": "restricted", "version": "latest"},
        },
    });
    json!({
        "apiVersion": "kyverno.io/v1",
        "kind": "ClusterPolicy",
        "metadata": {"name": "restricted"},
        "spec": {"rules": [rule]},
    })
}

fn denied_by_check(output: &str) -> BTreeSet<String> {
    let report: Value = output.parse().unwrap();
    let results = report["results"].as_array().unwrap().iter();
    let denied = results.filter(|result| result["allowed"] == false);
    denied.map(|result| result["name"].to_string()).collect()
}

fn denied_by_kyverno(output: &str) -> BTreeSet<String> {
    let reports = output.lines().filter(|line| line.starts_with('{'));
    let reports = Vec::from_iter(reports.map(|line| line.parse::<Value>().unwrap()));
    let results = reports
        .iter()
        .flat_map(|it| it["results"].as_array().unwrap());
    let denied = results.filter(|result| result["result"] == "fail");
    let name = |result: &Value| result["resources"][0]["name"].to_string();
    denied.map(name).collect()
}

/// The CPU of one run in milliseconds, and the peak memory in MiB.
fn measure(program: &mut Command, folder: &Folder, runs: usize) -> [f64; 2] {
    let before = cpu_of_ended_children();
    let mut peak = 0.0;
    for _ in 0..runs {
        program.current_dir(folder.path(""));
        program.stdout(File::create(folder.path("output")).unwrap());
        program.stderr(File::create(folder.path("errors")).unwrap());
        let mut child = program.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = peak_so_far(child.id()).unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    [(cpu_of_ended_children() - before) / runs as f64, peak]
}

/// `None` once the process has ended.
fn peak_so_far(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    let kibibytes: f64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024.0)
}

fn cpu_of_ended_children() -> f64 {
    let statistics = std::fs::read_to_string("/proc/self/stat").unwrap();
    let (_, after_name) = statistics.rsplit_once(") ").unwrap();
    let user_and_kernel = after_name.split(' ').skip(13).take(2);
    let ticks = user_and_kernel.map(|field| field.parse::<f64>().unwrap());
    ticks.sum::<f64>() * 10.0
}
