//! `--output sarif`: SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::results::{Judged, Placed, Report};
use crate::manifest::{InputError, Location};
use crate::model::findings::{Effect, RuleRef};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run(report)],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn run(report: &Report) -> Value {
    // Only the rules that have a result, in the order of their first.
    let mut rules: Vec<&RuleRef> = Vec::new();
    let mut results = Vec::new();
    for object in &report.objects {
        for placed in &object.findings {
            let rule = &placed.finding.violation.rule;
            let index = rules
                .iter()
                .position(|known| *known == rule)
                .unwrap_or(rules.len());
            if index == rules.len() {
                rules.push(rule);
            }
            results.push(result(object, placed, index));
        }
    }
    let driver = json!({
        "name": "plimsoll",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_iter().map(describe).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": notifications(report),
    });
    json!({"tool": {"driver": driver}, "invocations": [invocation], "results": results})
}

fn result(object: &Judged, placed: &Placed, rule_index: usize) -> Value {
    let violation = &placed.finding.violation;
    let level = match placed.finding.effect {
        Effect::Deny => "error",
        Effect::Warn => "warning",
        Effect::Patch | Effect::Audit => "note",
    };
    let title = object.full_title();
    let mut location = placed.location.as_ref().map_or(json!({}), physical);
    location["logicalLocations"] = json!([{
        "name": object.name,
        "fullyQualifiedName": format!("{title}: {}", violation.path),
    }]);
    json!({
        "ruleId": violation.rule.id(),
        "ruleIndex": rule_index,
        "level": level,
        "locations": [location],
        "message": message(&format!("{title}: {}. Fix: {}", violation.message, violation.fix)),
    })
}

fn describe(rule: &RuleRef) -> Value {
    if let RuleRef::Loaded(_) = rule {
        // Its author's words are no Markdown.
        let summary = Some(rule.summary()).filter(|it| !it.is_empty());
        return json!({"id": rule.id(), "shortDescription": message(summary.unwrap_or(rule.id()))});
    }
    let why = rule.why();
    let good = rule.example().manifest(rule.example().good);
    json!({
        "id": rule.id(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": why},
        "help": {"text": why, "markdown": format!("{why}\n\n```yaml\n{good}```")},
    })
}

fn notifications(report: &Report) -> Value {
    let errors = report.errors.iter().map(|it| notification("error", it));
    let notices = report.notices.iter().map(|it| notification("warning", it));
    let note = |line| json!({"level": "note", "message": message(&format!("Not judged: {line}"))});
    let unjudged = report.unjudged_lines().map(note);
    errors.chain(notices).chain(unjudged).collect()
}

fn notification(level: &str, error: &InputError) -> Value {
    json!({
        "level": level,
        "message": message(&error.to_string()),
        "locations": error.location.iter().map(physical).collect::<Value>(),
    })
}

/// SARIF reads `[text](target)` in a message as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn physical(location: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&location.source.name)},
        "region": {"startLine": location.line()},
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
