//! `--output html`: one page that needs no network. Users' text travels as JSON and is only ever
//! set as text.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::evidence::{Evidence, ExceptionInForce};
use super::results::{Blocker, Comparison, Report};
use crate::manifest::Location;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The page, with the report as data for its script to show.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let data = json!({
        "summary": report.summary(),
        "findings": findings(report),
        "dnsPatches": report.dns_patch_summary(),
        "notApplied": report.evidence().map_or(&[][..], |it| &it.not_applied),
        "baseline": report.baseline.as_ref().map(Comparison::counts),
        "facts": report.evidence().map_or(Vec::new(), Evidence::facts),
        "controls": report.scanned.as_ref().map_or(&[][..], |it| &it.controls),
        "gaps": Vec::from_iter(report.gaps().map(|line| [line])),
        "gone": gone_rows(report),
        "blockers": blocker_rows(report),
        "roles": role_rows(report),
        "exceptions": exception_rows(report),
        "granted": granted_rows(report),
        "excused": excused_rows(report),
    });
    // With `<` escaped, no text in the data can close the script element.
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
        for placed in object.findings.iter().filter(|it| report.lists(it)) {
            let title = format!("{} {}", object.kind, object.name) + &object.builds_with(placed);
            findings.push(json!({
                "action": placed.effect.name(),
                "rule": placed.rule.id(),
                "namespace": object.namespace,
                "team": object.team.as_deref().unwrap_or_default(),
                "object": title,
                "field": *placed.field,
                "message": placed.message,
                "fix": *placed.fix,
                "controls": placed.controls(),
                "baseline": report.novelty(placed).unwrap_or_default(),
                "place": placed.location.as_ref().map_or(String::new(), place),
            }));
        }
    }
    findings
}

fn place(location: &Location) -> String {
    format!("{}:{}", location.source.name, location.line())
}

fn gone_rows(report: &Report) -> Vec<Value> {
    let gone = report.baseline.iter().flat_map(|it| &it.gone);
    gone.map(|it| json!([it.rule, it.title(), it.message]))
        .collect()
}

fn blocker_rows(report: &Report) -> Vec<Value> {
    let row = |it: &Blocker| {
        let team = it.team.as_deref().unwrap_or_default();
        json!([it.title(), team, it.places(), it.reason])
    };
    report.drain_blockers().iter().map(row).collect()
}

fn granted_rows(report: &Report) -> Vec<Value> {
    let row = |it: &ExceptionInForce| {
        let expires = it.expires.as_deref().unwrap_or("never");
        json!([it.name, it.scope(), expires, it.reason_with_caveats()])
    };
    let in_force = report.evidence().into_iter().flat_map(|it| &it.exceptions);
    in_force.map(row).collect()
}

fn excused_rows(report: &Report) -> Vec<Value> {
    let mut rows = Vec::new();
    for object in &report.objects {
        for excused in &object.excused {
            let (rule, field) = (excused.rule.id(), excused.path.to_string());
            rows.push(json!([
                rule,
                object.full_title(),
                field,
                excused.exception.name
            ]));
        }
    }
    rows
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
