//! CustomResourceDefinitions, generated from the types that files are read into.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::exception::ExceptionSpec;
use super::psp::SecurityPolicySpec;
use super::spec::PolicySpec;
use crate::model::kind::{Kind, OWN_GROUP};

pub fn definitions() -> [Value; 3] {
    let policy_columns = [
        ("Priority", "integer", ".spec.priority"),
        ("Mode", "string", ".spec.mode"),
        ("Enforce", "string", ".spec.podSecurity.enforce"),
    ];
    let exception_columns = [
        ("Rules", "string", ".spec.rules"),
        ("Expires", "string", ".spec.expires"),
        ("Reason", "string", ".spec.reason"),
    ];
    let psp_columns = [
        ("Privileged", "boolean", ".spec.privileged"),
        ("RunAsUser", "string", ".spec.runAsUser.rule"),
        ("Volumes", "string", ".spec.volumes"),
    ];
    [
        definition::<PolicySpec>(Kind::Policy, &[], &policy_columns),
        definition::<ExceptionSpec>(Kind::Exception, &[], &exception_columns),
        definition::<SecurityPolicySpec>(Kind::PodSecurityPolicy, &["psp"], &psp_columns),
    ]
}

fn definition<Spec: JsonSchema>(
    kind: Kind,
    short_names: &[&str],
    columns: &[(&str, &str, &str)],
) -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let spec = structural(
        &settings
            .into_generator()
            .into_root_schema_for::<Spec>()
            .to_value(),
    );
    let common = [
        (
            "Ready",
            "string",
            ".status.conditions[?(@.type==\"Ready\")].status",
        ),
        ("Age", "date", ".metadata.creationTimestamp"),
    ];
    let columns = columns
        .iter()
        .chain(&common)
        .map(|(name, kind, path)| json!({"name": name, "type": kind, "jsonPath": path}));
    let mut names = json!({
        "kind": kind.name(), "plural": kind.plural(), "singular": kind.name().to_lowercase(), "categories": ["plimsoll"],
    });
    if !short_names.is_empty() {
        names["shortNames"] = json!(short_names);
    }
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        // Deleting a definition deletes every object of its kind, so no uninstall may do it.
        "metadata": {
            "name": format!("{}.{OWN_GROUP}", kind.plural()),
            "annotations": {"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Delete=false,Prune=false"},
        },
        "spec": {
            "group": OWN_GROUP,
            "scope": "Cluster",
            "names": names,
            "versions": [{
                "name": kind.version(),
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns.collect::<Vec<_>>(),
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": spec["description"],
                    "x-kubernetes-preserve-unknown-fields": true,
                    "properties": {"spec": spec, "status": status()},
                }},
            }],
        },
    })
}

/// Keeps types and descriptions, and leaves every other check to `/validate`. The API server would prune a mistyped
/// field or a null, which widens an Exception, and would refuse a bad value with 422, on which `kubectl apply --force`
/// deletes the live object.
fn structural(schema: &Value) -> Value {
    let mut result = json!({});
    let mut description = schema["description"]
        .as_str()
        .unwrap_or_default()
        .replace('\n', " ");
    let choices = schema["enum"]
        .as_array()
        .or(schema["items"]["enum"].as_array())
        .or(schema["additionalProperties"]["enum"].as_array());
    if let Some(choices) = choices.filter(|_| !description.is_empty()) {
        description += &format!(
            " Values: {}.",
            choices
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    if !description.is_empty() {
        result["description"] = description.into();
    }
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        Some(kind) => result["type"] = kind.into(),
        None => result["x-kubernetes-preserve-unknown-fields"] = true.into(),
    }
    if schema["items"].is_object() {
        result["items"] = structural(&schema["items"]);
    }
    if schema["additionalProperties"].is_object() {
        result["additionalProperties"] = structural(&schema["additionalProperties"]);
        result["additionalProperties"]["nullable"] = true.into();
    } else if result["type"] == "object" {
        result["x-kubernetes-preserve-unknown-fields"] = true.into();
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let mut property = structural(property);
        if schema["required"]
            .as_array()
            .is_some_and(|required| required.contains(&json!(name)))
        {
            property["description"] = format!(
                "{} Required.",
                property["description"].as_str().unwrap_or_default()
            )
            .into();
        }
        property["nullable"] = true.into();
        result["properties"][name] = property;
    }
    result
}

fn status() -> Value {
    let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
    json!({
        "type": "object",
        "description": "What Plimsoll made of this object.",
        "properties": {"conditions": {
            "type": "array",
            "description": "Ready is True while the object is in force.",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["type"],
            "items": {"type": "object", "required": ["type", "status"], "properties": {
                "type": field("string", "Ready."),
                "status": field("string", "True or False."),
                "reason": field("string", "Valid, Invalid, Expired, Skipped or Replaced."),
                "message": field("string", "The cause, for people."),
                "observedGeneration": field("integer", "The generation that this describes."),
                "lastTransitionTime": field("string", "When the status last changed."),
            }},
        }},
    })
}
