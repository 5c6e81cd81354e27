//! What `--fix` and `--diff` do to files and streams, and what `check` says of it beforehand.

use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::objects::policy;
use crate::support::repository::{PRIVILEGED, WEB, places};
use crate::support::{Folder, assert_has, repository, run};

#[test]
fn check_says_what_fix_would_write_into_a_template() {
    let hardened = policy(json!({"podSecurity": {"harden": true}})).to_string();
    let folder = Folder::with(&[("app.yaml", WEB), ("policy.yaml", &hardened)]);
    let check =
        |flags| folder.plimsoll(&format!("check --policy policy.yaml {flags} app.yaml"), "");
    let report = check("--output json").json();
    let rules = [
        "dns/ndots",
        "dns/options",
        "harden/capabilities",
        "harden/privilege-escalation",
        "harden/seccomp",
    ];
    assert_eq!(
        report["wouldFix"],
        json!([{"file": "app.yaml", "rules": rules}])
    );
    assert_eq!(report["results"][0]["patch"], json!([]));
    assert_eq!(report["results"][0]["findings"], json!([]));
    assert_eq!(report["summary"]["patched"], 0);
    let line = format!("  app.yaml: {}\n", rules.join(", "));
    assert_has(
        &check("--fail-on warn").ok(),
        &["--fix would also write", &line],
    );

    check("--fix").ok();
    assert_eq!(check("--output json").json()["wouldFix"], Value::Null);
}

#[test]
fn a_fix_that_waits_for_another_is_announced_and_one_that_is_shown_is_not_again() {
    let example = std::fs::read_to_string(repository("examples/coredns.yaml")).unwrap();
    let lines = example.lines().filter(|line| line.trim() != "ready");
    let text: String = lines.map(|line| format!("{line}\n")).collect();
    let tuned = policy(json!({"coreDNS": {"addPlugins": true, "readinessProbe": {}}})).to_string();
    let folder = Folder::with(&[("dns.yaml", &text), ("policy.yaml", &tuned)]);
    let ran = folder.plimsoll("check --policy policy.yaml --output json dns.yaml", "");
    assert_eq!(places(&ran.json(), "coredns/add-plugins").len(), 1);
    let forecast = json!([{"file": "dns.yaml", "rules": ["coredns/probes"]}]);
    assert_eq!(ran.json()["wouldFix"], forecast);
}

#[test]
fn with_diff_findings_have_the_lines_of_the_unchanged_file() {
    let text = format!("{WEB}---\n{WEB}{PRIVILEGED}");
    let folder = Folder::with(&[("app.yaml", &text)]);
    let ran = folder.plimsoll("check --diff --output json app.yaml", "");
    let report: Value = serde_json::from_str(&ran.stderr).unwrap();
    assert_eq!(places(&report, "pss/privileged"), ["app.yaml:27"]);
    assert_eq!(report["results"][1]["line"], 14);
    assert_has(
        &folder.plimsoll("check --diff app.yaml", "").stderr,
        &["app.yaml:27:13", "27 |             privileged: true"],
    );
}

#[test]
fn applying_the_diff_gives_what_fix_writes() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: []}}\n";
    for text in [
        format!("{WEB}---\n{WEB}"),
        format!("\u{feff}{pod}"),
        WEB.replace('\n', "\r\n"),
        WEB.trim_end().to_owned(),
        format!("# A\r# B\n{WEB}"),
    ] {
        let folder = Folder::with(&[("app.yaml", &text), ("fixed.yaml", &text)]);
        folder.plimsoll("check --fix fixed.yaml", "").ok();
        let diff = folder.plimsoll("check --diff app.yaml", "").ok();
        let mut apply = Command::new("git");
        apply.args(["apply", "-p0", "--verbose"]);
        let applied = run(apply.current_dir(folder.path("")), &diff);
        assert!(!applied.stderr.contains("offset"), "{}", applied.stderr);
        applied.ok();
        assert_ne!(folder.read("app.yaml"), text);
        assert_eq!(folder.read("app.yaml"), folder.read("fixed.yaml"));
    }
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let folder = Folder::with(&[("app.yaml", WEB)]);
    for arguments in ["check --diff app.yaml", "check --fix -"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.bare_command(arguments);
        let input = std::fs::File::open(folder.path("app.yaml")).unwrap();
        command.stdin(Stdio::from(input));
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(0), "{arguments}");
    }
}

#[test]
fn a_fix_reaches_every_name_of_a_file() {
    let folder = Folder::with(&[("app.yaml", WEB)]);
    std::fs::hard_link(folder.path("app.yaml"), folder.path("twin.yaml")).unwrap();
    folder.plimsoll("check --fix .", "").ok();
    assert_has(&folder.read("twin.yaml"), &["ndots"]);
    assert_eq!(
        std::fs::metadata(folder.path("app.yaml")).unwrap().nlink(),
        2
    );
}

#[test]
fn a_fix_keeps_the_owner() {
    let folder = Folder::with(&[("app.yaml", WEB)]);
    let path = folder.path("app.yaml");
    // Only root can give a file away. Anyone else can at least choose among their groups.
    let (user, group) = if rustix::process::geteuid().is_root() {
        (Some(1234), Some(5678))
    } else {
        let groups = rustix::process::getgroups().unwrap();
        (None, groups.last().map(|group| group.as_raw()))
    };
    std::os::unix::fs::chown(&path, user, group).unwrap();
    let owner = || {
        std::fs::metadata(&path)
            .map(|it| (it.uid(), it.gid()))
            .unwrap()
    };
    let before = owner();
    folder
        .plimsoll("check --fix app.yaml", "")
        .warned(&["fixed"]);
    assert_eq!(owner(), before);
}
