//! `--output json`. Its keys are public: add to them, and never change one.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::results::{Judged, Placed, Report, Scanned, Summary};
use crate::engine::Excused;
use crate::manifest::{InputError, Location};
use crate::model::findings::Effect;

#[derive(Serialize)]
struct Output<'a> {
    #[serde(serialize_with = "results")]
    results: &'a [Judged],
    summary: Summary,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<usize>,
    #[serde(flatten)]
    scanned: &'a Option<Scanned>,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let output = Output {
        results: &report.objects,
        summary: report.summary(),
        errors: report.errors.iter().map(error).collect(),
        skipped: (report.skipped > 0).then_some(report.skipped),
        scanned: &report.scanned,
    };
    serde_json::to_writer_pretty(&mut *out, &output)?;
    writeln!(out)
}

/// One at a time, so that a large report is never held twice.
fn results<S: Serializer>(objects: &[Judged], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(objects.iter().map(result))
}

fn result(object: &Judged) -> Value {
    let mut result = json!({
        "file": object.location.as_ref().map(|location| &location.source.name),
        "line": line(&object.location),
        "apiVersion": object.api_version,
        "kind": object.kind,
        "namespace": object.namespace,
        "name": object.name,
        "allowed": !object.has(Effect::Deny),
        "patch": object.patch,
        "findings": object.findings.iter().map(finding).collect::<Value>(),
    });
    if let Some(team) = &object.team {
        result["team"] = team.as_str().into();
    }
    if !object.excused.is_empty() {
        result["excused"] = object.excused.iter().map(excused).collect();
    }
    result
}

fn finding(Placed { finding, location }: &Placed) -> Value {
    let violation = &finding.violation;
    json!({
        "rule": violation.rule.id(),
        "action": finding.effect.name(),
        "line": line(location),
        "message": violation.message,
        "fix": violation.fix,
        "field": violation.path.to_string(),
    })
}

fn excused(excused: &Excused) -> Value {
    json!({
        "rule": excused.rule.id(),
        "field": excused.path.to_string(),
        "exception": excused.exception.name,
    })
}

fn error(error: &InputError) -> Value {
    json!({"file": error.file, "line": line(&error.location), "message": error.cause})
}

fn line(location: &Option<Location>) -> Option<usize> {
    location.as_ref().map(Location::line)
}
