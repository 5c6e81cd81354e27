//! `--output html`: one page that needs no network. Users' text travels as JSON and is only ever
//! set as text.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::results::Report;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The page, with the report as data for its script to show.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let data = json!({
        "summary": report.summary(),
        "findings": findings(report),
        "gaps": gap_rows(report),
        "blockers": blocker_rows(report),
        "roles": role_rows(report),
        "exceptions": exception_rows(report),
    });
    // With `<` escaped, no text can close the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    write!(
        out,
        "{PAGE}<style>\n{STYLE}</style>\n\
         <script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n{SCRIPT}</script>\n"
    )
}

fn findings(report: &Report) -> Vec<Value> {
    let mut findings = Vec::new();
    for object in &report.objects {
        for placed in &object.findings {
            let violation = &placed.finding.violation;
            let mut title = format!("{} {}", object.kind, object.name);
            title.extend(object.build.iter().map(|it| format!(" (built from {it})")));
            findings.push(json!({
                "action": placed.finding.effect.name(),
                "rule": violation.rule.id(),
                "namespace": object.namespace,
                "team": object.team.as_deref().unwrap_or_default(),
                "object": title,
                "field": violation.path.to_string(),
                "message": violation.message,
                "fix": violation.fix,
            }));
        }
    }
    findings
}

/// What could not be read or was passed over, and so was not judged.
fn gap_rows(report: &Report) -> Vec<Value> {
    let remarks = report.errors.iter().chain(&report.notices);
    let lines = remarks.map(ToString::to_string);
    let lines = lines.chain(report.unjudged_lines());
    lines.map(|line| json!([line])).collect()
}

fn blocker_rows(report: &Report) -> Vec<Value> {
    let Some(scanned) = &report.scanned else {
        return Vec::new();
    };
    scanned
        .drain_blockers
        .iter()
        .map(|blocker| {
            json!([
                blocker.namespace,
                blocker.kind,
                blocker.name,
                blocker.reason
            ])
        })
        .collect()
}

fn role_rows(report: &Report) -> Vec<Value> {
    let roles = report.scanned.iter().flat_map(|it| &it.bootstrap_roles);
    roles
        .map(|it| json!([it.kind, it.name, it.rule, it.field, it.message]))
        .collect()
}

fn exception_rows(report: &Report) -> Vec<Value> {
    let Some(scanned) = &report.scanned else {
        return Vec::new();
    };
    let mut rows = Vec::new();
    for note in &scanned.exceptions {
        let expires = note.expires.as_deref().unwrap_or_default();
        rows.push(json!([note.name, note.state, expires, note.reason]));
    }
    rows
}
