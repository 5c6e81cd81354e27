//! Pods and pod templates.

use std::fmt;
use std::ops::Deref;

use super::metadata::Metadata;
use super::patch::Shape;
use super::path::{Path, Segment};
use super::view::{FieldError, List, Map, Raw, Text, view};
use super::volume::Volume;

pub const SECCOMP_POD_ANNOTATION: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub const SECCOMP_ANNOTATION_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
pub const APPARMOR_ANNOTATION_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";

view! {
    pub struct PodObject<'a> {
        metadata: Metadata<'a> = "metadata",
        spec: PodSpec<'a> = "spec",
    }

    pub struct PodSpec<'a> {
        containers: List<ContainerSpec<'a>> = "containers",
        init_containers: List<ContainerSpec<'a>> = "initContainers",
        ephemeral_containers: List<ContainerSpec<'a>> = "ephemeralContainers",
        volumes: List<Volume<'a>> = "volumes",
        security: Security<'a> = "securityContext",
        host_network: bool = "hostNetwork",
        host_pid: bool = "hostPID",
        host_ipc: bool = "hostIPC",
        host_users: Option<bool> = "hostUsers",
        os: Named<'a> = "os",
        node_selector: Map<'a> = "nodeSelector",
        service_account_name: Text<'a> = "serviceAccountName",
        legacy_service_account: Text<'a> = "serviceAccount",
        automount_token: Option<bool> = "automountServiceAccountToken",
        runtime_class_name: Option<Text<'a>> = "runtimeClassName",
        dns_policy: Text<'a> = "dnsPolicy",
        dns_config: DnsConfig<'a> = "dnsConfig",
    }

    pub struct ContainerSpec<'a> {
        name: Text<'a> = "name",
        image: Text<'a> = "image",
        security: Security<'a> = "securityContext",
        ports: List<Port> = "ports",
        liveness_probe: Handler<'a> = "livenessProbe",
        readiness_probe: Handler<'a> = "readinessProbe",
        startup_probe: Handler<'a> = "startupProbe",
        lifecycle: Lifecycle<'a> = "lifecycle",
        volume_mounts: Raw<'a> = "volumeMounts",
        env: Raw<'a> = "env",
        command: Raw<'a> = "command",
        args: Raw<'a> = "args",
    }

    /// The security context of a pod or of a container. Rules read each field only where the API has it.
    pub struct Security<'a> {
        privileged: Option<bool> = "privileged",
        allow_privilege_escalation: Option<bool> = "allowPrivilegeEscalation",
        read_only_root: Option<bool> = "readOnlyRootFilesystem",
        run_as_non_root: Option<bool> = "runAsNonRoot",
        run_as_user: Option<i64> = "runAsUser",
        run_as_group: Option<i64> = "runAsGroup",
        fs_group: Option<i64> = "fsGroup",
        supplemental_groups: List<i64> = "supplementalGroups",
        capabilities: Capabilities<'a> = "capabilities",
        proc_mount: Option<Text<'a>> = "procMount",
        seccomp: Option<Box<Profile<'a>>> = "seccompProfile",
        apparmor: Option<Box<Profile<'a>>> = "appArmorProfile",
        selinux: Option<Box<SeLinux<'a>>> = "seLinuxOptions",
        windows: WindowsOptions = "windowsOptions",
        sysctls: List<Named<'a>> = "sysctls",
    }

    pub struct Capabilities<'a> {
        add: List<Text<'a>> = "add",
        drop: List<Text<'a>> = "drop",
    }

    pub struct Profile<'a> {
        kind: Text<'a> = "type",
        localhost: Text<'a> = "localhostProfile",
    }

    pub struct SeLinux<'a> {
        user: Text<'a> = "user",
        role: Text<'a> = "role",
        kind: Text<'a> = "type",
        level: Text<'a> = "level",
    }

    pub struct WindowsOptions {
        host_process: bool = "hostProcess",
    }

    pub struct Port {
        container_port: i32 = "containerPort",
        host_port: i32 = "hostPort",
    }

    pub struct Lifecycle<'a> {
        post_start: Handler<'a> = "postStart",
        pre_stop: Handler<'a> = "preStop",
    }

    pub struct Handler<'a> {
        http_get: Option<Box<Endpoint<'a>>> = "httpGet",
        tcp_socket: Option<Box<Endpoint<'a>>> = "tcpSocket",
    }

    pub struct Endpoint<'a> {
        host: Text<'a> = "host",
    }

    pub struct DnsConfig<'a> {
        options: List<Pair<'a>> = "options",
    }

    pub struct Pair<'a> {
        name: Text<'a> = "name",
        value: Text<'a> = "value",
    }

    pub struct Named<'a> {
        name: Text<'a> = "name",
    }

    pub struct Mount<'a> {
        name: Text<'a> = "name",
        mount_path: Text<'a> = "mountPath",
        read_only: bool = "readOnly",
    }
}

impl Profile<'_> {
    pub fn confines(&self) -> bool {
        self.kind == "RuntimeDefault" || self.kind == "Localhost"
    }
}

impl Security<'_> {
    /// Whether `allowPrivilegeEscalation: false` would be refused by the API server, or have no effect.
    pub fn must_escalate(&self) -> bool {
        self.privileged == Some(true)
            || self.capabilities.add.has("SYS_ADMIN")
            || self.capabilities.add.has("CAP_SYS_ADMIN")
    }
}

impl PodSpec<'_> {
    /// The field and name of each of the node's namespaces that the pod shares.
    pub fn host_namespaces(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let all = [
            (self.host_network, "hostNetwork", "network"),
            (self.host_pid, "hostPID", "process"),
            (self.host_ipc, "hostIPC", "IPC"),
        ];
        all.into_iter()
            .filter_map(|(shared, field, name)| shared.then_some((field, name)))
    }

    pub fn service_account(&self) -> Option<&str> {
        self.service_account_name
            .non_empty()
            .or(self.legacy_service_account.non_empty())
    }

    /// The regular and init containers' images, which are what an update can change in a running pod.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.init_containers
            .iter()
            .chain(self.containers.iter())
            .map(|container| &*container.image)
    }

    /// Each of these entries can draw a finding that quotes these names, so both need a bound. No real pod comes near.
    pub fn refuse_oversized(&self, base: &'static str) -> Result<(), FieldError> {
        const MOST_ENTRIES: usize = 10_000;
        const LONGEST_NAME: usize = 1024;
        let containers = || {
            self.containers
                .iter()
                .chain(&*self.init_containers)
                .chain(&*self.ephemeral_containers)
        };
        let of_containers: usize = containers()
            .map(|one| 1 + one.ports.len() + one.security.capabilities.add.len())
            .sum();
        let entries = of_containers
            + self.volumes.len()
            + self.security.sysctls.len()
            + self.security.supplemental_groups.len();
        let host_paths = self
            .volumes
            .iter()
            .filter_map(Volume::host_path)
            .map(|path| path.len());
        let longest = containers()
            .map(|one| one.name.len().max(one.image.len()))
            .chain(host_paths)
            .max();
        let cause = if entries > MOST_ENTRIES {
            format!(
                "too many entries to judge: {entries} containers, ports, capabilities, volumes, sysctls and groups, of at most {MOST_ENTRIES}"
            )
        } else if longest > Some(LONGEST_NAME) {
            format!(
                "a container's name, an image or a host path is longer than {LONGEST_NAME} bytes"
            )
        } else {
            return Ok(());
        };
        Err(FieldError::new(Path::from(base).key("spec"), cause))
    }

    /// Whether it declares Windows, which is the only sign that the API server and the standards accept.
    pub fn declares_windows(&self) -> bool {
        self.os.name == "windows"
    }

    /// Whether anything shows that it will run on Windows.
    pub fn runs_on_windows(&self) -> bool {
        self.declares_windows()
            || self
                .node_selector
                .get("kubernetes.io/os")
                .is_some_and(|os| *os == "windows")
            || self.security.windows.host_process
            || self
                .containers
                .iter()
                .any(|container| container.security.windows.host_process)
    }
}

/// Covers the parents of every field that a rule patches, which spares pods a full decode.
impl Shape for PodObject<'_> {
    fn has(&self, path: &[Segment]) -> bool {
        let key = |depth: usize| match path.get(depth) {
            Some(Segment::Key(key)) => &**key,
            _ => "",
        };
        let in_security = |security: &Security, depth| match (key(depth), key(depth + 1)) {
            ("", _) => security.present,
            ("capabilities", "") => security.capabilities.present,
            _ => false,
        };
        let containers = match (key(0), key(1), key(2)) {
            ("metadata", "", _) => return self.metadata.present,
            ("metadata", "annotations", "") => return self.metadata.annotations.present,
            ("spec", "", _) => return self.spec.present,
            ("spec", "dnsConfig", "") => return self.spec.dns_config.present,
            ("spec", "dnsConfig", "options") => return self.spec.dns_config.options.present,
            ("spec", "securityContext", _) => return in_security(&self.spec.security, 2),
            ("spec", "containers", _) => &self.spec.containers,
            ("spec", "initContainers", _) => &self.spec.init_containers,
            ("spec", "ephemeralContainers", _) => &self.spec.ephemeral_containers,
            _ => return false,
        };
        match (path.get(2), key(3)) {
            (Some(Segment::Index(index)), "securityContext") => containers
                .get(*index)
                .is_some_and(|container| in_security(&container.security, 4)),
            (_, field) => field.is_empty(),
        }
    }
}

/// A pod as rules see it: it knows its place in a Pod, Deployment or CronJob, and which containers are judged.
#[derive(Clone, Copy)]
pub struct Pod<'a> {
    pub metadata: &'a Metadata<'a>,
    pub spec: &'a PodSpec<'a>,
    base: &'static str,
    /// Set when only new ephemeral containers are judged: those that the pod had before.
    existing: Option<&'a [ContainerSpec<'a>]>,
}

impl<'a> Pod<'a> {
    pub fn new(object: &'a PodObject<'a>, base: &'static str) -> Self {
        Self {
            metadata: &object.metadata,
            spec: &object.spec,
            base,
            existing: None,
        }
    }

    pub fn only_ephemeral_beyond(self, existing: &'a [ContainerSpec<'a>]) -> Self {
        Self {
            existing: Some(existing),
            ..self
        }
    }

    /// False when the pod's own fields are out of scope, and cannot be patched.
    pub fn is_whole(&self) -> bool {
        self.existing.is_none()
    }

    pub fn is_template(&self) -> bool {
        !self.base.is_empty()
    }

    /// Whether this is CoreDNS itself. The label alone also fits kube-dns, and the name alone fits its autoscaler.
    pub fn coredns_container(&self) -> Option<Container<'a>> {
        let label = |key| {
            self.metadata
                .label(key)
                .is_some_and(|value| value == "kube-dns" || value.ends_with("coredns"))
        };
        let is_server = |container: &Container| {
            let name = container
                .image
                .split('@')
                .next()
                .and_then(|image| image.rsplit('/').next()?.split(':').next());
            name.is_some_and(|name| name == "coredns" || name.ends_with("-coredns"))
        };
        let mut servers = self
            .containers()
            .filter(|container| container.list == "containers")
            .filter(is_server);
        (label("k8s-app") || label("app.kubernetes.io/name")).then(|| servers.next())?
    }

    pub fn path(&self, fields: &'static str) -> Path {
        Path::from(self.base).join(fields)
    }

    pub fn annotation_path(&self, key: &str) -> Path {
        self.path("metadata.annotations").key(key.to_owned())
    }

    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        let Self {
            base,
            spec,
            existing,
            ..
        } = *self;
        let lists = [
            ("initContainers", &spec.init_containers),
            ("containers", &spec.containers),
            ("ephemeralContainers", &spec.ephemeral_containers),
        ];
        let all = lists.into_iter().flat_map(move |(list, containers)| {
            containers
                .iter()
                .enumerate()
                .map(move |(index, spec)| Container {
                    spec,
                    base,
                    list,
                    index,
                })
        });
        all.filter(move |container| {
            existing.is_none_or(|existing| {
                container.is_ephemeral() && existing.iter().all(|old| old.name != container.name)
            })
        })
    }

    /// The pod's security context, then each container's.
    pub fn security_contexts(
        &self,
    ) -> impl Iterator<Item = (Holder<'a>, &'a Security<'a>)> + use<'a> {
        let containers = self
            .containers()
            .map(|container| (Holder::Container(container), &container.spec.security));
        std::iter::once((Holder::Pod(self.base), &self.spec.security)).chain(containers)
    }

    /// A container's value for a field, else the pod's, with the place where it is written.
    pub fn effective<T>(
        &self,
        container: Container<'a>,
        field: impl Fn(&Security) -> Option<T>,
    ) -> Option<(Holder<'a>, T)> {
        let own = field(&container.security).map(|value| (container.into(), value));
        own.or_else(|| field(&self.spec.security).map(|value| (self.holder(), value)))
    }

    /// The pod's value for an inherited field, set or not, and each container's own. Where only new containers are
    /// judged, each stands in for the pod.
    pub fn profiles<T: Copy>(
        &self,
        field: impl Fn(&'a Security<'a>) -> Option<T>,
    ) -> Vec<(Holder<'a>, Option<T>)> {
        let inherited = field(&self.spec.security);
        let place = |(holder, security)| match (holder, field(security), self.is_whole()) {
            (Holder::Pod(_), _, false) | (Holder::Container(_), None, true) => None,
            (_, own, _) => Some((holder, own.or(inherited))),
        };
        self.security_contexts().filter_map(place).collect()
    }

    pub fn holder(&self) -> Holder<'a> {
        Holder::Pod(self.base)
    }

    /// The node's ports that a container opens. Under `hostNetwork` the API server copies each `containerPort`.
    pub fn host_ports(
        &self,
        container: Container<'a>,
    ) -> impl Iterator<Item = (Path, i32)> + use<'a> {
        let host_network = self.spec.host_network;
        container
            .spec
            .ports
            .iter()
            .enumerate()
            .filter_map(move |(index, port)| {
                let implied = host_network && port.host_port == 0;
                let (number, field) = if implied {
                    (port.container_port, "containerPort")
                } else {
                    (port.host_port, "hostPort")
                };
                (number != 0).then(|| (container.path("ports").index(index).key(field), number))
            })
    }

    /// The annotation that names a profile for one container.
    pub fn container_annotation(&self, prefix: &str, container: &Container) -> Option<&'a str> {
        let mut annotations = self.metadata.annotations.iter();
        annotations.find_map(|(key, value)| {
            (key.strip_prefix(prefix)? == &*container.name).then_some(&**value)
        })
    }
}

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub spec: &'a ContainerSpec<'a>,
    base: &'static str,
    list: &'static str,
    index: usize,
}

impl Container<'_> {
    pub fn path(&self, fields: &'static str) -> Path {
        Path::from(self.base)
            .key("spec")
            .key(self.list)
            .index(self.index)
            .join(fields)
    }

    pub fn is_ephemeral(&self) -> bool {
        self.list == "ephemeralContainers"
    }
}

impl<'a> Deref for Container<'a> {
    type Target = ContainerSpec<'a>;

    fn deref(&self) -> &Self::Target {
        self.spec
    }
}

impl fmt::Display for Container<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let role = match self.list {
            "initContainers" => "init ",
            "ephemeralContainers" => "ephemeral ",
            _ => "",
        };
        write!(formatter, "{role}container {:?}", self.name)
    }
}

/// What a security context belongs to.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Pod(&'static str),
    Container(Container<'a>),
}

impl Holder<'_> {
    /// The path of fields inside the security context.
    pub fn path(&self, fields: &'static str) -> Path {
        match self {
            Holder::Pod(base) => Path::from(*base).join("spec.securityContext").join(fields),
            Holder::Container(container) => container.path("securityContext").join(fields),
        }
    }
}

impl<'a> From<Container<'a>> for Holder<'a> {
    fn from(container: Container<'a>) -> Self {
        Holder::Container(container)
    }
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Holder::Pod(_) => formatter.write_str("the pod"),
            Holder::Container(container) => container.fmt(formatter),
        }
    }
}
