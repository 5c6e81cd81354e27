//! The schemas of what a Rule's expressions read: its objects, its lookups and the request.

use std::sync::Arc;

use serde_json::{Value, json};

use super::constraints::{CONNECTIONS, Constraints, Operation, ResourceRule};
use crate::model::apis;
use crate::model::schema::{self, Definition, Schema, as_root};

/// Finds what the CRD of an API group and a plural defines.
pub type Definitions<'a> = &'a dyn Fn(&str, &str) -> Option<Arc<Definition>>;

/// The schemas that a Rule's `matchConstraints` imply.
pub struct Matched {
    /// An object has one of these.
    pub objects: Vec<Schema>,
    pub request: Schema,
    pub operations: Vec<Operation>,
}

impl Matched {
    /// Collects the schemas of the resources that the constraints name.
    pub fn by(constraints: &Constraints, definitions: Definitions) -> Self {
        let rules = &constraints.rules;
        let objects = rules.iter().flat_map(|it| matched_by(it, definitions));
        let objects = Vec::from_iter(objects);
        let mut operations = vec![Operation::Create, Operation::Update, Operation::Connect];
        operations.retain(|&it| rules.iter().any(|rule| rule.has_operation(it)));
        let deletes = rules.iter().any(ResourceRule::names_deletion);
        operations.extend(deletes.then_some(Operation::Delete));

        let kind_of = |object: &Schema| match object {
            Schema::Object(object) => match object.fields.get("kind")? {
                Schema::String(kinds) => kinds.first().cloned(),
                _ => None,
            },
            _ => None,
        };
        let kinds: Option<Vec<_>> = objects.iter().map(kind_of).collect();
        Self {
            request: request(&operations, &kinds.unwrap_or_default()),
            objects,
            operations,
        }
    }
}

fn matched_by(rule: &ResourceRule, definitions: Definitions) -> Vec<Schema> {
    let mut schemas = Vec::new();
    for (plural, subresource) in rule.split_resources() {
        let names = |own: &str| subresource == own || subresource == "*";
        if names("scale") {
            schemas.extend(of_kind("autoscaling/v1", "Scale"));
        }
        if rule.has_operation(Operation::Connect) && CONNECTIONS.into_iter().any(names) {
            schemas.push(connection_options());
        }
        if subresource == "scale" || CONNECTIONS.contains(&subresource) {
            continue;
        }
        let of_group = |group: &String| of_resource(group, plural, &rule.api_versions, definitions);
        schemas.extend(rule.api_groups.iter().flat_map(of_group));
    }
    if schemas.is_empty() {
        schemas.push(any_object());
    }
    schemas
}

/// The schemas of a resource in some versions. Any of the names may be `*`. Empty if the group is
/// one of Kubernetes' own, and lacks the resource.
pub fn of_resource(
    group: &str,
    plural: &str,
    versions: &[String],
    definitions: Definitions,
) -> Vec<Schema> {
    let is_listed = |version: &str| versions.iter().any(|it| it == "*" || it == version);
    let own = apis::served().filter(|(api_version, kind)| {
        [apis::group_of(api_version), "*"].contains(&group) && apis::plural_of(kind) == plural
    });
    let own = Vec::from_iter(own);
    let known = if !own.is_empty() {
        let listed = (own.iter()).filter(|it| it.0.rsplit('/').next().is_some_and(is_listed));
        Vec::from_iter(listed.filter_map(|(api_version, kind)| of_kind(api_version, kind)))
    } else if plural != "*" && apis::is_built_in_group(group) {
        return Vec::new();
    } else if let Some(definition) = definitions(group, plural) {
        let listed = definition.versions.iter().filter(|it| is_listed(it.0));
        Vec::from_iter(listed.map(|(_, schema)| schema.clone()))
    } else {
        Vec::new()
    };
    if known.is_empty() {
        vec![any_object()]
    } else {
        known
    }
}

fn of_kind(api_version: &str, kind: &str) -> Option<Schema> {
    Some(as_root(schema::of_kind(api_version, kind)?, kind))
}

fn any_object() -> Schema {
    as_root(&Schema::Any, "")
}

/// The fields of PodExecOptions, PodAttachOptions and PodPortForwardOptions together.
fn connection_options() -> Schema {
    let (text, flag) = (json!({"type": "string"}), json!({"type": "boolean"}));
    Schema::read(&object(json!({
        "apiVersion": text, "kind": text, "container": text,
        "stdin": flag, "stdout": flag, "stderr": flag, "tty": flag,
        "command": {"type": "array", "items": text},
        "ports": {"type": "array", "items": {"type": "integer"}},
    })))
}

/// The schema of `request`. `kinds` is empty if they are not all known.
fn request(operations: &[Operation], kinds: &[String]) -> Schema {
    let text = json!({"type": "string"});
    let texts = json!({"type": "array", "items": text});
    let one_of = |values: Value| json!({"type": "string", "enum": values});
    let kind = |name: &Value| object(json!({"group": text, "version": text, "kind": name}));
    let resource = object(json!({"group": text, "version": text, "resource": text}));
    Schema::read(&object(json!({
        "operation": one_of(operations.iter().map(|it| it.name()).collect()),
        "kind": kind(&one_of(json!(kinds))), "requestKind": kind(&text),
        "resource": resource, "requestResource": resource,
        "subResource": text, "requestSubResource": text, "name": text, "namespace": text,
        "dryRun": {"type": "boolean", "default": false},
        "options": {},
        "userInfo": object(json!({
            "username": text, "uid": text, "groups": texts,
            "extra": {"type": "object", "additionalProperties": texts},
        })),
    })))
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}
