//! Runs the examples in the README and `docs/`, follows their links, and checks that generated
//! files are current.
//!
//! A `yaml` block that opens with `# NAME.yaml` is saved under that name, and must be readable.
//! In a `console` block, each `$` command is run, and each line after it must appear in its output,
//! in order. `...` stands for any text.

use std::path::Path;
use std::process::Command;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::cluster::Cluster;
use crate::support::signing::{SAMPLES, trust_flag};
use crate::support::{BINARY, Folder, command, eventually, repository, run};

fn run_page(page: &str, shell: impl Fn() -> Command) {
    let text = read(page);
    let folder = Folder::new();
    let shell = || match text.contains("signers:") {
        true => with_signed_images(shell()),
        false => shell(),
    };
    for name in ["examples", "charts", "certs"] {
        std::os::unix::fs::symlink(repository(name), folder.path(name)).unwrap();
    }
    for block in text.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let first_line = body.lines().next().unwrap_or_default();
        if language == "yaml"
            && let Some(name) = first_line.strip_prefix("# ")
        {
            folder.write(name, body);
        }
        if language == "yaml" && body.contains("\nkind: ") {
            let ran = folder.plimsoll("check --no-render --select plimsoll -", body);
            assert_eq!(ran.status, 0, "{page}: {}{}", ran.stdout, ran.stderr);
        }
        if language != "console" {
            continue;
        }
        for step in format!("\n{body}").split("\n$ ").skip(1) {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let attempt = || {
                run(
                    shell()
                        .args(["-o", "pipefail", "-c", &format!("exec 2>&1; {line}")])
                        .current_dir(folder.path("")),
                    "",
                )
            };
            let matches = |output: &str| {
                let mut parts = expected
                    .lines()
                    .flat_map(|line| line.split("..."))
                    .map(str::trim);
                parts
                    .try_fold(output, |rest, part| Some(rest.split_once(part)?.1))
                    .is_some()
            };
            // What controllers make takes a moment to appear.
            if line.starts_with("kubectl") && line.contains(" get ") {
                eventually(line, || matches(&attempt().stdout));
            }
            let ran = attempt();
            let shows_a_failure = |line: &str| {
                let has_denials = line.contains(" denied") && !line.contains(" 0 denied");
                has_denials
                    || line.contains(r#""allowed": false"#)
                    || line.trim_start().to_lowercase().starts_with("error")
            };
            let may_fail = expected.lines().any(shows_a_failure);
            assert!(matches(&ran.stdout), "{page}: $ {line}\n{}", ran.stdout);
            assert!(
                ran.status == 0 || may_fail,
                "{page}: $ {line}\n{}",
                ran.stdout
            );
        }
    }
}

/// Makes the samples' registry stand in for every host, and their authority for Sigstore.
fn with_signed_images(mut shell: Command) -> Command {
    let function = format!("() {{ command plimsoll \"$@\" {}; }}", trust_flag());
    SAMPLES
        .registry
        .stand_in(shell.env("BASH_FUNC_plimsoll%%", function));
    shell
}

/// Every Markdown file in a folder of the repository and below it.
fn pages_in(folder: &str) -> Vec<String> {
    let mut pages = Vec::new();
    for entry in std::fs::read_dir(repository(folder)).unwrap() {
        let path = format!("{folder}/{}", entry.unwrap().file_name().display());
        if repository(&path).is_dir() {
            pages.extend(pages_in(&path));
        } else if path.ends_with(".md") {
            pages.push(path);
        }
    }
    pages.sort();
    pages
}

/// The pages with examples to run. Other tests run the examples in the rule reference.
fn manual() -> impl Iterator<Item = String> {
    let pages = pages_in("docs").into_iter();
    pages
        .filter(|page| page != "docs/reference/rules.md")
        .chain(["README.md", "certs/README.md"].map(String::from))
}

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repository("").join(page)).unwrap()
}

fn needs_a_cluster(page: &str) -> bool {
    let runs_kubectl = |line: &str| line.starts_with("$ ") && line.contains("kubectl ");
    read(page).lines().any(runs_kubectl)
}

#[test]
fn offline_examples_run() {
    for page in manual().filter(|page| !needs_a_cluster(page)) {
        run_page(&page, || command("bash"));
    }
}

/// `scripts/test` runs the tests with `cluster::` in their names in a process of their own.
mod cluster {
    use super::*;

    #[test]
    fn guides_run() {
        let pages = Vec::from_iter(manual().filter(|page| needs_a_cluster(page)));
        assert!(pages.contains(&"README.md".to_owned()), "{pages:?}");
        for page in pages {
            // Each page creates the namespaces that it uses.
            let cluster = Cluster::take("manual");
            cluster.install_definitions();
            let _server = cluster.serve(&[]);
            run_page(&page, || cluster.command("bash"));
        }
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(markdown: &str) -> Vec<String> {
    let (mut anchors, mut is_in_heading) = (Vec::<String>::new(), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => {
                anchors.push(String::new());
                is_in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) => is_in_heading = false,
            Event::Text(text) | Event::Code(text) if is_in_heading => {
                let text = text.to_lowercase().replace(' ', "-");
                let kept = text
                    .chars()
                    .filter(|it| it.is_alphanumeric() || "-_".contains(*it));
                anchors.last_mut().unwrap().extend(kept);
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let others = ["CHANGELOG.md", "SECURITY.md", "docs/reference/rules.md"];
    let (mut followed, mut broken) = (0, Vec::new());
    for page in manual().chain(others.map(String::from)) {
        for event in Parser::new_ext(&read(&page), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.contains(':') {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let mut target = repository("").join(&page);
            if !file.is_empty() {
                target.set_file_name(file);
            }
            let has_anchor = || anchors(&read(&target)).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{page}: {dest_url}"));
            }
            followed += 1;
        }
    }
    assert!(followed > 100, "only {followed} links were found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn generated_files_are_current() {
    run(
        command(repository("scripts/generate"))
            .arg("--check")
            .env("PLIMSOLL", BINARY),
        "",
    )
    .ok();
}
