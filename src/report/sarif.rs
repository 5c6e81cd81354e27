//! `--output sarif`: SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Report;
use crate::engine::Effect;
use crate::manifest::Location;
use crate::model::rule::Rule;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (mut rules, mut results) = (Vec::<&Rule>::new(), Vec::new());
    for (object, placed) in report
        .objects
        .iter()
        .flat_map(|object| object.findings.iter().map(move |placed| (object, placed)))
    {
        let violation = &placed.finding.violation;
        let level = match placed.finding.effect {
            Effect::Deny => "error",
            Effect::Warn => "warning",
            Effect::Patch | Effect::Audit => "note",
        };
        let index = rules
            .iter()
            .position(|rule| *rule == violation.rule)
            .unwrap_or(rules.len());
        if index == rules.len() {
            rules.push(violation.rule);
        }
        let mut location = placed.location.as_ref().map_or(json!({}), physical);
        location["logicalLocations"] = json!([{"name": object.name, "fullyQualifiedName": format!("{}: {}", object.title(), violation.path)}]);
        results.push(json!({
            "ruleId": violation.rule.id, "ruleIndex": index, "level": level, "locations": [location],
            "message": message(&format!("{}: {}. Fix: {}", object.title(), violation.message, violation.fix)),
        }));
    }
    let describe = |rule: &&Rule| {
        let good = rule.example.manifest(rule.example.good);
        json!({"id": rule.id, "shortDescription": {"text": rule.summary}, "fullDescription": {"text": rule.why},
               "help": {"text": rule.why, "markdown": format!("{}\n\n```yaml\n{good}```", rule.why)}})
    };
    let notifications = report.errors.iter().map(|error| {
        json!({"level": "error", "message": message(&error.to_string()), "locations": error.location.iter().map(physical).collect::<Value>()})
    });
    let run = json!({
        "tool": {"driver": {"name": "plimsoll", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(describe).collect::<Value>()}},
        "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications.collect::<Value>()}],
        "results": results,
    });
    serde_json::to_writer_pretty(
        &mut *out,
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    )?;
    writeln!(out)
}

/// SARIF reads `[text](target)` in a message as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn physical(location: &Location) -> Value {
    let name = location.source.name.trim_start_matches("./");
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let uri = format!(
        "{}{}",
        if name.starts_with('/') { "file://" } else { "" },
        name.bytes().map(encode).collect::<String>()
    );
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": location.line()}}})
}
