//! The kinds of object that Plimsoll judges or reads.

use std::fmt;

macro_rules! kinds {
    ($($kind:ident $group:literal $version:literal $plural:literal $scope:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => stringify!($kind)),* }
            }

            fn api(self) -> (&'static str, &'static str, &'static str, Scope) {
                match self { $(Kind::$kind => ($group, $version, $plural, Scope::$scope)),* }
            }
        }
    };
}

#[derive(PartialEq)]
enum Scope {
    Namespaced,
    Cluster,
}

kinds! {
    Pod "" "v1" "pods" Namespaced,
    PodTemplate "" "v1" "podtemplates" Namespaced,
    ReplicationController "" "v1" "replicationcontrollers" Namespaced,
    ReplicaSet "apps" "v1" "replicasets" Namespaced,
    Deployment "apps" "v1" "deployments" Namespaced,
    StatefulSet "apps" "v1" "statefulsets" Namespaced,
    DaemonSet "apps" "v1" "daemonsets" Namespaced,
    Job "batch" "v1" "jobs" Namespaced,
    CronJob "batch" "v1" "cronjobs" Namespaced,
    Scale "autoscaling" "v1" "scale" Namespaced,
    HorizontalPodAutoscaler "autoscaling" "v2" "horizontalpodautoscalers" Namespaced,
    PodDisruptionBudget "policy" "v1" "poddisruptionbudgets" Namespaced,
    PersistentVolumeClaim "" "v1" "persistentvolumeclaims" Namespaced,
    ConfigMap "" "v1" "configmaps" Namespaced,
    Service "" "v1" "services" Namespaced,
    ServiceAccount "" "v1" "serviceaccounts" Namespaced,
    Role "rbac.authorization.k8s.io" "v1" "roles" Namespaced,
    RoleBinding "rbac.authorization.k8s.io" "v1" "rolebindings" Namespaced,
    ClusterRole "rbac.authorization.k8s.io" "v1" "clusterroles" Cluster,
    ClusterRoleBinding "rbac.authorization.k8s.io" "v1" "clusterrolebindings" Cluster,
    PolicyReport "wgpolicyk8s.io" "v1alpha2" "policyreports" Namespaced,
    Secret "" "v1" "secrets" Namespaced,
    MutatingWebhookConfiguration "admissionregistration.k8s.io" "v1" "mutatingwebhookconfigurations" Cluster,
    ValidatingWebhookConfiguration "admissionregistration.k8s.io" "v1" "validatingwebhookconfigurations" Cluster,
    Namespace "" "v1" "namespaces" Cluster,
    Node "" "v1" "nodes" Cluster,
    PersistentVolume "" "v1" "persistentvolumes" Cluster,
    StorageClass "storage.k8s.io" "v1" "storageclasses" Cluster,
    Policy "plimsoll.dev" "v1" "policies" Cluster,
    Exception "plimsoll.dev" "v1" "exceptions" Cluster,
    PodSecurityPolicy "plimsoll.dev" "v1" "podsecuritypolicies" Cluster,
}

/// The API group of Plimsoll's own kinds.
pub const OWN_GROUP: &str = "plimsoll.dev";

impl Kind {
    pub const OWN: [Kind; 3] = [Kind::Policy, Kind::Exception, Kind::PodSecurityPolicy];

    /// A kind of the same name in another group, such as Volcano's Job, is not ours to judge.
    pub fn find(group: &str, name: &str) -> Option<Kind> {
        let kind = Self::named(name)?;
        let former_groups: &[&str] = match kind {
            Kind::Deployment | Kind::DaemonSet | Kind::ReplicaSet | Kind::Job => &["extensions"],
            Kind::PodSecurityPolicy => &["policy", "extensions"],
            _ => &[],
        };
        (kind.group() == group || former_groups.contains(&group)).then_some(kind)
    }

    pub fn named(name: &str) -> Option<Kind> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    pub fn of(api_version: &str, name: &str) -> Option<Kind> {
        Self::find(group_of(api_version), name)
    }

    pub fn group(self) -> &'static str {
        self.api().0
    }

    pub fn version(self) -> &'static str {
        self.api().1
    }

    pub fn api_version(self) -> String {
        format!("{}/{}", self.group(), self.version())
            .trim_start_matches('/')
            .to_owned()
    }

    pub fn plural(self) -> &'static str {
        self.api().2
    }

    pub fn is_namespaced(self) -> bool {
        self.api().3 == Scope::Namespaced
    }

    /// Where this kind keeps a pod's `metadata` and `spec`.
    pub fn pod_path(self) -> Option<&'static str> {
        use Kind::*;
        match self {
            Pod => Some(""),
            PodTemplate => Some("template"),
            ReplicationController | ReplicaSet | Deployment | StatefulSet | DaemonSet | Job => {
                Some("spec.template")
            }
            CronJob => Some("spec.jobTemplate.spec.template"),
            _ => None,
        }
    }

    pub fn has_scale(self) -> bool {
        matches!(
            self,
            Kind::ReplicationController | Kind::ReplicaSet | Kind::Deployment | Kind::StatefulSet
        )
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
