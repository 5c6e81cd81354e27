//! One write to judge, whether it came from the API server, a file or a scan.

use super::kind::Kind;
use super::pod::PodObject;
use super::view::{List, Text, view};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kind: Kind,
    pub target: Target,
    /// Empty for cluster-scoped kinds.
    pub namespace: &'a str,
    pub user: &'a User<'a>,
    pub object: Object<'a>,
    /// Set on an update.
    pub old: Option<Object<'a>>,
    pub origin: Origin,
}

/// The resource or subresource written.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Object,
    EphemeralContainers,
    /// The scale of a workload of this kind.
    Scale(Kind),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A live request, with the API server's defaults.
    Admission,
    /// As its author wrote it, without those defaults.
    File,
    /// Admitted earlier, by a requester who is no longer known.
    Stored,
}

#[derive(Clone, Copy)]
pub enum Object<'a> {
    Json(&'a str),
    /// Decoded along with the review that carried it, which saves the commonest request a second pass.
    Pod(&'a PodObject<'a>),
}

impl<'a> Object<'a> {
    /// The text of any object but a pod that is already decoded.
    pub fn json(self) -> &'a str {
        match self {
            Object::Json(json) => json,
            Object::Pod(_) => "{}",
        }
    }
}

view! {
    pub struct User<'a> {
        name: Text<'a> = "username",
        groups: List<Text<'a>> = "groups",
        uid: Text<'a> = "uid",
        extra: super::view::Raw<'a> = "extra",
    }
}

impl<'a> User<'a> {
    pub fn new(name: &'a str, groups: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.into(),
            groups: groups.into_iter().map(Text::from).collect(),
            ..Self::default()
        }
    }

    /// Whether this is one of Kubernetes' own controllers that make pods or claims for a workload.
    pub fn is_workload_controller(&self) -> bool {
        let controllers = [
            "replicaset",
            "replication",
            "deployment",
            "statefulset",
            "daemon-set",
            "job",
            "cronjob",
            "ephemeral-volume",
        ];
        let account = self.name.strip_prefix("system:serviceaccount:kube-system:");
        self.name == "system:kube-controller-manager"
            || account
                .and_then(|name| name.strip_suffix("-controller"))
                .is_some_and(|name| controllers.contains(&name))
    }
}
