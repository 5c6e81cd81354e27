//! `--output sarif`: SARIF 2.1.0, for code scanning.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::fingerprint::Fingerprint;
use super::placed::Placed;
use super::results::{CheckedObject, Report};
use crate::manifest::{InputError, Location};
use crate::model::findings::{Effect, RuleRef};
use crate::rules::controls;

/// Writes the report as a SARIF log with one run.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run(report)],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

/// GitHub's code scanning rejects a run with more results than this.
const MOST_RESULTS: usize = 25_000;

fn run(report: &Report) -> Value {
    let mut findings = findings(report);
    let omitted = findings.len().saturating_sub(MOST_RESULTS);
    if omitted > 0 {
        findings.sort_by_key(|(_, placed, _)| (placed.effect, placed.is_known));
        findings.truncate(MOST_RESULTS);
    }
    // Only the rules that have a result are described, in the order of their first results.
    let mut rules: Vec<&RuleRef> = Vec::new();
    let mut results = Vec::new();
    for (object, placed, occurrence) in findings {
        let rule = &placed.rule;
        let index = rules.iter().position(|known| *known == rule);
        let mut result = result(report, object, placed, occurrence);
        result["ruleIndex"] = index.unwrap_or(rules.len()).into();
        rules.extend(index.is_none().then_some(rule));
        results.push(result);
    }
    let driver = json!({
        "name": "plimsoll",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_iter().map(describe).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": notifications(report, omitted),
    });
    let mut run = json!({"tool": {"driver": driver}, "invocations": [invocation]});
    run["results"] = results.into();
    if let Some(evidence) = report.evidence() {
        run["invocations"][0]["startTimeUtc"] = json!(evidence.time);
        run["properties"] = json!({"evidence": evidence});
    }
    run
}

/// Each finding with its object and its occurrence. Nearly every pod gets the DNS patches, so they
/// are left out unless they were asked for.
fn findings(report: &Report) -> Vec<(&CheckedObject, &Placed, usize)> {
    let mut occurrences: HashMap<Fingerprint, usize> = HashMap::new();
    let mut findings = Vec::new();
    for object in &report.objects {
        for placed in object.findings.iter().filter(|it| report.lists(it)) {
            let occurrence = occurrences.entry(placed.fingerprint).or_default();
            *occurrence += 1;
            findings.push((object, placed, *occurrence));
        }
    }
    findings
}

/// `occurrence` numbers the findings that share a fingerprint, starting at 1.
fn result(report: &Report, object: &CheckedObject, placed: &Placed, occurrence: usize) -> Value {
    let level = match placed.effect {
        Effect::Deny => "error",
        Effect::Warn => "warning",
        Effect::Patch | Effect::Audit => "note",
    };
    let title = object.title() + &object.builds_with(placed);
    let mut location = match &placed.location {
        Some(location) => physical(location),
        None => in_cluster(object),
    };
    location["logicalLocations"] = json!([{
        "name": object.name,
        "fullyQualifiedName": format!("{title}: {}", placed.field),
    }]);
    let fingerprint = format!("{}:{occurrence}", placed.fingerprint);
    let mut result = json!({
        "ruleId": placed.rule.id(),
        "level": level,
        "locations": [location],
        "message": message(&format!("{title}: {}. Fix: {}", placed.message, placed.fix)),
        "partialFingerprints": {"plimsoll/v1": fingerprint},
    });
    // GitHub reads only this key. For a file, GitHub's upload action computes the value itself and
    // warns if it finds a different value.
    if placed.location.is_none() {
        result["partialFingerprints"]["primaryLocationLineHash"] = fingerprint.into();
    }
    if report.baseline.is_some() {
        result["baselineState"] = json!(if placed.is_known { "unchanged" } else { "new" });
    }
    result
}

fn describe(rule: &RuleRef) -> Value {
    if let RuleRef::Loaded(_) = rule {
        // The author of a loaded rule wrote plain text, not Markdown.
        let summary = Some(rule.summary()).filter(|it| !it.is_empty());
        return json!({"id": rule.id(), "shortDescription": message(summary.unwrap_or(rule.id()))});
    }
    let why = rule.why();
    let good = rule.example().manifest(rule.example().good);
    json!({
        "id": rule.id(),
        "shortDescription": message(rule.summary()),
        "fullDescription": message(why),
        "properties": {"tags": controls::served_by(rule)},
        "help": {"text": why, "markdown": format!("{why}\n\n```yaml\n{good}```")},
    })
}

fn notifications(report: &Report, omitted: usize) -> Value {
    let errors = report.errors.iter().map(|it| notification("error", it));
    let notices = report.notices.iter().map(|it| notification("warning", it));
    let note = |line| json!({"level": "note", "message": message(&format!("Not checked: {line}"))});
    let unchecked = report.unchecked_lines().map(note);
    let cut = format!(
        "Only the {MOST_RESULTS} most severe results are listed, and {omitted} are left out"
    );
    let cut = (omitted > 0).then(|| json!({"level": "warning", "message": message(&cut)}));
    errors.chain(notices).chain(cut).chain(unchecked).collect()
}

fn notification(level: &str, error: &InputError) -> Value {
    json!({
        "level": level,
        "message": message(&error.to_string()),
        "locations": error.location.iter().map(physical).collect::<Value>(),
    })
}

/// SARIF reads `[text](target)` in a message as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    let unlinked = text.replace("](", "\\](");
    json!({"text": unlinked.replace('{', "{{").replace('}', "}}")})
}

fn physical(location: &Location) -> Value {
    at_line(&location.source.name, location.line())
}

/// Code scanning accepts no result without a file, so an object in a cluster gets a made-up path.
fn in_cluster(object: &CheckedObject) -> Value {
    let parts = ["cluster", &object.namespace, &object.kind, &object.name];
    let path = Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("/");
    at_line(&path, 1)
}

fn at_line(path: &str, line: usize) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(path)},
        "region": {"startLine": line},
    }})
}

fn uri(path: &str) -> String {
    let path = path.trim_start_matches("./");
    let mut uri = if path.starts_with('/') { "file://" } else { "" }.to_owned();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
