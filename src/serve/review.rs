//! Reads an AdmissionReview, borrowing from its text.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::kind::Kind;
use crate::model::pod::PodObject;
use crate::model::request::{Object, Origin, Request, Target, User};
use crate::model::view::{Text, decode, try_decode, view};

const VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub fn name(self) -> &'static str {
        ["CREATE", "UPDATE", "DELETE", "CONNECT"][self as usize]
    }
}

view! {
    struct Envelope<'a, O> {
        api_version: Text<'a> = "apiVersion",
        kind: Text<'a> = "kind",
        request: Fields<'a, O> = "request",
    }

    struct Fields<'a, O> {
        uid: Text<'a> = "uid",
        kind: TypeName<'a> = "kind",
        resource: TypeName<'a> = "resource",
        sub_resource: Text<'a> = "subResource",
        namespace: Text<'a> = "namespace",
        operation: Option<Operation> = "operation",
        user: User<'a> = "userInfo",
        dry_run: bool = "dryRun",
        object: O = "object",
        old_object: O = "oldObject",
    }

    struct TypeName<'a> {
        group: Text<'a> = "group",
        kind: Text<'a> = "kind",
        resource: Text<'a> = "resource",
    }

    struct OnlyUid<'a> {
        request: Uid<'a> = "request",
    }

    struct Uid<'a> {
        uid: Text<'a> = "uid",
    }
}

enum Payload<'a> {
    Json(&'a str),
    Pod(Box<PodObject<'a>>),
}

impl Payload<'_> {
    fn object(&self) -> Object<'_> {
        match self {
            Payload::Json(json) => Object::Json(json),
            Payload::Pod(pod) => Object::Pod(pod),
        }
    }
}

pub struct Review<'a> {
    pub api_version: &'static str,
    pub uid: Text<'a>,
    /// `None` for a kind that we do not know.
    pub kind: Option<Kind>,
    pub operation: Operation,
    pub namespace: Text<'a>,
    pub user: User<'a>,
    pub dry_run: bool,
    /// `None` for a subresource that we do not judge.
    target: Option<Target>,
    object: Option<Payload<'a>>,
    old: Option<Payload<'a>>,
}

pub struct Malformed {
    pub api_version: &'static str,
    /// With a uid, the answer can be a denial.
    pub uid: Option<String>,
    pub cause: String,
}

impl<'a> Review<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        // The API server names the kind near the start, so a pod can be decoded in the same pass as its review.
        let seems_pod = text[..text.floor_char_boundary(256)].contains("\"Pod\"");
        let in_one_pass = seems_pod
            .then(|| try_decode(text).ok())
            .flatten()
            .and_then(|envelope| Self::new(envelope, Payload::Pod).ok());
        if let Some(review) = in_one_pass.filter(|review| review.kind == Some(Kind::Pod)) {
            return Ok(review);
        }
        let envelope = decode(text).map_err(|error| error.to_string());
        envelope
            .and_then(|envelope| Self::new(envelope, |raw: &'a RawValue| Payload::Json(raw.get())))
            .map_err(|cause| Malformed {
                api_version: VERSIONS[0],
                uid: try_decode::<OnlyUid>(text)
                    .ok()
                    .and_then(|review| review.request.uid.non_empty().map(str::to_owned)),
                cause: format!("not a valid AdmissionReview: {cause}"),
            })
    }

    fn new<O>(
        Envelope {
            api_version,
            kind,
            request,
            ..
        }: Envelope<'a, Option<O>>,
        wrap: fn(O) -> Payload<'a>,
    ) -> Result<Self, String> {
        let version = VERSIONS
            .into_iter()
            .find(|version| api_version == *version)
            .filter(|_| kind == "AdmissionReview");
        let api_version = version.ok_or_else(|| {
            format!(
                "expected kind AdmissionReview and apiVersion {}",
                VERSIONS[0]
            )
        })?;
        let operation = request.operation.ok_or("request.operation is missing")?;
        let writes = matches!(operation, Operation::Create | Operation::Update);
        let lacks = [
            ("uid", request.uid.is_empty()),
            ("kind.kind", request.kind.kind.is_empty()),
            ("object", writes && request.object.is_none()),
            (
                "oldObject",
                operation == Operation::Update && request.old_object.is_none(),
            ),
        ];
        if let Some((field, _)) = lacks.into_iter().find(|(_, missing)| *missing) {
            return Err(format!("request.{field} is missing"));
        }
        let resource = request.resource;
        let scaled = || {
            Kind::ALL
                .iter()
                .find(|kind| resource.resource == kind.plural() && resource.group == kind.group())
        };
        let target = match &*request.sub_resource {
            "" => Some(Target::Object),
            "ephemeralcontainers" => Some(Target::EphemeralContainers),
            "scale" => scaled().map(|kind| Target::Scale(*kind)),
            _ => None,
        };
        Ok(Self {
            api_version,
            uid: request.uid,
            kind: Kind::find(&request.kind.group, &request.kind.kind),
            operation,
            namespace: request.namespace,
            user: request.user,
            dry_run: request.dry_run,
            target: target.filter(|_| writes),
            object: request.object.map(wrap),
            old: request
                .old_object
                .filter(|_| operation == Operation::Update)
                .map(wrap),
        })
    }

    /// `None` if there is nothing to judge.
    pub fn request(&self) -> Option<Request<'_>> {
        let kind = self.kind?;
        Some(Request {
            kind,
            target: self.target?,
            namespace: if kind.is_namespaced() {
                &self.namespace
            } else {
                ""
            },
            user: &self.user,
            object: self.object.as_ref()?.object(),
            old: self.old.as_ref().map(Payload::object),
            origin: Origin::Admission,
        })
    }
}
