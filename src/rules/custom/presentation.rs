//! Presents a request and its object as the API server would present them to admission.

use std::borrow::Cow;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::model::facts::Facts;
use crate::model::json::{FieldError, try_decode};
use crate::model::kind::Kind;
use crate::model::views::{AnyObject, Call, Origin, Request, ResourceName};
use crate::model::{apis, defaults};
use crate::policy::custom::{AdmissionAttributes, Constraints, Operation};

/// The plural resource names that a request may be for. An admission request states the name. For a
/// file, it is guessed from the kind.
pub fn plurals<'a>(request: &Request<'a>) -> Vec<Cow<'a, str>> {
    match request
        .call
        .and_then(|call| call.resource.plural.non_empty())
    {
        Some(plural) => vec![plural.into()],
        None => request.kind().possible_plurals(),
    }
}

/// The attributes of a request that `matchConstraints` are compared with, such as its group,
/// version, resource and operation.
pub fn attributes<'a>(request: &Request<'a>) -> AdmissionAttributes<'a> {
    let kind = request.kind();
    let call = request.call.filter(|call| call.resource.present);
    let version = match (call, request.origin) {
        (Some(call), _) => Cow::Borrowed(&*call.resource.version),
        (None, Origin::File) => written_version(request).map_or(kind.version().into(), Cow::Owned),
        (None, _) => kind.version().into(),
    };
    let name = request.call.and_then(|call| call.name.non_empty());
    AdmissionAttributes {
        group: call.map_or(kind.group(), |call| &call.resource.group),
        requested_version: call.and_then(requested_version),
        version,
        plurals: plurals(request),
        subresource: request.call.map_or("", |call| &call.subresource),
        operation: match request.old {
            _ if request.is_connection() => Operation::Connect,
            _ if request.is_deletion() => Operation::Delete,
            Some(_) => Operation::Update,
            None => Operation::Create,
        },
        name: name.unwrap_or(&request.object.metadata().name),
        is_namespaced: !request.namespace.is_empty(),
    }
}

/// The API version that the client used, if the object was sent to the webhook in another version.
fn requested_version(call: &Call) -> Option<String> {
    let requested: ResourceName = try_decode(call.request_resource).ok()?;
    let version = requested.version.non_empty()?;
    (version != &*call.resource.version).then(|| version.to_owned())
}

/// The attributes of a hypothetical write that no client has sent, such as the creation of a
/// workload's pod.
pub fn supposed<'a>(
    operation: Operation,
    kind: &'a Kind,
    name: &'a str,
) -> AdmissionAttributes<'a> {
    AdmissionAttributes {
        group: kind.group(),
        version: kind.version().into(),
        requested_version: None,
        plurals: kind.possible_plurals(),
        subresource: "",
        operation,
        name,
        is_namespaced: true,
    }
}

/// The version in a file's `apiVersion`. A version that Kubernetes has removed is replaced by the
/// current version.
fn written_version(request: &Request) -> Option<String> {
    let head: AnyObject = try_decode(request.object.json()).ok()?;
    let name = request.kind().name();
    let api_version = match apis::removed_in(&head.api_version, name) {
        Some(_) => apis::current_version(&head.api_version, name)?,
        None => &head.api_version,
    };
    api_version.rsplit('/').next().map(str::to_owned)
}

/// Whether `matchConstraints` match a write of this kind. Their namespace and object selectors are
/// not considered.
pub fn admits(
    constraints: &Constraints,
    kind: &Kind,
    attributes: &AdmissionAttributes,
    facts: &Facts,
) -> bool {
    constraints.matches(attributes, |version| is_served(kind, version, facts))
}

/// Whether a kind is served in a version. For a custom resource whose CRD is not known, every
/// version counts as served.
pub fn is_served(kind: &Kind, version: &str, facts: &Facts) -> bool {
    if let Some(resource) = facts.served_resource(kind) {
        return resource.serves(version);
    }
    if !apis::is_built_in_group(kind.group()) {
        return facts.crd_of(kind).is_none_or(|it| it.has_version(version));
    }
    let mut own = apis::served().filter(|(_, name)| *name == kind.name());
    own.any(|(api_version, _)| api_version.rsplit('/').next() == Some(version))
}

/// The request's object, as the API server shows it to admission.
pub fn object<'a>(
    request: &Request<'a>,
    facts: &Facts,
    now: Timestamp,
) -> Result<Cow<'a, str>, FieldError> {
    let (object, kind) = (request.object, request.kind());
    match request.origin {
        Origin::Admission => Ok(object.json().into()),
        Origin::Stored => {
            let mut whole = object.to_value()?;
            name_kind(&mut whole, kind);
            Ok(whole.to_string().into())
        }
        Origin::File => Ok(
            of_file(object.to_value()?, kind, request.namespace, facts, now)
                .to_string()
                .into(),
        ),
    }
}

/// Adds `apiVersion` and `kind` where they are missing, as they are in the items of a list
/// response.
pub fn name_kind(object: &mut Value, kind: &Kind) {
    if let Some(fields) = object.as_object_mut() {
        fields
            .entry("apiVersion")
            .or_insert(json!(kind.api_version()));
        fields.entry("kind").or_insert(json!(kind.name()));
    }
}

/// Gives an object from a file the defaults that the API server would add before admission,
/// including the defaults in its CRD's schema.
pub fn of_file(
    mut object: Value,
    kind: &Kind,
    namespace: &str,
    facts: &Facts,
    now: Timestamp,
) -> Value {
    let version = object["apiVersion"]
        .as_str()
        .and_then(|it| it.rsplit('/').next());
    let crd = facts.crd_of(kind).zip(version);
    if let Some(schema) = crd.and_then(|(crd, version)| crd.schema(version)) {
        defaults::apply_schema(&mut object, schema);
    }
    name_kind(&mut object, kind);
    defaults::present(&mut object, kind, namespace, now);
    if let Some(minor) = facts.kubernetes_minor {
        defaults::add_newer_defaults(&mut object, kind, minor);
    }
    object
}
