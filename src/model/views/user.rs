//! Who makes a request.

use crate::model::json::{List, Raw, Text, view};
use crate::model::kind::Kind;

/// Kubernetes' controllers that make workloads or claims. The table of kinds names those that make
/// pods.
const OTHER_CONTROLLERS: [&str; 3] = [
    "deployment-controller",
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

    pub fn is_node(&self) -> bool {
        self.name.starts_with("system:node:") && self.groups.has("system:nodes")
    }

    /// Whether this is one of Kubernetes' own controllers that make pods or claims for a workload.
    pub fn is_workload_controller(&self) -> bool {
        let Some(account) = self.name.strip_prefix("system:serviceaccount:kube-system:") else {
            return self.name == "system:kube-controller-manager";
        };
        let mut with_pods = Kind::BUILT_IN.iter().filter_map(Kind::pods);
        with_pods.any(|pods| pods.controller == Some(account))
            || OTHER_CONTROLLERS.contains(&account)
    }
}
