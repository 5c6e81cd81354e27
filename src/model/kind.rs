//! The table of kinds, and kinds that are only known at run time.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::apis;
use super::controller_labels::{self, ControllerLabels};
use super::json::Path;

/// The API group of Plimsoll's own kinds.
pub const OWN_GROUP: &str = "plimsoll.dev";

/// Declares `Kind` from its rows: `Name: Scope "group" "version" "plural"`, then the groups that
/// served the kind in older releases, and where it keeps its pod template. `#[add_on]` marks a kind
/// that a cluster may lack.
macro_rules! kinds {
    ($(
        $(#[$add_on:ident])?
        $kind:ident $(as $name:literal)?:
        $scope:ident $group:literal $version:literal $plural:literal
        $(, formerly $($former:literal)+)?
        $(, pods at $template:literal $count:ident $(by $controller:literal)? $(, $labels:ident)?)?;
    )*) => {
        /// A kind of object. Custom kinds sort first, and the others in the order of the table.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind {
            /// A kind that is only known at run time, such as an operator's.
            Custom(Arc<KindDefinition>),
            $($kind),*
        }

        impl Kind {
            /// Every row of the table.
            pub const BUILT_IN: &[Kind] = &[$(Kind::$kind),*];

            fn definition(&self) -> &KindDefinition {
                match self {
                    Kind::Custom(definition) => definition,
                    $(Kind::$kind => {
                        static ROW: KindDefinition = KindDefinition {
                            name: Cow::Borrowed(kinds!(@first $($name,)? stringify!($kind),)),
                            group: Cow::Borrowed($group),
                            version: Cow::Borrowed($version),
                            plural: Cow::Borrowed($plural),
                            scope: Scope::$scope,
                            is_add_on: kinds!(@is_given $($add_on)?),
                            former_groups: &[$($($former),+)?],
                            pods: kinds!(@first $(Some(Pods {
                                template: Cow::Borrowed($template),
                                count: Count::$count,
                                replicas: Cow::Borrowed("spec.replicas"),
                                controller: kinds!(@first $(Some($controller),)? None,),
                                controller_labels: kinds!(@first
                                    $(controller_labels::$labels,)? &[],),
                            }),)? None,),
                        };
                        &ROW
                    })*
                }
            }
        }
    };
    // Picks the value that a row gives, or else the default.
    (@first $first:expr, $($default:expr,)?) => { $first };
    (@is_given) => { false };
    (@is_given add_on) => { true };
}

kinds! {
    Pod: Namespaced "" "v1" "pods",
        pods at "" One by "replicaset-controller";
    PodTemplate: Namespaced "" "v1" "podtemplates",
        pods at "template" Never by "replicaset-controller";
    ReplicationController: Namespaced "" "v1" "replicationcontrollers",
        pods at "spec.template" Replicas by "replication-controller";
    ReplicaSet: Namespaced "apps" "v1" "replicasets", formerly "extensions",
        pods at "spec.template" Replicas by "replicaset-controller";
    Deployment: Namespaced "apps" "v1" "deployments", formerly "extensions",
        pods at "spec.template" Replicas by "replicaset-controller", DEPLOYMENT;
    StatefulSet: Namespaced "apps" "v1" "statefulsets",
        pods at "spec.template" Replicas by "statefulset-controller", STATEFUL_SET;
    DaemonSet: Namespaced "apps" "v1" "daemonsets", formerly "extensions",
        pods at "spec.template" OnEachNode by "daemon-set-controller", DAEMON_SET;
    Job: Namespaced "batch" "v1" "jobs", formerly "extensions",
        pods at "spec.template" Parallelism by "job-controller", JOB;
    CronJob: Namespaced "batch" "v1" "cronjobs",
        pods at "spec.jobTemplate.spec.template" AtTimes by "job-controller", CRON_JOB;
    #[add_on] Rollout: Namespaced "argoproj.io" "v1alpha1" "rollouts",
        pods at "spec.template" Replicas by "replicaset-controller", ROLLOUT;
    #[add_on] CloneSet: Namespaced "apps.kruise.io" "v1alpha1" "clonesets",
        pods at "spec.template" Replicas, CLONE_SET;
    #[add_on] KruiseStatefulSet as "StatefulSet":
        Namespaced "apps.kruise.io" "v1beta1" "statefulsets",
        pods at "spec.template" Replicas, STATEFUL_SET;
    #[add_on] KruiseDaemonSet as "DaemonSet": Namespaced "apps.kruise.io" "v1alpha1" "daemonsets",
        pods at "spec.template" OnEachNode, DAEMON_SET;
    #[add_on] DeploymentConfig:
        Namespaced "apps.openshift.io" "v1" "deploymentconfigs", formerly "",
        pods at "spec.template" Replicas by "replication-controller", DEPLOYMENT_CONFIG;
    #[add_on] ScaledJob: Namespaced "keda.sh" "v1alpha1" "scaledjobs",
        pods at "spec.jobTargetRef.template" AtTimes by "job-controller", SCALED_JOB;
    Scale: Namespaced "autoscaling" "v1" "scale";
    HorizontalPodAutoscaler: Namespaced "autoscaling" "v2" "horizontalpodautoscalers";
    #[add_on] ScaledObject: Namespaced "keda.sh" "v1alpha1" "scaledobjects";
    PodDisruptionBudget: Namespaced "policy" "v1" "poddisruptionbudgets";
    PersistentVolumeClaim: Namespaced "" "v1" "persistentvolumeclaims";
    ConfigMap: Namespaced "" "v1" "configmaps";
    Service: Namespaced "" "v1" "services";
    ServiceAccount: Namespaced "" "v1" "serviceaccounts";
    LimitRange: Namespaced "" "v1" "limitranges";
    Ingress: Namespaced "networking.k8s.io" "v1" "ingresses", formerly "extensions";
    #[add_on] HttpRoute as "HTTPRoute": Namespaced "gateway.networking.k8s.io" "v1" "httproutes";
    #[add_on] GrpcRoute as "GRPCRoute": Namespaced "gateway.networking.k8s.io" "v1" "grpcroutes";
    #[add_on] TlsRoute as "TLSRoute": Namespaced "gateway.networking.k8s.io" "v1" "tlsroutes";
    #[add_on] ListenerSet: Namespaced "gateway.networking.k8s.io" "v1" "listenersets";
    #[add_on] XListenerSet: Namespaced "gateway.networking.x-k8s.io" "v1alpha1" "xlistenersets";
    Role: Namespaced "rbac.authorization.k8s.io" "v1" "roles";
    RoleBinding: Namespaced "rbac.authorization.k8s.io" "v1" "rolebindings";
    ClusterRole: Cluster "rbac.authorization.k8s.io" "v1" "clusterroles";
    ClusterRoleBinding: Cluster "rbac.authorization.k8s.io" "v1" "clusterrolebindings";
    PolicyReport: Namespaced "wgpolicyk8s.io" "v1alpha2" "policyreports";
    ClusterPolicyReport: Cluster "wgpolicyk8s.io" "v1alpha2" "clusterpolicyreports";
    Secret: Namespaced "" "v1" "secrets";
    MutatingWebhookConfiguration:
        Cluster "admissionregistration.k8s.io" "v1" "mutatingwebhookconfigurations";
    ValidatingWebhookConfiguration:
        Cluster "admissionregistration.k8s.io" "v1" "validatingwebhookconfigurations";
    Namespace: Cluster "" "v1" "namespaces";
    Node: Cluster "" "v1" "nodes";
    PersistentVolume: Cluster "" "v1" "persistentvolumes";
    StorageClass: Cluster "storage.k8s.io" "v1" "storageclasses";
    #[add_on] VolumeSnapshot: Namespaced "snapshot.storage.k8s.io" "v1" "volumesnapshots";
    #[add_on] VolumeSnapshotClass: Cluster "snapshot.storage.k8s.io" "v1" "volumesnapshotclasses";
    Policy: Cluster "plimsoll.dev" "v1" "policies";
    Rule: Cluster "plimsoll.dev" "v1" "rules";
    Exception: Cluster "plimsoll.dev" "v1" "exceptions";
    PodSecurityPolicy:
        Cluster "plimsoll.dev" "v1" "podsecuritypolicies", formerly "policy" "extensions";
}

/// All that Plimsoll knows of a kind. Only the group and name count when two are compared.
#[derive(Clone, Debug)]
pub struct KindDefinition {
    pub name: Cow<'static, str>,
    pub group: Cow<'static, str>,
    pub version: Cow<'static, str>,
    /// Empty where it is not known.
    pub plural: Cow<'static, str>,
    pub scope: Scope,
    /// Whether the kind is in the table, but only some clusters have it installed.
    pub is_add_on: bool,
    /// The groups that served the kind in older releases of Kubernetes.
    pub former_groups: &'static [&'static str],
    pub pods: Option<Pods>,
}

/// Whether the objects of a kind are namespaced or cluster-scoped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Namespaced,
    Cluster,
    Unknown,
}

/// Where a kind keeps its pod template, and how its pods are created and counted.
#[derive(Clone, Debug)]
pub struct Pods {
    /// The dotted path of the map that holds a pod's `metadata` and `spec`.
    pub template: Cow<'static, str>,
    pub count: Count,
    /// The dotted path of the replica count, if `count` is `Replicas`.
    pub replicas: Cow<'static, str>,
    /// The service account in `kube-system` that creates the pods. `None` where an operator does.
    pub controller: Option<&'static str>,
    pub controller_labels: ControllerLabels,
}

/// What decides how many pods an object keeps running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Never,
    One,
    Replicas,
    Parallelism,
    OnEachNode,
    AtTimes,
}

impl Kind {
    /// The kinds that configure Plimsoll.
    pub const OWN: &[Kind] = &[
        Kind::Policy,
        Kind::Rule,
        Kind::Exception,
        Kind::PodSecurityPolicy,
    ];

    /// Finds a kind in the table by its group and name, or else makes a custom kind. A kind of the
    /// same name in another group, such as Volcano's Job, is custom.
    pub fn new(group: &str, version: &str, name: &str) -> Kind {
        let is_served_by_group = |kind: &&Kind| {
            kind.group() == group || kind.definition().former_groups.contains(&group)
        };
        let mut namesakes = Self::BUILT_IN.iter().filter(|kind| kind.name() == name);
        if let Some(kind) = namesakes.find(is_served_by_group) {
            return kind.clone();
        }
        Kind::Custom(Arc::new(KindDefinition {
            name: name.to_owned().into(),
            group: group.to_owned().into(),
            version: version.to_owned().into(),
            plural: "".into(),
            scope: Scope::Unknown,
            is_add_on: false,
            former_groups: &[],
            pods: None,
        }))
    }

    /// The kind of an object with this `apiVersion` and `kind`.
    pub fn of(api_version: &str, name: &str) -> Kind {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self::new(group, version, name)
    }

    /// The kind CustomResourceDefinition.
    pub fn crd() -> Kind {
        Kind::new("apiextensions.k8s.io", "v1", "CustomResourceDefinition")
            .refined(|crd| crd.plural = "customresourcedefinitions".into())
    }

    /// A copy of a custom kind whose `KindDefinition` has been changed by `refine`. A built-in kind
    /// is returned unchanged.
    pub fn refined(&self, refine: impl FnOnce(&mut KindDefinition)) -> Kind {
        let mut refined = self.clone();
        if let Kind::Custom(definition) = &mut refined {
            refine(Arc::make_mut(definition));
        }
        refined
    }

    /// The same resource in another API version, for use in API calls. The result is a custom kind,
    /// so it equals no built-in kind.
    pub fn in_version(&self, version: &str) -> Kind {
        Kind::Custom(Arc::new(KindDefinition {
            version: version.to_owned().into(),
            ..self.definition().clone()
        }))
    }

    /// The first built-in kind of this name, whatever its group.
    pub fn named(name: &str) -> Option<&'static Kind> {
        Self::BUILT_IN.iter().find(|kind| kind.name() == name)
    }

    /// Whether the kind has a row in the table. Add-ons' kinds and Plimsoll's own can have one too.
    pub fn is_built_in(&self) -> bool {
        !matches!(self, Kind::Custom(_))
    }

    /// Whether the kind is in the table, but only some clusters have it installed.
    pub fn is_add_on(&self) -> bool {
        self.definition().is_add_on
    }

    /// Whether the kind is in the table, and is not marked as an add-on.
    pub fn is_of_kubernetes(&self) -> bool {
        self.is_built_in() && !self.is_add_on()
    }

    /// Whether this is one of the kinds that configure Plimsoll.
    pub fn is_own(&self) -> bool {
        Self::OWN.contains(self)
    }

    /// The name in an object's `kind` field, such as `Deployment`.
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    /// The API group. Empty for the core group.
    pub fn group(&self) -> &str {
        &self.definition().group
    }

    /// The API version without the group, such as `v1`.
    pub fn version(&self) -> &str {
        &self.definition().version
    }

    /// The value of an object's `apiVersion` field, such as `apps/v1`.
    pub fn api_version(&self) -> String {
        match self.group() {
            "" => self.version().to_owned(),
            group => format!("{group}/{}", self.version()),
        }
    }

    /// The name of the API resource, such as `deployments`. Empty if it is not known.
    pub fn plural(&self) -> &str {
        &self.definition().plural
    }

    /// The kind's plural or, if that is not known, the plurals that it may have, likeliest first.
    pub fn possible_plurals(&self) -> Vec<Cow<'_, str>> {
        if !self.plural().is_empty() {
            return vec![self.plural().into()];
        }
        let singular = self.name().to_lowercase();
        let others = ["", "s", "es"].map(|ending| format!("{singular}{ending}"));
        let all = std::iter::once(apis::plural_of(self.name())).chain(others);
        all.map(Cow::Owned).collect()
    }

    /// The plural. For an add-on or a custom kind the group follows, as in `rollouts.argoproj.io`,
    /// since two groups can share a plural.
    pub fn resource(&self) -> String {
        if !self.is_of_kubernetes() && !self.group().is_empty() {
            return format!("{}.{}", self.plural(), self.group());
        }
        self.plural().to_owned()
    }

    /// Whether the kind is namespaced or cluster-scoped, if that is known.
    pub fn scope(&self) -> Scope {
        self.definition().scope
    }

    /// Whether the kind is known to be namespaced.
    pub fn is_namespaced(&self) -> bool {
        self.scope() == Scope::Namespaced
    }

    /// Where the kind keeps its pod. Set for Pod, and for every kind with a pod template.
    pub fn pods(&self) -> Option<&Pods> {
        self.definition().pods.as_ref()
    }

    /// Whether the kind has a pod template.
    pub fn is_workload(&self) -> bool {
        self.pods().is_some() && *self != Kind::Pod
    }

    /// Whether the kind is a workload with a replica count, which its `scale` subresource sets.
    pub fn has_scale(&self) -> bool {
        self.pods()
            .is_some_and(|pods| pods.count == Count::Replicas)
    }

    /// The path of the map that holds a pod's `metadata` and `spec`. For a Pod, that is the root.
    pub fn pod_path(&self) -> Path {
        self.path_of(|pods| &pods.template)
    }

    /// The path of the replica count. It is only meaningful if `has_scale` is true.
    pub fn replicas_path(&self) -> Path {
        self.path_of(|pods| &pods.replicas)
    }

    fn path_of(&self, dotted: fn(&Pods) -> &Cow<'static, str>) -> Path {
        match self.pods().map(dotted) {
            Some(Cow::Borrowed(fields)) => Path::from(*fields),
            Some(Cow::Owned(fields)) => {
                let names = fields.split('.').map(str::to_owned);
                names.fold(Path::default(), Path::key)
            }
            None => Path::default(),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Ord for KindDefinition {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.name, &self.group).cmp(&(&other.name, &other.group))
    }
}

impl PartialOrd for KindDefinition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for KindDefinition {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for KindDefinition {}
