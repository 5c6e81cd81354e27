//! The script behind `action.yml`, given what a runner would give it.

use serde_json::{Value, json};

use crate::support::file_server::FileServer;
use crate::support::objects::{named, pod, policy, privileged};
use crate::support::repository::local_release;
use crate::support::{BINARY, Folder, Ran, assert_has, documents, run, sarif};
use crate::{VERSION, architectures, run_in, tool};

/// Runs the first step in `workspace`, and gives its log and its outputs.
fn step(workspace: &Folder, inputs: Value, server: &str) -> (Ran, String) {
    let action = documents("action.yml").remove(0);
    let mut script = tool("scripts/action");
    for (variable, value) in action["runs"]["steps"][0]["env"].as_object().unwrap() {
        let expression = value.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
        let value = match expression.strip_prefix("inputs.") {
            Some(name) => inputs
                .get(name)
                .unwrap_or(&action["inputs"][name]["default"]),
            None => &json!("team/plimsoll"),
        };
        script.env(variable, value.as_str().unwrap());
    }
    let runner = Folder::new();
    script.env("GITHUB_OUTPUT", runner.write("outputs", ""));
    script.env("RUNNER_TEMP", runner.path(""));
    script.env("GITHUB_SERVER_URL", server).env("no_proxy", "*");
    let ran = run(script.current_dir(workspace.path("")), "");
    (ran, runner.read("outputs"))
}

#[test]
fn it_writes_sarif_and_passes_on_the_status() {
    let workspace = Folder::new();
    let sneaky = named(pod(privileged()), "a\n::error::b");
    workspace.write("my apps/$(false) agent.yaml", sneaky.to_string());
    workspace.write("-web.yaml", pod(json!({})).to_string());
    workspace.write("warn.yaml", policy(json!({"mode": "Warn"})).to_string());
    let check = |mut inputs: Value| {
        inputs["binary"] = json!(BINARY);
        let (ran, outputs) = step(&workspace, inputs, "");
        (ran.ok(), outputs)
    };

    let (log, outputs) = check(json!({"paths": "  my apps \r\n\n-web.yaml"}));
    assert_eq!(outputs, "status=1\nreported=true\n");
    assert!(log.starts_with("::stop-commands::"), "{log}");
    assert_has(&log, &["error[pss/privileged]"]);
    let report: Value = serde_json::from_str(&workspace.read("plimsoll.sarif")).unwrap();
    sarif::assert_valid(&report);
    assert_has(
        &report["runs"][0]["results"].to_string(),
        &["pss/privileged"],
    );

    let lenient = json!({"policy": "warn.yaml", "sarif": "reports/a.sarif"});
    assert_eq!(check(lenient).1, "status=0\nreported=true\n");
    let strict = json!({"policy": "warn.yaml", "flags": "--fail-on=warn"});
    assert_eq!(check(strict).1, "status=1\nreported=true\n");
    let (log, outputs) = check(json!({"policy": "missing.yaml"}));
    assert_eq!(outputs, "status=2\n");
    assert_has(&log, &["missing.yaml"]);
}

#[test]
fn it_reports_a_release_at_the_line_of_its_values() {
    let release = local_release("web", "values:\n  network:\n    host: true");
    let workspace = Folder::with(&[("apps/web.yaml", &release)]);
    workspace.add_chart("charts/web");
    let (_, outputs) = step(&workspace, json!({"binary": BINARY}), "");
    assert_eq!(outputs, "status=1\nreported=true\n");
    let report: Value = serde_json::from_str(&workspace.read("plimsoll.sarif")).unwrap();
    sarif::assert_valid(&report);
    let place = &report["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "apps/web.yaml");
    assert_eq!(place["region"]["startLine"], 9);
}

#[test]
fn it_downloads_its_release_and_refuses_a_changed_one() {
    let site = Folder::new();
    let server = FileServer::start(site.path(""));
    let workspace = Folder::new();
    workspace.write("web.yaml", pod(json!({})).to_string());
    let attempt = || step(&workspace, json!({}), &server.url);
    attempt().0.failed(1, &["could not download"]);

    let files = format!("team/plimsoll/releases/download/v{VERSION}");
    let name = format!("plimsoll-{VERSION}-linux-{}.tar.gz", architectures()[0]);
    let archive = site.write(&format!("{files}/{name}"), "");
    std::fs::copy(BINARY, site.path("plimsoll")).unwrap();
    run_in(&site, &format!("tar --create --file {archive} plimsoll")).ok();
    let sum = run_in(&site, &format!("sha256sum {archive}")).ok();
    site.write(&format!("{files}/SHA256SUMS"), sum.replace(&archive, &name));
    assert_eq!(attempt().1, "status=0\nreported=true\n");

    run_in(
        &site,
        &format!("tar --append --file {archive} {files}/SHA256SUMS"),
    )
    .ok();
    let (ran, outputs) = attempt();
    ran.failed(1, &["FAILED"]);
    assert_eq!(outputs, "");
}
