//! The request that a test object stands for, as its annotations describe it.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::manifest::{self, Document, InputError, InputRole, Inputs, Source};
use crate::model::facts::Facts;
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::schema::{self, Schema};
use crate::model::views::{Object, Origin, Request, Target, User};
use crate::model::words::{nearest, unknown};
use crate::rules::custom::presentation;

/// The annotation that lists the rules which must deny the object.
pub const EXPECT: &str = "plimsoll.dev/expect";
/// The annotation that lists the rules which must warn.
pub const EXPECT_WARNING: &str = "plimsoll.dev/expect-warning";
/// The annotation that lists the rules whose findings an Exception must excuse.
pub const EXPECT_EXCUSED: &str = "plimsoll.dev/expect-excused";
/// The annotation with the fields that the object must have once it is patched.
pub const EXPECT_PATCHED: &str = "plimsoll.dev/expect-patched";
/// Lists rules as `id=pass` or `id=fail`. Then no other rule is compared.
pub const EXPECT_RESULTS: &str = "plimsoll.dev/expect-results";
/// Lists how many findings a rule must have, and with which message. Then no other rule is
/// compared.
pub const EXPECT_FINDINGS: &str = "plimsoll.dev/expect-findings";
/// Lists the objects that stand for the rest of the cluster, in place of the other test objects.
const CONTEXT: &str = "plimsoll.dev/context";
const OPERATION: &str = "plimsoll.dev/operation";
/// A JSON merge patch that turns the object into the stored object of an update.
const OLD_OBJECT: &str = "plimsoll.dev/old-object";
const AS: &str = "plimsoll.dev/as";
const AS_GROUP: &str = "plimsoll.dev/as-group";
#[rustfmt::skip]
const ANNOTATIONS: [&str; 11] = [
    EXPECT, EXPECT_WARNING, EXPECT_EXCUSED, EXPECT_PATCHED, EXPECT_RESULTS, EXPECT_FINDINGS,
    CONTEXT, OPERATION, OLD_OBJECT, AS, AS_GROUP,
];

/// How a test object is sent.
#[derive(Default)]
pub struct Scenario {
    is_deletion: bool,
    /// The JSON of the object without the annotations of its test, and for an update, the JSON of
    /// the stored object.
    objects: Vec<String>,
    /// The name and groups of the requester, if the object names one.
    requester: Option<(String, Vec<String>)>,
}

impl Scenario {
    /// Reads the annotations of a test object. `kind` and `namespace` are those of its request.
    pub fn of(
        document: &Document,
        kind: &Kind,
        namespace: &str,
        facts: &Facts,
    ) -> Result<Self, InputError> {
        let object = document.to_value();
        Self::read(&object, kind, namespace, facts).map_err(|error| document.error(error))
    }

    fn read(
        object: &Value,
        kind: &Kind,
        namespace: &str,
        facts: &Facts,
    ) -> Result<Self, FieldError> {
        let annotations = &object["metadata"]["annotations"];
        let keys = annotations
            .as_object()
            .into_iter()
            .flat_map(|all| all.keys());
        keys.into_iter().try_for_each(|key| refuse_typo(key))?;
        let text = |key: &str| annotations[key].as_str();
        let fields = |key| {
            let fields = text(key).map(|it| fields_in(key, it)).transpose()?;
            let schema = schema::of_kind(
                object["apiVersion"].as_str().unwrap_or_default(),
                kind.name(),
            );
            match fields
                .as_ref()
                .zip(schema)
                .and_then(|(it, schema)| unknown_field(it, schema))
            {
                Some(cause) => Err(at(key, cause)),
                None => Ok(fields),
            }
        };
        fields(EXPECT_PATCHED)?;
        let old = fields(OLD_OBJECT)?;
        let operation = text(OPERATION).unwrap_or(if old.is_some() { "UPDATE" } else { "CREATE" });
        let new = without_annotations(object.clone());
        let objects = match (operation, old) {
            ("CREATE" | "DELETE", None) => vec![new.to_string()],
            ("UPDATE", Some(changes)) => {
                let (mut old, now) = (new.clone(), Timestamp::now());
                json_patch::merge(&mut old, &changes);
                let identity = [
                    "/apiVersion",
                    "/kind",
                    "/metadata/name",
                    "/metadata/namespace",
                ];
                if identity.iter().any(|it| old.pointer(it) != new.pointer(it)) {
                    return Err(at(
                        OLD_OBJECT,
                        "an update cannot change a kind, name or namespace",
                    ));
                }
                let present =
                    |it| presentation::of_file(it, kind, namespace, facts, now).to_string();
                [new, old].map(present).into()
            }
            ("CREATE" | "DELETE", Some(_)) => return Err(at(OLD_OBJECT, "is only for an update")),
            ("UPDATE", None) => return Err(at(OPERATION, format!("an update needs {OLD_OBJECT}"))),
            _ => {
                let cause = unknown("operation", operation, ["CREATE", "UPDATE", "DELETE"]);
                return Err(at(OPERATION, cause));
            }
        };
        let (name, groups) = (text(AS), text(AS_GROUP));
        let requester = name.or(groups).map(|_| {
            let (name, groups) = (name.unwrap_or_default(), items(groups.unwrap_or_default()));
            (name.to_owned(), User::impersonated_groups(name, groups))
        });
        Ok(Self {
            is_deletion: operation == "DELETE",
            objects,
            requester,
        })
    }

    /// Calls `ask` with this scenario's form of a request that creates the object.
    pub fn with_request<T>(&self, creation: &Request, ask: impl FnOnce(&Request) -> T) -> T {
        let requester = self.requester.as_ref();
        let user = requester.map(|(name, it)| User::new(name, it.iter().map(String::as_str)));
        let [new, old] =
            [0, 1].map(|it| Some(Object::new(creation.kind().clone(), self.objects.get(it)?)));
        ask(&Request {
            target: if self.is_deletion {
                Target::Deletion
            } else {
                Target::Object
            },
            namespace: creation.namespace,
            user: user.as_ref().unwrap_or(creation.user),
            object: new.as_ref().unwrap_or(creation.object),
            old: old.as_ref(),
            origin: Origin::File,
            call: None,
        })
    }
}

/// The items of an annotation that separates them by commas.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|it| !it.is_empty())
}

/// Parses an annotation that holds some fields of an object, in YAML or JSON.
pub fn fields_in(key: &'static str, text: &str) -> Result<Value, FieldError> {
    let fields = value_in(key, text)?.filter(Value::is_object);
    fields.ok_or_else(|| at(key, "must hold a map, such as {spec: {replicas: 2}}"))
}

/// Parses an annotation that holds a list, in YAML or JSON.
pub fn list_in(key: &'static str, text: &str) -> Result<Vec<Value>, FieldError> {
    match value_in(key, text)? {
        Some(Value::Array(items)) => Ok(items),
        _ => Err(at(key, "must hold a list")),
    }
}

/// The objects that a test object names as its context. `None` if it has no such annotation.
pub fn context_of(document: &Document) -> Result<Option<Vec<Document>>, InputError> {
    let object = document.to_value();
    let Some(text) = object["metadata"]["annotations"][CONTEXT].as_str() else {
        return Ok(None);
    };
    let mistake = |cause| document.error(at(CONTEXT, cause));
    let items = list_in(CONTEXT, text).map_err(|error| document.error(error))?;
    let stream = String::from_iter(items.iter().map(|it| format!("---\n{it}\n")));
    let source = Source::new(CONTEXT.to_owned(), None, false, stream.as_bytes());
    let mut inputs = Inputs::default();
    manifest::parse(
        &Arc::new(source.map_err(|it| mistake(it.cause))?),
        InputRole::Foreign,
        &mut inputs,
    );
    match inputs.errors.pop() {
        Some(error) => Err(mistake(error.cause)),
        None if inputs.documents.len() < items.len() => Err(mistake(
            "each item must be an object with an apiVersion and a kind".to_owned(),
        )),
        None => Ok(Some(inputs.documents)),
    }
}

/// `None` unless the text is one YAML document.
fn value_in(key: &'static str, text: &str) -> Result<Option<Value>, FieldError> {
    let source = Source::new(key.to_owned(), None, false, text.as_bytes());
    let trees = source.and_then(|it| manifest::parse_unambiguous_trees(&Arc::new(it)));
    Ok(match &trees.map_err(|error| at(key, error.cause))?[..] {
        [tree] => Some(tree.to_value()),
        _ => None,
    })
}

/// Rules must see the object that the test stands for.
fn without_annotations(mut object: Value) -> Value {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
    {
        annotations.retain(|key, _| !ANNOTATIONS.contains(&key.as_str()));
        if annotations.is_empty() {
            metadata.shift_remove("annotations");
        }
    }
    object
}

/// Describes the first of some fields that their schema lacks.
fn unknown_field(fields: &Value, schema: &Schema) -> Option<String> {
    match (fields, schema::resolved(schema)) {
        (Value::Array(items), Schema::List(own, _)) => {
            items.iter().find_map(|it| unknown_field(it, own))
        }
        (Value::Object(map), Schema::Object(own)) => {
            map.iter()
                .find_map(|(name, field)| match own.fields.get(name) {
                    Some(schema) => unknown_field(field, schema),
                    None => Some(unknown(
                        "field",
                        name,
                        own.fields.keys().map(String::as_str),
                    )),
                })
        }
        _ => None,
    }
}

/// A misspelt annotation would make a test expect or try less than its author meant.
fn refuse_typo(key: &str) -> Result<(), FieldError> {
    let is_near = nearest(key, ANNOTATIONS).is_some_and(|(_, edits)| edits <= 2);
    if ANNOTATIONS.contains(&key) || !is_near && !key.starts_with(EXPECT) {
        return Ok(());
    }
    Err(at(key, unknown("annotation", key, ANNOTATIONS)))
}

fn at(key: &str, cause: impl Into<String>) -> FieldError {
    FieldError::new(
        Path::from("metadata.annotations").key(key.to_owned()),
        cause,
    )
}
