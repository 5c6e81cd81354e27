//! `--output html`: one page that needs no network. Users' text travels as JSON and is only ever set as text.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Report;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let findings = report.objects.iter().flat_map(|object| {
        object.findings.iter().map(move |placed| {
            let violation = &placed.finding.violation;
            json!({
                "action": placed.finding.effect.name(), "rule": violation.rule.id, "namespace": object.namespace,
                "team": object.team.as_deref().unwrap_or_default(), "object": format!("{} {}", object.kind, object.name),
                "field": violation.path.to_string(), "message": violation.message, "fix": violation.fix,
            })
        })
    });
    let scanned = report.scanned.as_ref();
    let data = json!({
        "summary": report.summary(),
        "findings": findings.collect::<Value>(),
        "gaps": report.errors.iter().map(|error| [error.to_string()]).collect::<Vec<_>>(),
        "blockers": scanned.iter().flat_map(|scanned| &scanned.drain_blockers).map(|blocker| [&blocker.namespace, &blocker.kind, &blocker.name, &blocker.reason]).collect::<Vec<_>>(),
        "exceptions": scanned.iter().flat_map(|scanned| &scanned.exceptions).map(|note| json!([note.name, note.state, note.expires.as_deref().unwrap_or_default(), note.reason])).collect::<Value>(),
    });
    // With `<` escaped, no text can close the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let (page, style, script) = (
        include_str!("page.html"),
        include_str!("page.css"),
        include_str!("page.js"),
    );
    write!(
        out,
        "{page}<style>\n{style}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{script}</script>\n"
    )
}
