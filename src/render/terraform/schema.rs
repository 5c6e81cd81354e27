//! How the Kubernetes provider's typed resources differ from the objects that they create.
//!
//! An attribute that is not listed here is its field's name in snake case, and a block that is not
//! listed stands for one map.

use serde_json::{Value, json};

/// Each type without `kubernetes_` and without its version, and the `apiVersion` and `kind` that it
/// creates.
const TYPES: &[(&str, &str, &str)] = &[
    ("cluster_role", RBAC, "ClusterRole"),
    ("cluster_role_binding", RBAC, "ClusterRoleBinding"),
    ("config_map", "v1", "ConfigMap"),
    ("cron_job", "batch/v1", "CronJob"),
    ("daemon_set", "apps/v1", "DaemonSet"),
    ("daemonset", "apps/v1", "DaemonSet"),
    ("default_service_account", "v1", "ServiceAccount"),
    ("deployment", "apps/v1", "Deployment"),
    (
        "horizontal_pod_autoscaler",
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
    ),
    ("ingress", "networking.k8s.io/v1", "Ingress"),
    ("job", "batch/v1", "Job"),
    ("limit_range", "v1", "LimitRange"),
    ("namespace", "v1", "Namespace"),
    ("persistent_volume", "v1", "PersistentVolume"),
    ("persistent_volume_claim", "v1", "PersistentVolumeClaim"),
    ("pod", "v1", "Pod"),
    ("pod_disruption_budget", "policy/v1", "PodDisruptionBudget"),
    ("replication_controller", "v1", "ReplicationController"),
    ("role", RBAC, "Role"),
    ("role_binding", RBAC, "RoleBinding"),
    ("service", "v1", "Service"),
    ("service_account", "v1", "ServiceAccount"),
    ("stateful_set", "apps/v1", "StatefulSet"),
    ("storage_class", "storage.k8s.io/v1", "StorageClass"),
];

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// The types that use an API version which Kubernetes has removed.
const OF_REMOVED_APIS: &[(&str, &str)] = &[
    ("cron_job", "batch/v1beta1"),
    ("horizontal_pod_autoscaler_v2beta2", "autoscaling/v2beta2"),
    ("ingress", "extensions/v1beta1"),
    ("pod_disruption_budget", "policy/v1beta1"),
];

/// The blocks that are the items of a list, and that list's field. A name of the form
/// `parent.block` holds only within that parent.
const LISTS: &[(&str, &str)] = &[
    ("allowed_topologies", "allowedTopologies"),
    ("cluster_role_selectors", "clusterRoleSelectors"),
    ("container", "containers"),
    ("env", "env"),
    ("env_from", "envFrom"),
    ("host_aliases", "hostAliases"),
    ("http.path", "paths"),
    ("http_header", "httpHeaders"),
    ("image_pull_secret", "imagePullSecrets"),
    ("image_pull_secrets", "imagePullSecrets"),
    ("init_container", "initContainers"),
    ("items", "items"),
    ("limit", "limits"),
    ("match_expressions", "matchExpressions"),
    ("match_fields", "matchFields"),
    ("match_label_expressions", "matchLabelExpressions"),
    ("node_selector_term", "nodeSelectorTerms"),
    ("on_pod_condition", "onPodConditions"),
    ("option", "options"),
    (
        "pod_affinity.required_during_scheduling_ignored_during_execution",
        REQUIRED,
    ),
    (
        "pod_anti_affinity.required_during_scheduling_ignored_during_execution",
        REQUIRED,
    ),
    ("policy", "policies"),
    ("container.port", "ports"),
    ("init_container.port", "ports"),
    ("spec.port", "ports"),
    (
        "preferred_during_scheduling_ignored_during_execution",
        PREFERRED,
    ),
    ("readiness_gate", "readinessGates"),
    ("rule", "rules"),
    (".secret", "secrets"),
    ("sources", "sources"),
    ("spec.metric", "metrics"),
    ("spec.volume_claim_template", "volumeClaimTemplates"),
    ("subject", "subjects"),
    ("sysctl", "sysctls"),
    ("tls", "tls"),
    ("toleration", "tolerations"),
    ("topology_spread_constraint", "topologySpreadConstraints"),
    ("spec.volume", "volumes"),
    ("volume_device", "volumeDevices"),
    ("volume_mount", "volumeMounts"),
];

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The attributes and blocks whose fields are not simply their names in camel case.
const RENAMED: &[(&str, &str)] = &[
    ("ceph_fs", "cephfs"),
    ("ceph_monitors", "monitors"),
    ("client_ip", "clientIP"),
    ("cluster_ip", "clusterIP"),
    ("cluster_ips", "clusterIPs"),
    ("data_disk_uri", "diskURI"),
    ("dataset_uuid", "datasetUUID"),
    ("downward_api", "downwardAPI"),
    ("endpoints_name", "endpoints"),
    ("external_ips", "externalIPs"),
    ("host_ip", "hostIP"),
    ("host_ipc", "hostIPC"),
    ("host_pid", "hostPID"),
    ("load_balancer_ip", "loadBalancerIP"),
    ("non_resource_urls", "nonResourceURLs"),
    ("pd_id", "pdID"),
    ("rados_user", "user"),
    ("rbd_image", "image"),
    ("rbd_pool", "pool"),
    ("run_as_username", "runAsUserName"),
    ("storage_provisioner", "provisioner"),
    (
        "target_cpu_utilization_percentage",
        "targetCPUUtilizationPercentage",
    ),
    ("target_ww_ns", "targetWWNs"),
    ("timezone", "timeZone"),
    ("volume_id", "volumeID"),
];

/// The attributes that configure the provider, or that only the API server sets.
const NOT_SENT: &[&str] = &[
    ".default_secret_name",
    ".id",
    ".status",
    ".target_state",
    ".timeouts",
    "metadata.generation",
    "metadata.resource_version",
    "metadata.self_link",
    "metadata.uid",
];

/// The attributes that the plan shows as unknown if they are left out, because the provider then
/// reads them from the stored object.
const COMPUTED: &[&str] = &[
    ".rule",
    "api_group",
    "behavior",
    "claim_ref",
    "client_ip",
    "cluster_ip",
    "cluster_ips",
    "completion_mode",
    "controller_expand_secret_ref.namespace",
    "controller_publish_secret_ref.namespace",
    "default_request",
    "external_traffic_policy",
    "health_check_node_port",
    "hostname",
    "image_pull_policy",
    "image_pull_secrets",
    "ingress_class_name",
    "internal_traffic_policy",
    "ip_families",
    "ip_family_policy",
    "keyring",
    "kind",
    "limits",
    "metadata.labels",
    "metadata.name",
    "metric",
    "node_name",
    "node_port",
    "node_publish_secret_ref.namespace",
    "node_stage_secret_ref.namespace",
    "persistent_volume_claim_retention_policy",
    "pod_management_policy",
    "readiness_gate",
    "replicas",
    "requests",
    "resources",
    "restart_policy",
    "revision_history_limit",
    "rolling_update",
    "scale_down",
    "scale_up",
    "scheduler_name",
    "secret_ref.namespace",
    "selector",
    "service_account_name",
    "service_port",
    "session_affinity_config",
    "storage_class_name",
    "strategy",
    "target_cpu_utilization_percentage",
    "target_port",
    "termination_message_policy",
    "timeout_seconds",
    "volume_mode",
    "volume_name",
];

/// The attributes that are texts in Terraform, and numbers in Kubernetes if they look like one.
const NUMBERS: &[&str] = &[
    "fs_group",
    "max_surge",
    "max_unavailable",
    "min_available",
    "port",
    "replicas",
    "run_as_group",
    "run_as_user",
    "service_port",
    "target_port",
    "toleration_seconds",
    "ttl_seconds_after_finished",
];

/// The numbers for which the provider sends 0. It leaves out any other that is 0.
const MAY_BE_ZERO: &[&str] = &[
    "backoff_limit",
    "failed_jobs_history_limit",
    "lun",
    "parallelism",
    "partition",
    "progress_deadline_seconds",
    "replicas",
    "revision_history_limit",
    "stabilization_window_seconds",
    "successful_jobs_history_limit",
    "termination_grace_period_seconds",
];

/// The flags that the provider sends as false if they are left out.
const FALSE_IF_LEFT_OUT: &[&str] = &[
    "immutable",
    "manual_selector",
    "optional",
    "run_as_non_root",
];

/// An attribute or a block, within the block `parent`. A resource itself is the parent `""`.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub parent: &'a str,
    pub own: &'a str,
}

/// The `apiVersion` and `kind` of a typed resource. `None` if its type is not known.
pub fn api_of(resource_type: &str) -> Option<(&'static str, &'static str)> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    let versions = ["_v1", "_v2", "_v2beta2"];
    let plain = versions
        .iter()
        .find_map(|it| name.strip_suffix(it))
        .unwrap_or(name);
    let (_, version, kind) = TYPES.iter().find(|it| it.0 == plain)?;
    let removed = OF_REMOVED_APIS.iter().find(|it| it.0 == name);
    Some((removed.map_or(version, |it| it.1), kind))
}

impl Name<'_> {
    fn is(self, listed: &str) -> bool {
        listed
            .split_once('.')
            .map_or(listed == self.own, |it| it == (self.parent, self.own))
    }

    fn is_in(self, list: &[&str]) -> bool {
        list.iter().any(|it| self.is(it))
    }

    /// The field that holds these blocks, if that is a list.
    pub fn list(self) -> Option<&'static str> {
        LISTS.iter().find(|it| self.is(it.0)).map(|it| it.1)
    }

    /// The name of its field in the object.
    pub fn field(self) -> String {
        if let Some((_, field)) = RENAMED.iter().find(|it| self.is(it.0)) {
            return (*field).to_owned();
        }
        let mut words = self.own.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |name, word| {
            let (initial, rest) = word.split_at_checked(1).unwrap_or((word, ""));
            name + &initial.to_uppercase() + rest
        })
    }

    /// Whether the provider puts it into the object.
    pub fn is_sent(self) -> bool {
        !self.is_in(NOT_SENT) && !self.own.starts_with("wait_")
    }

    /// Whether the plan shows it as unknown if it is left out of a resource of this kind.
    pub fn is_computed(self, kind: &str) -> bool {
        let is_in_pod = self.parent == "spec" && self.own != "container";
        self.is_in(COMPUTED) || kind == "ReplicationController" && is_in_pod
    }

    /// What the provider sends if it is left out of a resource of this kind, if it sends anything.
    pub fn if_left_out(self, kind: &str) -> Option<Value> {
        match (kind, self.own) {
            ("HorizontalPodAutoscaler", "behavior") => Some(json!({})),
            ("ReplicationController", "termination_grace_period_seconds")
            | ("StatefulSet", "revision_history_limit") => Some(json!(0)),
            _ => self.is_in(FALSE_IF_LEFT_OUT).then_some(json!(false)),
        }
    }

    /// The number that the provider makes of a text, if it makes one.
    pub fn number(self, text: &str) -> Option<i64> {
        match self.own {
            "default_mode" | "mode" => i64::from_str_radix(text, 8).ok(),
            _ => text.parse().ok().filter(|_| self.is_in(NUMBERS)),
        }
    }

    /// Whether the provider sends the number 0.
    pub fn may_be_zero(self) -> bool {
        self.is_in(MAY_BE_ZERO)
    }
}
