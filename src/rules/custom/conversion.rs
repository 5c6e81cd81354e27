//! Converts an object to the API version that a Rule lists, where that is possible without the API
//! server.

use serde_json::{Value, json};

use super::presentation;
use crate::model::facts::Facts;
use crate::model::json::patch::remove;
use crate::model::json::{FieldError, Path, decode_value, patch};
use crate::model::kind::Kind;
use crate::policy::custom::{AdmissionAttributes, Constraints};

/// The utilization that the API server assumes for an HPA which names no metric.
const DEFAULT_CPU_UTILIZATION: u32 = 80;

/// Converts an object's JSON to another version. For every kind except HorizontalPodAutoscaler, all
/// versions are assumed to have the same fields, as they do for a CRD without a conversion webhook.
pub fn convert(json: &str, kind: &Kind, version: &str) -> Result<String, FieldError> {
    let mut object = decode_value(json)?;
    convert_value(&mut object, kind, version);
    Ok(object.to_string())
}

/// Like `convert`, for an object that is decoded already.
pub fn convert_value(object: &mut Value, kind: &Kind, version: &str) {
    let api_version = match kind.group() {
        "" => version.to_owned(),
        group => format!("{group}/{version}"),
    };
    patch::set(
        object,
        Path::from("apiVersion").segments(),
        &api_version.into(),
    );
    if *kind == Kind::HorizontalPodAutoscaler && object["spec"].is_object() {
        match version {
            "v1" => autoscaler_to_v1(&mut object["spec"]),
            _ => autoscaler_to_v2(&mut object["spec"]),
        }
    }
}

/// Converts an HPA's `spec` to `autoscaling/v1`. Unlike the API server, this does not copy the
/// other metrics and `behavior` into annotations.
fn autoscaler_to_v1(spec: &mut Value) {
    let metrics = remove(spec, "metrics").unwrap_or_default();
    remove(spec, "behavior");
    let by_cpu = (metrics.as_array().into_iter().flatten())
        .filter(|metric| metric["type"] == "Resource" && metric["resource"]["name"] == "cpu");
    let mut utilizations = by_cpu.map(|it| &it["resource"]["target"]["averageUtilization"]);
    if let Some(utilization) = utilizations.find(|it| !it.is_null()) {
        spec["targetCPUUtilizationPercentage"] = utilization.clone();
    }
}

fn autoscaler_to_v2(spec: &mut Value) {
    let utilization = match remove(spec, "targetCPUUtilizationPercentage").unwrap_or_default() {
        Value::Null if !spec["metrics"].is_null() => return,
        Value::Null => DEFAULT_CPU_UTILIZATION.into(),
        written => written,
    };
    let target = json!({"type": "Utilization", "averageUtilization": utilization});
    spec["metrics"] = json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]);
}

/// The API version in which expressions are shown an object.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Version<'a> {
    AsSent,
    Converted(&'a str),
}

/// The version to show to expressions with these `matchConstraints`. `None` if only the API server
/// can convert the object, and will send the wanted version in another request. That happens only
/// for a real admission request, for which `is_live` is set.
pub fn version_for<'a>(
    constraints: &'a Constraints,
    kind: &Kind,
    attributes: &AdmissionAttributes,
    is_live: bool,
    facts: &Facts,
) -> Option<Version<'a>> {
    let mut listed = constraints.other_versions(attributes);
    // The API server always sends a Scale in the same version, whatever the version of the scaled
    // resource is.
    listed.retain(|version| *kind != Kind::Scale && presentation::is_served(kind, version, facts));
    let Some(first) = listed.first() else {
        return Some(Version::AsSent);
    };
    let resource = facts.served_resource(kind);
    match resource.filter(|resource| resource.needs_conversion) {
        None => Some(Version::Converted(first)),
        Some(resource) if is_live && listed.iter().any(|it| resource.is_sent_as(it)) => None,
        Some(_) => Some(Version::AsSent),
    }
}
