//! Who makes a request.

use crate::model::json::{List, Raw, Text, view};
use crate::model::kind::Kind;

/// The service accounts of Kubernetes' controllers that create workloads or PVCs. The table of
/// kinds names the controllers that create pods.
const OTHER_CONTROLLERS: [&str; 3] = [
    "deployment-controller",
    "cronjob-controller",
    "ephemeral-volume-controller",
];

/// The user names of the control plane's components.
pub const CONTROL_PLANE_USERS: [&str; 4] = [
    "system:apiserver",
    "system:cloud-controller-manager",
    "system:kube-controller-manager",
    "system:kube-scheduler",
];

/// The service accounts in `kube-system` of Kubernetes' controllers that write objects, and not
/// only their status. Add-ons run in that namespace too, so the namespace alone does not identify
/// the control plane.
pub const CONTROL_PLANE_ACCOUNTS: [&str; 26] = [
    "attachdetach-controller",
    "bootstrap-signer",
    "clusterrole-aggregation-controller",
    "cronjob-controller",
    "daemon-set-controller",
    "deployment-controller",
    "endpoint-controller",
    "endpointslice-controller",
    "endpointslicemirroring-controller",
    "ephemeral-volume-controller",
    "expand-controller",
    "generic-garbage-collector",
    "horizontal-pod-autoscaler",
    "job-controller",
    "legacy-service-account-token-cleaner",
    "namespace-controller",
    "persistent-volume-binder",
    "pv-protection-controller",
    "pvc-protection-controller",
    "replicaset-controller",
    "replication-controller",
    "resource-claim-controller",
    "root-ca-cert-publisher",
    "service-account-controller",
    "service-controller",
    "statefulset-controller",
];

const SYSTEM_ACCOUNT: &str = "system:serviceaccount:kube-system:";

view! {
    /// The `userInfo` of an admission request.
    pub struct User<'a> {
        name: Text<'a> = "username",
        groups: List<Text<'a>> = "groups",
        uid: Text<'a> = "uid",
        extra: Raw<'a> = "extra",
    }
}

impl<'a> User<'a> {
    /// A user with only a name and groups.
    pub fn new(name: &'a str, groups: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.into(),
            groups: groups.into_iter().map(Text::from).collect(),
            ..Self::default()
        }
    }

    /// Some groups, plus those that the API server adds when kubectl impersonates this user.
    pub fn impersonated_groups<'g>(
        name: &str,
        given: impl Iterator<Item = &'g str>,
    ) -> Vec<String> {
        let mut groups = Vec::from_iter(given.map(str::to_owned));
        if let Some(account) = name.strip_prefix("system:serviceaccount:")
            && let Some((namespace, _)) = account.split_once(':')
        {
            groups.push("system:serviceaccounts".to_owned());
            groups.push(format!("system:serviceaccounts:{namespace}"));
        }
        groups.push("system:authenticated".to_owned());
        groups
    }

    /// Whether the user is a kubelet, by both its name and its group.
    pub fn is_node(&self) -> bool {
        self.name.starts_with("system:node:") && self.groups.has("system:nodes")
    }

    /// The namespace of a service account. `None` for any other user.
    pub fn service_account_namespace(&self) -> Option<&str> {
        let account = self.name.strip_prefix("system:serviceaccount:")?;
        Some(account.split_once(':')?.0)
    }

    /// Whether the user is a part of the control plane, or a kubelet. The chart's webhooks
    /// recognise these users by the same names.
    pub fn is_control_plane(&self) -> bool {
        match self.name.strip_prefix(SYSTEM_ACCOUNT) {
            Some(account) => CONTROL_PLANE_ACCOUNTS.contains(&account),
            None => CONTROL_PLANE_USERS.contains(&&*self.name) || self.is_node(),
        }
    }

    /// Whether this is one of Kubernetes' own controllers that create pods, PVCs or other workloads
    /// for a workload.
    pub fn is_workload_controller(&self) -> bool {
        let Some(account) = self.name.strip_prefix(SYSTEM_ACCOUNT) else {
            return self.name == "system:kube-controller-manager";
        };
        let mut with_pods = Kind::BUILT_IN.iter().filter_map(Kind::pods);
        with_pods.any(|pods| pods.controller == Some(account))
            || OTHER_CONTROLLERS.contains(&account)
    }
}
