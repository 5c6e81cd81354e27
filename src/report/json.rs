//! `--output json`. Its keys are a public interface: add new keys, but never change existing keys.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::placed::Placed;
use super::results::{CheckedObject, Comparison, Forecast, Report, Scanned, Summary};
use crate::engine::Excused;
use crate::manifest::{InputError, Location};
use crate::model::findings::Effect;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    #[serde(serialize_with = "results")]
    results: &'a Report,
    summary: Summary,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    would_fix: &'a [Forecast],
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: &'a Option<Comparison>,
    #[serde(flatten)]
    scanned: &'a Option<Scanned>,
}

/// Writes the whole report as one indented JSON object.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let output = Output {
        results: report,
        baseline: &report.baseline,
        summary: report.summary(),
        errors: report.errors.iter().map(error).collect(),
        notices: report.notices.iter().map(error).collect(),
        would_fix: &report.would_fix,
        skipped: (report.skipped > 0).then_some(report.skipped),
        scanned: &report.scanned,
    };
    serde_json::to_writer_pretty(&mut *out, &output)?;
    writeln!(out)
}

/// Serializes one object at a time, so that a large report is never in memory twice.
fn results<S: Serializer>(report: &Report, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(report.objects.iter().map(|it| result(report, it)))
}

fn result(report: &Report, object: &CheckedObject) -> Value {
    let findings = object
        .findings
        .iter()
        .map(|placed| finding(report, object, placed));
    let mut result = json!({
        "file": object.location.as_ref().map(|location| &location.source.name),
        "line": line(&object.location),
        "apiVersion": object.api_version,
        "kind": object.kind,
        "namespace": object.namespace,
        "name": object.name,
        "allowed": !object.has(Effect::Deny),
        "patch": object.patch,
        "findings": findings.collect::<Value>(),
    });
    if let Some(reason) = &object.unchecked {
        result["judged"] = false.into();
        result["reason"] = reason.as_str().into();
    }
    if let Some(build) = &object.build {
        result["build"] = build.as_str().into();
    }
    if let Some(team) = &object.team {
        result["team"] = team.as_str().into();
    }
    if !object.excused.is_empty() {
        result["excused"] = object.excused.iter().map(excused).collect();
    }
    result
}

fn finding(report: &Report, object: &CheckedObject, placed: &Placed) -> Value {
    let mut described = json!({
        "rule": placed.rule.id(),
        "action": placed.effect.name(),
        "line": line(&placed.location),
        "message": placed.message,
        "fix": *placed.fix,
        "field": *placed.field,
        "fingerprint": placed.fingerprint.to_string(),
    });
    let if_known = [
        ("policy", placed.policy.as_deref()),
        ("contact", placed.contact.as_deref()),
        ("baseline", report.novelty(placed)),
    ];
    for (key, text) in if_known.into_iter().filter(|(_, it)| it.is_some()) {
        described[key] = text.into();
    }
    if let Some(digest) = placed.input_digest {
        described["inputDigest"] = digest.to_string().into();
    }
    let broken = placed.controls();
    if !broken.is_empty() {
        described["controls"] = broken.into();
    }
    if !placed.also_in.is_empty() {
        described["alsoIn"] = placed.also_in.clone().into();
    }
    if let Some(file) = object.other_file(placed) {
        described["file"] = file.into();
    }
    described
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
