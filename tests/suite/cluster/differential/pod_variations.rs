//! Small changes to a pod, on both sides of every control of the Pod Security Standards.

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Variation {
    /// Merged into the pod's spec.
    Spec(Value),
    /// Merged into one regular or init container.
    Container(Value),
    /// Merged into the security context of the pod or of one container.
    Context(Value),
    /// The seccomp annotation of the pod or of one container.
    SeccompAnnotation(&'static str),
    /// The AppArmor annotation of one container.
    AppArmorAnnotation(&'static str),
    Sysctl(&'static str),
    Volume(Value),
    Windows,
    WindowsHostProcess,
}

use Variation::*;

/// A version at which the standards changed, and the variations that it judges differently.
pub struct Gate {
    pub minor: u32,
    pub variations: Vec<Variation>,
}

pub fn gates() -> Vec<Gate> {
    let gate = |minor, variations| Gate { minor, variations };
    let keepalive = [
        "net.ipv4.tcp_keepalive_time",
        "net.ipv4.tcp_keepalive_intvl",
        "net.ipv4.tcp_keepalive_probes",
        "net.ipv4.tcp_fin_timeout",
    ];
    let engine = json!({"seLinuxOptions": {"type": "container_engine_t"}});
    vec![
        gate(8, privilege_escalation()),
        gate(19, seccomp()),
        gate(22, capabilities()),
        gate(23, users()),
        gate(25, vec![Windows, WindowsHostProcess]),
        gate(27, vec![Sysctl("net.ipv4.ip_local_reserved_ports")]),
        gate(29, keepalive.map(Sysctl).into()),
        gate(31, vec![Context(engine)]),
        gate(
            32,
            vec![Sysctl("net.ipv4.tcp_rmem"), Sysctl("net.ipv4.tcp_wmem")],
        ),
        gate(34, probes()),
    ]
}

/// The variations that no version judges differently, in groups that are equally likely.
pub fn ungated() -> Vec<Vec<Variation>> {
    vec![
        host_namespaces(),
        host_ports(),
        privileges(),
        non_root(),
        apparmor(),
        selinux(),
        sysctls(),
        volumes(),
    ]
}

fn in_container(context: Value) -> Variation {
    Container(json!({"securityContext": context}))
}

fn privilege_escalation() -> Vec<Variation> {
    let allow = |value| in_container(json!({"allowPrivilegeEscalation": value}));
    [Some(true), Some(false), None].map(allow).into()
}

fn profiles() -> [Value; 4] {
    [
        json!({"type": "Unconfined", "localhostProfile": null}),
        json!({"type": "RuntimeDefault", "localhostProfile": null}),
        json!({"type": "Localhost", "localhostProfile": "own"}),
        Value::Null,
    ]
}

fn seccomp() -> Vec<Variation> {
    let fields = profiles().map(|profile| Context(json!({"seccompProfile": profile})));
    let annotations = [
        "unconfined",
        "runtime/default",
        "docker/default",
        "localhost/own",
    ];
    [fields, annotations.map(SeccompAnnotation)].concat()
}

fn apparmor() -> Vec<Variation> {
    let fields = profiles().map(|profile| Context(json!({"appArmorProfile": profile})));
    let annotations = ["unconfined", "runtime/default", "localhost/own", ""];
    [fields, annotations.map(AppArmorAnnotation)].concat()
}

fn capabilities() -> Vec<Variation> {
    let rest_of_baseline = "AUDIT_WRITE DAC_OVERRIDE FOWNER FSETID KILL MKNOD \
                            SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
    [
        json!({"add": ["NET_BIND_SERVICE"]}),
        json!({"add": ["CHOWN"]}),
        json!({"add": rest_of_baseline.split(' ').collect::<Vec<_>>()}),
        json!({"add": ["NET_RAW"]}),
        json!({"add": ["KILL", "SYS_ADMIN"]}),
        json!({"add": ["CAP_CHOWN"]}),
        json!({"add": ["chown"]}),
        json!({"add": ["ALL"]}),
        json!({"drop": ["all"]}),
        json!({"drop": ["NET_RAW"]}),
        json!({"drop": ["NET_RAW", "ALL"]}),
        Value::Null,
    ]
    .map(|capabilities| in_container(json!({"capabilities": capabilities})))
    .into()
}

fn users() -> Vec<Variation> {
    [0, 1000]
        .map(|user| Context(json!({"runAsUser": user})))
        .into()
}

fn non_root() -> Vec<Variation> {
    let require = |value| Context(json!({"runAsNonRoot": value}));
    [Some(true), Some(false), None].map(require).into()
}

fn probes() -> Vec<Variation> {
    let mut variations = Vec::new();
    for host in ["192.0.2.1", ""] {
        for action in ["httpGet", "tcpSocket"] {
            // The null removes an earlier variation's action, since a handler may have only one.
            let mut handler = json!({"httpGet": null, "tcpSocket": null});
            handler[action] = json!({"host": host, "port": 80});
            for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
                variations.push(Container(json!({probe: handler})));
            }
            for hook in ["postStart", "preStop"] {
                variations.push(Container(json!({"lifecycle": {hook: handler}})));
            }
        }
    }
    variations
}

fn host_namespaces() -> Vec<Variation> {
    ["hostNetwork", "hostPID", "hostIPC", "hostUsers"]
        .into_iter()
        .flat_map(|field| [true, false].map(|value| Spec(json!({field: value}))))
        .collect()
}

fn host_ports() -> Vec<Variation> {
    [
        json!({"containerPort": 80}),
        json!({"containerPort": 81, "hostPort": 0}),
        json!({"containerPort": 82, "hostPort": 82}),
        json!({"containerPort": 53, "hostPort": 53, "protocol": "UDP"}),
    ]
    .map(|port| Container(json!({"ports": [port]})))
    .into()
}

fn privileges() -> Vec<Variation> {
    [
        json!({"privileged": true}),
        json!({"privileged": false}),
        json!({"procMount": "Unmasked"}),
        json!({"procMount": "Default"}),
    ]
    .map(in_container)
    .into()
}

fn selinux() -> Vec<Variation> {
    [
        json!({"type": "container_t"}),
        json!({"type": "container_init_t"}),
        json!({"type": "container_kvm_t"}),
        json!({"type": "spc_t"}),
        json!({"user": "system_u"}),
        json!({"role": "system_r"}),
        json!({"level": "s0:c1"}),
    ]
    .map(|options| Context(json!({"seLinuxOptions": options})))
    .into()
}

fn sysctls() -> Vec<Variation> {
    [
        "kernel.shm_rmid_forced",
        "net.ipv4.ip_local_port_range",
        "net.ipv4.ip_unprivileged_port_start",
        "net.ipv4.ping_group_range",
        "net.ipv4.tcp_syncookies",
        "net/ipv4/tcp_syncookies",
        "net.ipv4.tcp_notsent_lowat",
        "net.core.somaxconn",
        "kernel.msgmax",
    ]
    .map(Sysctl)
    .into()
}

fn volumes() -> Vec<Variation> {
    let size = json!({"requests": {"storage": "1Gi"}});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": size});
    [
        json!({}),
        json!({"emptyDir": {}}),
        json!({"configMap": {"name": "settings"}}),
        json!({"secret": {"secretName": "token"}}),
        json!({"downwardAPI": {}}),
        json!({"projected": {"sources": []}}),
        json!({"csi": {"driver": "disk.example.com"}}),
        json!({"persistentVolumeClaim": {"claimName": "data"}}),
        json!({"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}),
        json!({"hostPath": {"path": "/var/log"}}),
        json!({"hostPath": {"path": "/", "type": "Directory"}}),
        json!({"nfs": {"server": "nfs.example.com", "path": "/"}}),
        json!({"flexVolume": {"driver": "example.com/lvm"}}),
        json!({"gitRepo": {"repository": "example.com/repository"}}),
    ]
    .map(Volume)
    .into()
}
