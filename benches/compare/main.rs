//! The benchmarks behind `docs/reference/performance.md`, and the soak. `scripts/bench` and
//! `scripts/soak` run them. Linux only.

mod api;
mod growth;
mod hostile;
mod kyverno;
mod measure;
mod noop;
mod opa;
mod policies;
mod rego;
mod releases;
mod requests;
mod rules;
mod scale;
mod scan;
mod signatures;
mod soak;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use serde_json::{Value, json};

use measure::Target;
use support::cluster::Cluster;
use support::objects::policy;
use support::server::Server;

fn restricted() -> Value {
    policy(json!({"podSecurity": {"enforce": "restricted"}}))
}

fn main() {
    let arguments: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    let wants =
        |part: &str| arguments.is_empty() || arguments.iter().any(|argument| argument == part);
    match arguments.first().map(String::as_str) {
        Some("noop") => return noop::serve(&arguments[1..]),
        Some("send") => return hostile::send(&arguments[1..]),
        Some("soak") => return soak::run(),
        _ => {}
    }
    let cpu = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let model = cpu
        .lines()
        .find_map(|line| line.strip_prefix("model name"))
        .unwrap_or_default()
        .trim_start_matches([':', ' ', '\t']);
    println!(
        "{model}, {} cores",
        std::thread::available_parallelism().unwrap()
    );

    if wants("scan") {
        scan::large_cluster();
    }
    if wants("hostile") {
        hostile::loads();
    }
    if wants("check") {
        scale::check();
        kyverno::compare();
    }
    if wants("releases") {
        releases::compare();
    }
    let needs_no_cluster =
        |part: &String| ["scan", "hostile", "check", "releases"].contains(&part.as_str());
    if !arguments.is_empty() && arguments.iter().all(needs_no_cluster) {
        return;
    }
    let mut cluster = Cluster::take("shop");
    let reviews = requests::capture(&cluster);
    if wants("cpu") {
        compare_servers(&cluster, &reviews);
    }
    if wants("starter") {
        policies::compare(&cluster, &reviews);
    }
    if wants("rules") {
        rules::compare(&reviews);
    }
    if wants("rego") {
        rego::compare(&cluster, &reviews);
    }
    if wants("signatures") {
        signatures::compare(&reviews);
    }
    if wants("mutations") {
        rules::mutate(&reviews);
    }
    if wants("api") {
        api::pod_creates(&cluster, &reviews);
    }
    if wants("growth") {
        growth::measure(&cluster);
    }
    if wants("lookups") {
        rules::look_up(&cluster);
    }
    if wants("scale") {
        scale::large_cluster(&mut cluster, &reviews);
    }
}

fn compare_servers(cluster: &Cluster, reviews: &requests::Reviews) {
    let tls = cluster.file("tls");
    let plimsoll = Server::start(&[restricted()], &["--no-cluster", "--cert-dir", &tls]);
    let noop = noop::start(
        cluster,
        noop::Job::patch_like(&plimsoll, &reviews.unpatched),
    );
    let empty = opa::start(cluster, &["empty.rego"]);
    let rego = opa::start(cluster, &["restricted.rego"]);
    opa::check_verdicts(&rego, &plimsoll);

    for (title, route, body) in [
        ("typical pod", "validate", &reviews.typical),
        ("typical pod, patched", "mutate", &reviews.unpatched),
        ("large pod", "validate", &reviews.large),
    ] {
        let answer = plimsoll.post(route, body).body;
        assert!(answer.contains("\"allowed\":true"), "{answer}");
        assert_eq!(answer.contains("JSONPatch"), route == "mutate", "{answer}");
        let mut targets = vec![
            noop.target("no-op", route),
            Target::of("Plimsoll", &plimsoll, route),
        ];
        if route == "validate" {
            targets.extend([
                empty.target("OPA, no policy", opa::ROUTE),
                rego.target("OPA, restricted", opa::ROUTE),
            ]);
        }
        measure::compare(&format!("/{route}, {title}"), &targets, body);
    }
    println!("\n| server | memory after the load, MiB | its own |\n|---|---|---|");
    for (name, pid) in [
        ("no-op", noop.process.0.id()),
        ("Plimsoll", plimsoll.process.id()),
        ("OPA, no policy", empty.process.0.id()),
        ("OPA, restricted", rego.process.0.id()),
    ] {
        let [total, own] = ["VmRSS", "RssAnon"].map(|field| measure::memory(pid, field));
        println!("| {name} | {total:.1} | {own:.1} |");
    }
}
