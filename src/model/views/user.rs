//! Who makes a request.

use crate::model::json::{List, Raw, Text, view};

/// Kubernetes' controllers that make pods or claims for a workload.
const WORKLOAD_CONTROLLERS: [&str; 8] = [
    "replicaset-controller",
    "replication-controller",
    "deployment-controller",
    "statefulset-controller",
    "daemon-set-controller",
    "job-controller",
    "cronjob-controller",
    "ephemeral-volume-controller",
];

view! {
    pub struct User<'a> {
        name: Text<'a> = "username",
        groups: List<Text<'a>> = "groups",
        uid: Text<'a> = "uid",
        extra: Raw<'a> = "extra",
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
        let account = self.name.strip_prefix("system:serviceaccount:kube-system:");
        self.name == "system:kube-controller-manager"
            || account.is_some_and(|name| WORKLOAD_CONTROLLERS.contains(&name))
    }
}
