//! SARIF, JUnit, HTML and completions.

use serde_json::json;

use crate::support::objects::*;
use crate::support::{Folder, assert_has, command, command_with, run, stream};

const HOSTILE: &str = "</script><img src=x onerror=\"document.title='owned'\">&\u{1}";

fn inputs() -> Folder {
    let folder = Folder::new();
    let hostile =
        json!({"containers": [{"name": HOSTILE, "securityContext": {"privileged": true}}]});
    let elsewhere = merged(
        budget("web", json!({"maxUnavailable": 0})),
        json!({"metadata": {"namespace": "shop"}}),
    );
    folder.write(
        "in/a b.yaml",
        stream(&[
            workload("Deployment", "web", hostile),
            elsewhere,
            deployment("fine", 1),
        ]),
    );
    folder.write("in/broken.yaml", "apiVersion: v1\nkind: Pod\nspec: [");
    folder
}

#[test]
fn sarif_names_rule_level_file_and_line() {
    let ran = inputs().plimsoll("check --output sarif in", "");
    let sarif = ran.json();
    let run = &sarif["runs"][0];
    let first = &run["results"][0];
    assert_eq!(ran.status, 2);
    assert_eq!(sarif["version"], "2.1.0");
    assert_eq!(first["level"], "error");
    assert_eq!(first["ruleId"], "pss/privileged");
    assert_eq!(
        first["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "in/a%20b.yaml"}, "region": {"startLine": 2}})
    );
    for result in run["results"].as_array().unwrap() {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
    }
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn junit_counts_failures_and_errors_and_escapes_text() {
    let xml = inputs().plimsoll("check --output junit in", "").stdout;
    assert_has(
        &xml,
        &[
            "tests=\"4\"",
            "failures=\"2\"",
            "errors=\"1\"",
            "type=\"pdb/zero-budget\"",
            "&lt;/script&gt;",
        ],
    );
    assert!(!xml.contains(['\u{1}']));
    assert!(!xml.contains("<img"));
}

/// The page's DOM in headless Chromium, after `script` has run in it.
pub fn browse(page: &str, script: &str) -> String {
    let folder = Folder::new();
    let file = folder.write(
        "report.html",
        format!(
            "{page}<script>{script}; \
             document.querySelectorAll('script').forEach((node) => node.remove())</script>"
        ),
    );
    let mut chromium = command_with("chromium", &["chromium"]);
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    chromium.args([
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
        &format!("--user-data-dir={}", folder.path("profile")),
    ]);
    if rustix::process::geteuid().is_root() {
        chromium.arg("--no-sandbox");
    }
    run(chromium.arg(format!("file://{file}")), "").ok()
}

#[test]
fn the_html_page_charts_filters_and_keeps_text_as_text() {
    let page = inputs().plimsoll("check --output html in", "").stdout;
    let whole = browse(&page, "");
    assert_has(
        &whole,
        &[
            "<title>Plimsoll report</title>",
            "Findings: 3 of 3",
            "&lt;/script&gt;&lt;img",
            "remove privileged: true",
            "broken.yaml",
        ],
    );
    assert!(!whole.contains("<img"));
    assert!(!page.contains("http://"));
    assert!(!page.contains("https://"));

    let by_bar = browse(
        &page,
        "document.querySelector('#by-namespace .bar').click()",
    );
    assert!(by_bar.contains("Findings: 2 of 3"));
    assert!(!by_bar.contains("remove privileged"));
    let search = "const box = document.querySelector('[name=search]'); \
                  box.value = 'EVICTED'; \
                  box.dispatchEvent(new Event('input', {bubbles: true}))";
    assert_has(
        &browse(&page, search),
        &["Findings: 1 of 3", "set maxUnavailable: 1"],
    );
}

#[test]
fn bash_completes_a_command() {
    let script = "source <(plimsoll completions bash); \
                  COMP_WORDS=(plimsoll sug) COMP_CWORD=1; \
                  _plimsoll plimsoll sug plimsoll; echo $COMPREPLY";
    assert_eq!(
        run(command("bash").args(["-c", script]), "").ok(),
        "suggest\n"
    );
}
