//! How the programs that render are run, seen by scripts that stand in for them.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::repository::{WEB, objects, only_error};
use crate::support::{Folder, Process, assert_has, eventually, run};

fn with_kustomize(script: &str) -> Folder {
    let folder = Folder::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", WEB),
    ]);
    folder.stand_in("kustomize", script);
    folder
}

/// Starts a process that would outlive the script, and notes its id.
const LINGER: &str = "sleep 1000 & echo $! > draft; mv draft child";

fn wait_until_child_ends(folder: &Folder) {
    let status = format!("/proc/{}/status", folder.read("child").trim());
    eventually("the program's child has ended", || {
        std::fs::read_to_string(&status).map_or(true, |text| text.contains("zombie"))
    });
}

#[test]
fn a_program_gets_no_cluster_and_no_plugin_and_leaves_no_process() {
    let folder = with_kustomize(&format!("env > env; {LINGER}; cat base/web.yaml"));
    let mut command = folder.bare_command("check --output json base");
    for name in [
        "KUBECONFIG",
        "HELM_KUBETOKEN",
        "KUBERNETES_SERVICE_HOST",
        "HELM_PLUGINS",
    ] {
        command.env(name, "inherited");
    }
    assert_eq!(objects(&run(&mut command, "").json()), ["Deployment/web"]);
    let environment = folder.read("env");
    assert!(!environment.contains("=inherited"));
    assert_has(
        &environment,
        &["KUBECONFIG=/dev/null", "GIT_ALLOW_PROTOCOL=none"],
    );
    wait_until_child_ends(&folder);
}

#[test]
fn a_chart_that_a_kustomization_holds_is_rendered_only_by_that() {
    let folder = with_kustomize("echo \"$@\" > arguments; cat base/web.yaml");
    folder.stand_in("helm", "exit 1");
    let kustomization = "{resources: [web.yaml], helmCharts: [{name: cache}]}";
    folder.write("base/kustomization.yaml", kustomization);
    folder.write("base/charts/cache/Chart.yaml", "name: cache");
    folder.write("base/charts/cache/templates/pod.yaml", WEB);
    let ran = folder.without_tools("check --output json base");
    assert_eq!(objects(&ran.json()), ["Deployment/web"]);
    ran.quiet();
    assert_has(&folder.read("arguments"), &["--enable-helm"]);
}

#[test]
fn endless_output_is_cut_short() {
    let folder = with_kustomize(&format!("{LINGER}; yes"));
    let ran = folder.without_tools("check --output json base");
    assert_has(
        &only_error(&ran),
        &["kustomize build wrote more than 64 MiB"],
    );
    wait_until_child_ends(&folder);
}

#[test]
fn a_signal_ends_the_program_too() {
    let folder = with_kustomize(&format!("{LINGER}; wait"));
    let mut check = Process(folder.bare_command("check base").spawn().unwrap());
    eventually("it runs", || std::fs::exists(folder.path("child")).unwrap());
    kill_process(Pid::from_child(&check.0), Signal::TERM).unwrap();
    assert_eq!(
        check.0.wait().unwrap().signal(),
        Some(Signal::TERM.as_raw())
    );
    wait_until_child_ends(&folder);
}

#[test]
fn a_complaint_stays_one_line_of_text() {
    let folder = with_kustomize(r"printf '# Warning\nError: no\033[2J\n  way\n' >&2; exit 1");
    let ran = folder.without_tools("check --output json base");
    assert_has(
        &only_error(&ran),
        &["kustomize build failed: no\\u{1b}[2J way"],
    );
}
