//! One write to check, whether it came from the API server, a file or a scan.

use super::authorship::Authorship;
use super::object::Object;
use super::user::User;
use crate::model::json::{Text, view};
use crate::model::kind::Kind;

/// The subresources that write an object's status. `finalize` is a subresource of Namespaces.
pub const STATUS_SUBRESOURCES: [&str; 2] = ["status", "finalize"];

/// A create, an update, a deletion or a connection.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub target: Target<'a>,
    /// Empty for cluster-scoped kinds.
    pub namespace: &'a str,
    pub user: &'a User<'a>,
    pub object: &'a Object<'a>,
    /// The object as it is stored. Set on an update.
    pub old: Option<&'a Object<'a>>,
    pub origin: Origin,
    /// Set for an admission request from the API server.
    pub call: Option<&'a Call<'a>>,
}

impl<'a> Request<'a> {
    /// A request to create an object. Files and scanned objects are checked as such requests.
    pub fn create(
        object: &'a Object<'a>,
        namespace: &'a str,
        user: &'a User<'a>,
        origin: Origin,
    ) -> Self {
        Self {
            target: Target::Object,
            namespace,
            user,
            object,
            old: None,
            origin,
            call: None,
        }
    }

    /// Whether the request has no old object. That is true of a deletion and a connection too.
    pub fn is_create(&self) -> bool {
        self.old.is_none()
    }

    /// Whether the request is an exec, attach or port forward. `object` then holds its options.
    pub fn is_connection(&self) -> bool {
        self.target == Target::Connection
    }

    /// Whether the request deletes `object`.
    pub fn is_deletion(&self) -> bool {
        self.target == Target::Deletion
    }

    /// Whether the request writes a status subresource. Such a write also stores the labels and
    /// annotations that come with it.
    pub fn is_status_update(&self) -> bool {
        (self.call).is_some_and(|call| STATUS_SUBRESOURCES.contains(&&*call.subresource))
    }

    /// Whether the request is an update that leaves `spec` as it is.
    pub fn keeps_spec(&self) -> bool {
        let spec_of = |object: &Object| Some(object.to_value().ok()?["spec"].take());
        (self.old).is_some_and(|old| spec_of(old) == spec_of(self.object))
    }

    /// For an update, a request that would create the object as it is stored.
    pub fn earlier(&self) -> Option<Self> {
        Some(Self {
            object: self.old?,
            old: None,
            ..*self
        })
    }

    /// Who wrote the object's fields.
    pub fn authorship(&self) -> Authorship<'a> {
        // A file with a controller-owned object was exported from a cluster, and nobody applies it.
        if self.origin == Origin::File && !self.object.metadata().has_controller() {
            return Authorship::of_file(self.object);
        }
        Authorship::of_cluster(self.object)
    }

    /// Whether this is a kubelet's copy of a pod that it runs from its own file.
    pub fn is_mirror_pod(&self) -> bool {
        let metadata = self.object.metadata();
        if metadata.annotation("kubernetes.io/config.mirror").is_none() {
            return false;
        }
        // Anyone can write the annotation, so the owner or the requester must be a node too.
        match self.origin {
            Origin::Stored => metadata
                .controller()
                .is_some_and(|owner| owner.kind == Kind::Node),
            Origin::Admission | Origin::File => self.user.is_node(),
        }
    }

    /// The namespace that decides which Policies apply, and whether the request is excluded. For a
    /// Namespace object, that is its own name.
    pub fn home(&self) -> &'a str {
        match self.object.kind() {
            Kind::Namespace => &self.object.metadata().name,
            _ => self.namespace,
        }
    }

    /// The kind of the object that is written. For a write to `scale`, the kind of the workload.
    pub fn kind(&self) -> &'a Kind {
        match self.target {
            Target::Scale(workload) => workload,
            _ => self.object.kind(),
        }
    }
}

/// The remaining fields of an admission request, which expressions can read.
#[derive(Default)]
pub struct Call<'a> {
    pub resource: ResourceName<'a>,
    pub subresource: Text<'a>,
    pub name: Text<'a>,
    pub is_dry_run: bool,
    /// This field and those below it hold JSON text, or are empty.
    pub options: &'a str,
    /// This field and `request_resource` say what the client asked for, before any conversion.
    pub request_kind: &'a str,
    pub request_resource: &'a str,
}

view! {
    /// The `resource` of an admission request: its API group, version and plural.
    pub struct ResourceName<'a> {
        group: Text<'a> = "group",
        version: Text<'a> = "version",
        plural: Text<'a> = "resource",
    }
}

/// The resource or subresource written.
#[derive(Clone, Copy, PartialEq)]
pub enum Target<'a> {
    Object,
    EphemeralContainers,
    /// The requests and limits of a running pod.
    Resize,
    /// An exec, attach or port forward.
    Connection,
    /// The removal of the object, which only Rules and admission policies check.
    Deletion,
    /// The scale of a workload of this kind.
    Scale(&'a Kind),
}

/// Where an object came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// An admission request, whose object has the API server's defaults.
    Admission,
    /// A manifest as its author wrote it, without the API server's defaults.
    File,
    /// A stored object, which was admitted earlier for a requester who is no longer known.
    Stored,
}
