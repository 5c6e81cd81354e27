//! Writes the answer that the API server, and through it the user, reads.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;

use super::review::Review;
use crate::engine::{Effect, Finding, Outcome};
use crate::model::request::Object;
use crate::model::view::decode;
use crate::model::words::{clip, counted, listed};

/// Controllers copy a denial into events and conditions, which have limits of their own.
const MOST_DENIALS: usize = 100;
/// Past 4,096 characters the API server cuts every warning short.
const WARNING_CHARACTERS: usize = 3900;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Status {
    code: u16,
    reason: &'static str,
    message: String,
}

/// Never 422 `Invalid`: on that, `kubectl apply --force` deletes the live object.
fn forbidden(message: String) -> Option<Status> {
    Some(Status {
        code: 403,
        reason: "Forbidden",
        message,
    })
}

fn encode(api_version: &str, response: Response) -> Vec<u8> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope<'a> {
        api_version: &'a str,
        kind: &'a str,
        response: Response<'a>,
    }
    let mut json = Vec::with_capacity(1024);
    // Strings and maps with string keys always serialise.
    let _ = serde_json::to_writer(
        &mut json,
        &Envelope {
            api_version,
            kind: "AdmissionReview",
            response,
        },
    );
    json
}

pub fn refusal(api_version: &str, uid: &str, cause: String) -> Vec<u8> {
    encode(
        api_version,
        Response {
            uid,
            status: forbidden(cause),
            ..Response::default()
        },
    )
}

pub fn answer(review: &Review, object: Option<Object>, outcome: &Outcome) -> Vec<u8> {
    let mut response = Response {
        uid: &review.uid,
        allowed: !outcome.has(Effect::Deny),
        warnings: warnings(outcome),
        ..Response::default()
    };
    if !response.allowed {
        response.status = forbidden(denial(review, outcome));
    } else if let Some(object) = object.filter(|_| outcome.has(Effect::Patch)) {
        let patch = match object {
            Object::Pod(pod) => Some(outcome.patch(pod)),
            // Without knowing its parents, a patch could overwrite them.
            Object::Json(json) => decode::<Value>(json)
                .ok()
                .map(|whole| outcome.patch(&whole)),
        };
        response.patch = patch
            .and_then(|patch| serde_json::to_vec(&patch).ok())
            .map(|json| BASE64_STANDARD.encode(json));
        response.patch_type = response.patch.as_ref().map(|_| "JSONPatch");
    }
    if outcome.has(Effect::Audit) {
        let findings = outcome.with(Effect::Audit).map(|finding| {
            format!(
                "{} at {}",
                finding.violation.rule.id, finding.violation.path
            )
        });
        response
            .audit_annotations
            .insert("findings", listed(findings));
    }
    if !outcome.excused.is_empty() {
        let uses: BTreeSet<_> = outcome
            .excused
            .iter()
            .map(|excused| format!("{} for {}", excused.exception.name, excused.rule.id))
            .collect();
        response
            .audit_annotations
            .insert("exceptions", listed(uses));
    }
    response
        .audit_annotations
        .extend(outcome.chosen.clone().map(|policy| ("psp", policy)));
    encode(review.api_version, response)
}

fn line(Finding { violation, .. }: &Finding) -> String {
    let field = if violation.path.is_root() {
        String::new()
    } else {
        format!("{}: ", violation.path)
    };
    format!(
        "{field}{}. Fix: {} [{}]",
        violation.message.trim_end_matches('.'),
        violation.fix,
        violation.rule.id
    )
    .replace("?. Fix", "? Fix")
}

/// A short first line, then one for each problem. It must stand alone: Helm and events show nothing else.
fn denial(review: &Review, outcome: &Outcome) -> String {
    let count = outcome.with(Effect::Deny).count();
    let kind = review.kind.map_or("the object", |kind| kind.name());
    let name = if outcome.name.is_empty() {
        String::new()
    } else {
        format!(" {:?}", clip(&outcome.name, 253))
    };
    let mut message = format!("{kind}{name} has {}:", counted(count, "problem"));
    message.extend(
        outcome
            .with(Effect::Deny)
            .take(MOST_DENIALS)
            .map(|finding| format!("\n  - {}", line(finding))),
    );
    if count > MOST_DENIALS {
        message += &format!(
            "\n  and {} more; plimsoll check lists them all",
            count - MOST_DENIALS
        );
    }
    message
}

fn warnings(outcome: &Outcome) -> Vec<String> {
    let mut length = 0;
    let fits = |warning: &String| {
        length += warning.len();
        length <= WARNING_CHARACTERS
    };
    let mut warnings: Vec<_> = outcome
        .with(Effect::Warn)
        .map(line)
        .take_while(fits)
        .collect();
    let rest = outcome.with(Effect::Warn).count() - warnings.len();
    warnings.extend((rest > 0).then(|| format!("and {rest} more; plimsoll check lists them all")));
    warnings
}
