//! The inputs of CEL expressions: the object, the request and the namespace.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::container::Container;
use super::observed;
use crate::expression::{Data, Evaluation, FieldMask, Input, InputSet, Variable};
use crate::model::facts::Namespace;
use crate::model::json::{AnyValue, FieldError, Path, decode_value, peek};
use crate::model::kind::Kind;
use crate::model::labels::{Labels, Selector};
use crate::model::views::{Call, User};
use crate::policy::custom::{AdmissionAttributes, Constraints, CustomRule, Operation};
use crate::rego::{Messages, ProgramId};

/// One object, decoded once for every Rule that reads it.
pub struct CelObject<'a> {
    source: Source<'a>,
    pub data: Data<'a>,
    /// The object as a JSON value. It is decoded only after an expression has failed.
    value: OnceCell<Value>,
    /// The object's JSON, if it was given as a value and Rego has needed it.
    text: OnceCell<String>,
    /// The containers of the pod or pod template.
    pub(super) containers: Vec<Container<'a>>,
}

/// What a `CelObject` was made from.
enum Source<'a> {
    Text(&'a str),
    Value(&'a Value),
}

/// One request, as expressions see it. For a workload, this may be the request that would create
/// one of its pods.
pub struct Case<'a> {
    pub attributes: AdmissionAttributes<'a>,
    pub kind: &'a Kind,
    /// In a deletion, expressions read this as `oldObject`.
    pub object: &'a CelObject<'a>,
    pub old: Option<&'a CelObject<'a>>,
    /// The path of `object` within the object that the user wrote: the root, or a template.
    pub place: Path,
    pub user: &'a User<'a>,
    pub call: Option<&'a Call<'a>>,
    pub namespace: &'a str,
    /// The labels of the object's namespace. For a Namespace, these are its own labels.
    pub namespace_labels: &'a Labels,
    pub stored_namespace: Option<&'a Namespace>,
    /// The fields of the `request` variable that expressions may read.
    pub request_mask: &'a FieldMask,
    /// Whether the violations are compared with the violations that existed before the update.
    pub is_compared: bool,
    /// Whether the findings go into a report, which may become a baseline.
    pub is_for_report: bool,
    /// The values of `request` and `namespaceObject`, each built when it is first read.
    pub made: [OnceCell<Data<'static>>; 2],
    /// The Rules whose Rego is run together, when the first of them needs its result.
    pub rego_rules: &'a [&'a CustomRule],
    pub rego_results: OnceCell<BTreeMap<ProgramId, Messages>>,
}

impl<'a> CelObject<'a> {
    /// Decodes the fields of `json` that are in `field_mask`, and finds the object's containers.
    pub fn new(kind: &Kind, json: &'a str, field_mask: &FieldMask) -> Result<Self, FieldError> {
        Ok(Self::with_data(
            kind,
            Source::Text(json),
            Data::parse(json, field_mask)?,
        ))
    }

    /// Like `new`, for an object that is decoded already.
    pub fn of_value(kind: &Kind, object: &'a Value, field_mask: &FieldMask) -> Self {
        Self::with_data(
            kind,
            Source::Value(object),
            Data::copy_of(object, field_mask),
        )
    }

    fn with_data(kind: &Kind, source: Source<'a>, data: Data<'a>) -> Self {
        Self {
            source,
            value: OnceCell::new(),
            text: OnceCell::new(),
            containers: Container::all_in(kind, &data),
            data,
        }
    }

    /// The object, without the metadata that changes by itself.
    pub(super) fn value(&self) -> &Value {
        self.value.get_or_init(|| {
            let mut object = match self.source {
                Source::Text(json) => decode_value(json).unwrap_or_default(),
                Source::Value(object) => object.clone(),
            };
            observed::remove_bookkeeping(&mut object);
            object
        })
    }

    /// The JSON of the whole object.
    pub(super) fn json(&self) -> &str {
        match self.source {
            Source::Text(json) => json,
            Source::Value(object) => self.text.get_or_init(|| object.to_string()),
        }
    }

    fn is_selected(&self, selector: &Selector) -> bool {
        let labels = LazyCell::new(|| self.data.at(&"metadata.labels".into()));
        selector.0.iter().all(|requirement| {
            let value = labels.as_ref().and_then(|it| it.get(&requirement.key));
            requirement.admits(value.as_ref().and_then(Data::as_text))
        })
    }
}

impl<'a> Case<'a> {
    /// The request that finds the violations which the object had before an update. The operation
    /// is `CREATE`, so a violation that only an update can have is always new.
    pub fn keeping(&self, stored: &'a CelObject<'a>) -> Self {
        let mut case = self.showing(stored);
        case.old = self.old.and(Some(stored));
        case.attributes.operation = Operation::Create;
        case.made = Default::default();
        case
    }

    /// The same request with another object.
    pub fn showing(&self, object: &'a CelObject<'a>) -> Self {
        Self {
            attributes: self.attributes.clone(),
            object,
            place: self.place.clone(),
            made: self.made.clone(),
            rego_rules: &[],
            rego_results: OnceCell::new(),
            ..*self
        }
    }

    /// Whether the namespace selector and the object selector both match.
    pub fn is_selected(&self, constraints: &Constraints) -> bool {
        self.unmatched_selector(constraints).is_none()
    }

    /// The field of a selector that does not match. The object selector may match the new or the
    /// old object. The namespace selector does not apply to a cluster-scoped object, unless that is
    /// a Namespace.
    pub(super) fn unmatched_selector(&self, constraints: &Constraints) -> Option<&'static str> {
        if (!self.namespace.is_empty() || *self.kind == Kind::Namespace)
            && !constraints
                .namespace_selector
                .matches(self.namespace_labels)
        {
            return Some("namespaceSelector");
        }
        let mut objects = std::iter::once(self.object).chain(self.old);
        let is_selected = objects.any(|object| object.is_selected(&constraints.object_selector));
        (!is_selected).then_some("objectSelector")
    }

    /// The object's namespace. For a Namespace, it is the object's own name.
    pub(super) fn home(&self) -> &str {
        match self.kind {
            Kind::Namespace => self.attributes.name,
            _ => self.namespace,
        }
    }

    /// Prepares an evaluation in which these inputs have values. `container` is left for the caller
    /// to set, and `authorizer` never has a value.
    pub fn evaluation<'v>(
        &'v self,
        variables: &'v [Variable],
        inputs: InputSet,
        params: &'v Data<'v>,
    ) -> Evaluation<'v> {
        let [request, namespace] = &self.made;
        let (new, old) = match self.attributes.operation {
            Operation::Delete => (None, Some(self.object)),
            _ => (Some(self.object), self.old),
        };
        let mut evaluation = Evaluation::new(variables);
        for input in inputs.iter() {
            let value = match input {
                Input::Object => new.map_or(Data::NULL, |it| &it.data),
                Input::OldObject => old.map_or(Data::NULL, |it| &it.data),
                Input::Params => params,
                Input::Request => request.get_or_init(|| self.request().into()),
                Input::NamespaceObject => namespace.get_or_init(|| self.namespace_object().into()),
                Input::Container | Input::Authorizer => continue,
            };
            evaluation.set(input, value);
        }
        evaluation
    }

    /// The fields of the request that some Rule reads.
    pub(super) fn request(&self) -> Value {
        let AdmissionAttributes {
            group,
            version,
            requested_version,
            plurals,
            subresource,
            operation,
            name,
            ..
        } = &self.attributes;
        let requested = requested_version.as_deref().unwrap_or(version);
        let (kind_group, kind_name) = (self.kind.group(), self.kind.name());
        let kind = |it: &str| json!({"group": kind_group, "version": it, "kind": kind_name});
        let plural = plurals.first();
        let resource = |it: &str| json!({"group": group, "version": it, "resource": plural});
        let sent = |part: fn(&Call<'a>) -> &'a str| {
            decode_value(part(self.call?)).ok().filter(Value::is_object)
        };
        let options = || match self.call {
            Some(_) => sent(|call| call.options).into(),
            None => {
                let kind = match operation {
                    Operation::Update => "UpdateOptions",
                    Operation::Delete => "DeleteOptions",
                    _ => "CreateOptions",
                };
                json!({"apiVersion": "meta.k8s.io/v1", "kind": kind})
            }
        };
        let fields: [(&str, &dyn Fn() -> Value); 8] = [
            ("operation", &|| operation.name().into()),
            ("kind", &|| kind(version)),
            ("resource", &|| resource(version)),
            ("requestKind", &|| {
                sent(|call| call.request_kind).unwrap_or_else(|| kind(requested))
            }),
            ("requestResource", &|| {
                sent(|call| call.request_resource).unwrap_or_else(|| resource(requested))
            }),
            ("dryRun", &|| {
                self.call.is_some_and(|call| call.is_dry_run).into()
            }),
            ("options", &options),
            ("userInfo", &|| self.user_info()),
        ];
        let is_read = |field| self.request_mask.of_field(field).is_some();
        let mut request = json!({});
        for (field, make) in fields.into_iter().filter(|(field, _)| is_read(field)) {
            request[field] = make();
        }
        let omitted_if_empty = [
            ("name", *name),
            ("namespace", self.home()),
            ("subResource", subresource),
            ("requestSubResource", subresource),
        ];
        for (field, text) in omitted_if_empty
            .into_iter()
            .filter(|(field, text)| is_read(field) && !text.is_empty())
        {
            request[field] = text.into();
        }
        request
    }

    /// Builds `request.userInfo`. An unknown requester has an empty name, which matches no list of
    /// users.
    fn user_info(&self) -> Value {
        let User {
            name,
            groups,
            uid,
            extra,
            ..
        } = self.user;
        let mut user = json!({"username": &**name, "groups": groups.to_strings()});
        if !uid.is_empty() {
            user["uid"] = json!(&**uid);
        }
        if extra.is_some() {
            user["extra"] = peek::<AnyValue>(*extra).0;
        }
        user
    }

    /// The Namespace that the object is in, or null.
    pub(super) fn namespace_object(&self) -> Value {
        if self.namespace.is_empty() {
            return Value::Null;
        }
        let as_map =
            |pairs: &Labels| Map::from_iter(pairs.iter().map(|(key, it)| (key.into(), it.into())));
        let mut metadata = json!({"name": self.namespace, "labels": as_map(self.namespace_labels)});
        let annotations = self.stored_namespace.map(|it| as_map(&it.annotations));
        if let Some(annotations) = annotations.filter(|it| !it.is_empty()) {
            metadata["annotations"] = annotations.into();
        }
        json!({
            "metadata": metadata,
            "spec": {"finalizers": ["kubernetes"]},
            "status": {"phase": "Active"},
        })
    }
}
