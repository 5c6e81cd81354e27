//! `--output json`. Its keys are public: add to them, and never change one.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Judged, Placed, Report};
use crate::engine::Effect;
use crate::manifest::Location;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Output<'a> {
        #[serde(serialize_with = "results")]
        results: &'a [Judged],
        summary: super::Summary,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        errors: Vec<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        skipped: Option<usize>,
        #[serde(flatten)]
        scanned: &'a Option<super::Scanned>,
    }
    let errors = report.errors.iter().map(
        |error| json!({"file": error.file, "line": line(&error.location), "message": error.cause}),
    );
    let skipped = Some(report.skipped).filter(|&files| files > 0);
    let output = Output {
        results: &report.objects,
        summary: report.summary(),
        errors: errors.collect(),
        skipped,
        scanned: &report.scanned,
    };
    serde_json::to_writer_pretty(&mut *out, &output)?;
    writeln!(out)
}

/// One at a time, so that a large report is never held twice.
fn results<S: serde::Serializer>(objects: &[Judged], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(objects.iter().map(result))
}

fn line(location: &Option<Location>) -> Option<usize> {
    location.as_ref().map(Location::line)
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
        let excused = object.excused.iter();
        result["excused"] = excused.map(|excused| json!({"rule": excused.rule.id, "field": excused.path.to_string(), "exception": excused.exception.name})).collect();
    }
    result
}

fn finding(Placed { finding, location }: &Placed) -> Value {
    let violation = &finding.violation;
    json!({
        "rule": violation.rule.id,
        "action": finding.effect.name(),
        "line": line(location),
        "message": violation.message,
        "fix": violation.fix,
        "field": violation.path.to_string(),
    })
}
