//! Reads an AdmissionReview and its objects in one pass, borrowing from its text.

use serde::de::IgnoredAny;

use crate::model::facts::Facts;
use crate::model::json::{FieldError, Members, Path, Text, try_decode, view};
use crate::model::kind::{Kind, Scope};
use crate::model::views::{Call, Object, Origin, Request, STATUS_SUBRESOURCES, Target, User};
use crate::model::words::printable;
use crate::policy::Config;
use crate::policy::custom::{CONNECTIONS, Operation};

/// The accepted versions of AdmissionReview. The first is used in a response if the request's
/// version is unknown.
pub const VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];
/// The response repeats the uid, so its length is limited. The API server's uids have 36 bytes.
const LONGEST_UID: usize = 1024;

/// A decoded AdmissionReview that has every field which its operation requires.
pub struct Review<'a> {
    pub api_version: &'static str,
    pub uid: Text<'a>,
    pub kind: Kind,
    pub operation: Operation,
    pub namespace: Text<'a>,
    pub user: User<'a>,
    pub call: Call<'a>,
    /// For a write to `scale`, the kind of the object that is scaled.
    scaled_kind: Option<Kind>,
    object: Option<Object<'a>>,
    old: Option<Object<'a>>,
}

/// A body that is not a valid AdmissionReview.
pub struct Malformed {
    /// The request's uid, if it could be read. The response can then be a denial.
    pub uid: Option<String>,
    pub cause: String,
}

/// The AdmissionReview as it was written, before it is validated.
#[derive(Default)]
struct Envelope<'a> {
    api_version: Text<'a>,
    kind: Text<'a>,
    request: Fields<'a>,
}

#[derive(Default)]
struct Fields<'a> {
    uid: Text<'a>,
    kind: TypeName<'a>,
    call: Call<'a>,
    namespace: Text<'a>,
    operation: Option<Operation>,
    user: User<'a>,
    object: Option<Object<'a>>,
    old: Option<Object<'a>>,
}

view! {
    /// The group, version and kind in an AdmissionReview's `request.kind`.
    pub(super) struct TypeName<'a> {
        group: Text<'a> = "group",
        version: Text<'a> = "version",
        kind: Text<'a> = "kind",
    }

    struct OnlyUid<'a> {
        request: Uid<'a> = "request",
    }

    struct Uid<'a> {
        uid: Text<'a> = "uid",
    }
}

impl<'a> Review<'a> {
    /// Decodes and validates an AdmissionReview.
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        let envelope = Envelope::read(text).map_err(|error| error.to_string());
        envelope.and_then(Self::new).map_err(|cause| {
            let uid = try_decode::<OnlyUid>(text).unwrap_or_default().request.uid;
            let answerable = uid.non_empty().filter(|uid| uid.len() <= LONGEST_UID);
            Malformed {
                uid: answerable.map(str::to_owned),
                cause: printable(format!("not a valid AdmissionReview: {cause}")),
            }
        })
    }

    fn new(envelope: Envelope<'a>) -> Result<Self, String> {
        let known = VERSIONS
            .into_iter()
            .find(|version| envelope.api_version == *version);
        let api_version = match known {
            Some(version) if envelope.kind == "AdmissionReview" => version,
            _ => {
                return Err(format!(
                    "expected kind AdmissionReview and apiVersion {}",
                    VERSIONS[0]
                ));
            }
        };
        let fields = envelope.request;
        let operation = match fields.operation {
            None => return Err("request.operation is missing".into()),
            Some(Operation::Any) => return Err("request.operation cannot be *".into()),
            Some(operation) => operation,
        };
        if let Some(field) = fields.first_missing(operation) {
            return Err(format!("request.{field} is missing"));
        }
        if fields.uid.len() > LONGEST_UID {
            return Err(format!("request.uid is longer than {LONGEST_UID} bytes"));
        }
        let kind = fields.kind.to_kind();
        Ok(Self {
            api_version,
            uid: fields.uid,
            operation,
            namespace: fields.namespace,
            user: fields.user,
            call: fields.call,
            scaled_kind: None,
            object: fields.object.map(|object| object.into_kind(&kind)),
            old: fields.old.map(|old| old.into_kind(&kind)),
            kind,
        })
    }

    /// Reads the objects again if the configuration defines more about their kind, such as a pod
    /// template.
    pub fn redefine(&mut self, config: &Config) {
        let Some(kind) = config.define(&self.kind) else {
            return;
        };
        // `define` may have guessed the scope, but an admission request shows it.
        self.kind = kind.refined(|definition| {
            if self.namespace.is_empty() {
                definition.scope = Scope::Cluster;
            }
        });
        for object in [&mut self.object, &mut self.old].into_iter().flatten() {
            *object = object.redefined(&self.kind);
        }
    }

    /// Whether the request is for the `scale` subresource.
    pub fn is_scale(&self) -> bool {
        self.call.subresource == "scale"
    }

    /// A write to `scale` names only the resource that is scaled, so its kind is looked up.
    pub fn find_scaled_kind(&mut self, config: &Config, facts: &Facts) {
        let resource = &self.call.resource;
        let is_written =
            |kind: &&Kind| resource.plural == kind.plural() && resource.group == kind.group();
        let served = facts.served.iter().flat_map(|all| all.iter());
        let mut kinds = Kind::BUILT_IN.iter().chain(served.map(|it| &it.kind));
        let kind = match kinds.find(is_written) {
            Some(kind) => config.define(kind).unwrap_or_else(|| kind.clone()),
            None => Kind::new(&resource.group, &resource.version, &resource.plural),
        };
        self.scaled_kind = Some(kind.refined(|definition| {
            definition.version = resource.version.to_string().into();
            definition.plural = resource.plural.to_string().into();
            definition.scope = match self.namespace.is_empty() {
                true => Scope::Cluster,
                false => Scope::Namespaced,
            };
        }));
    }

    /// The object's name, or its prefix while the API server has yet to generate it.
    pub fn name(&self) -> &str {
        match self.object.as_ref().or(self.old.as_ref()) {
            Some(_) if self.operation == Operation::Connect => &self.call.name,
            Some(object) => object.metadata().display_name(),
            None => "",
        }
    }

    /// The request for the engine. `None` if there is nothing to check, as for an eviction.
    pub fn request(&self) -> Option<Request<'_>> {
        let (object, old) = match self.operation {
            Operation::Create | Operation::Connect => (self.object.as_ref()?, None),
            Operation::Update => (self.object.as_ref()?, self.old.as_ref()),
            Operation::Delete => (self.old.as_ref()?, None),
            Operation::Any => return None,
        };
        // The request for a Namespace has the Namespace's own name in `request.namespace`.
        let is_cluster_scoped = self.kind.scope() == Scope::Cluster;
        Some(Request {
            target: self.target()?,
            namespace: if is_cluster_scoped {
                ""
            } else {
                &self.namespace
            },
            user: &self.user,
            object,
            old,
            origin: Origin::Admission,
            call: Some(&self.call),
        })
    }

    /// What the request writes. `None` for a subresource that Plimsoll does not check.
    fn target(&self) -> Option<Target<'_>> {
        match &*self.call.subresource {
            other if self.operation == Operation::Connect => {
                CONNECTIONS.contains(&other).then_some(Target::Connection)
            }
            other if self.operation == Operation::Delete => {
                other.is_empty().then_some(Target::Deletion)
            }
            "" => Some(Target::Object),
            "ephemeralcontainers" => Some(Target::EphemeralContainers),
            "resize" => Some(Target::Resize),
            "scale" => self.scaled_kind.as_ref().map(Target::Scale),
            status if STATUS_SUBRESOURCES.contains(&status) => Some(Target::Object),
            _ => None,
        }
    }
}

impl<'a> Envelope<'a> {
    fn read(text: &'a str) -> Result<Self, FieldError> {
        let mut envelope = Self::default();
        let mut members = Members::open(text)?;
        while let Some(key) = members.next_key()? {
            match &*key {
                "apiVersion" => envelope.api_version = members.value()?,
                "kind" => envelope.kind = members.value()?,
                "request" => envelope.request = members.value_by(Fields::read)?.unwrap_or_default(),
                _ => IgnoredAny = members.value()?,
            }
        }
        if !text[members.text_read().len()..].trim_ascii().is_empty() {
            return Err(FieldError::new(Path::default(), "more text follows it"));
        }
        Ok(envelope)
    }
}

impl<'a> Fields<'a> {
    fn read(text: &'a str) -> Result<(Self, &'a str), FieldError> {
        let mut fields = Self::default();
        let mut members = Members::open(text)?;
        while let Some(key) = members.next_key()? {
            // The API server writes `kind` before the objects, so they need to be decoded only
            // once.
            let read_object = |text| Object::read_start(fields.kind.to_kind(), text);
            match &*key {
                "object" => fields.object = members.value_by(read_object)?,
                "oldObject" => fields.old = members.value_by(read_object)?,
                "uid" => fields.uid = members.value()?,
                "kind" => fields.kind = members.value()?,
                "resource" => fields.call.resource = members.value()?,
                "subResource" => fields.call.subresource = members.value()?,
                "namespace" => fields.namespace = members.value()?,
                "operation" => fields.operation = members.value()?,
                "userInfo" => fields.user = members.value()?,
                "dryRun" => fields.call.is_dry_run = members.value()?,
                "name" => fields.call.name = members.value()?,
                "options" => fields.call.options = members.text()?,
                "requestKind" => fields.call.request_kind = members.text()?,
                "requestResource" => fields.call.request_resource = members.text()?,
                _ => IgnoredAny = members.value()?,
            }
        }
        Ok((fields, members.text_read()))
    }

    fn first_missing(&self, operation: Operation) -> Option<&'static str> {
        let fields = [
            ("uid", self.uid.is_empty()),
            ("kind.kind", self.kind.kind.is_empty()),
            ("object", operation.is_write() && self.object.is_none()),
            (
                "oldObject",
                operation == Operation::Update && self.old.is_none(),
            ),
        ];
        fields
            .into_iter()
            .find_map(|(field, is_missing)| is_missing.then_some(field))
    }
}

impl TypeName<'_> {
    /// The `Kind` with this group, version and name.
    pub(super) fn to_kind(&self) -> Kind {
        Kind::new(&self.group, &self.version, &self.kind)
    }
}
