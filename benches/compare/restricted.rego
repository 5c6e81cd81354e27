# The restricted Pod Security Standard at its latest version, for pods.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {
		"uid": input.request.uid,
		"allowed": count(broken) == 0,
		"status": {"message": concat(", ", broken)},
	},
}

spec := input.request.object.spec

containers := [container |
	some list in ["initContainers", "containers", "ephemeralContainers"]
	some container in spec[list]
]

contexts := [holder.securityContext | some holder in array.concat([spec], containers)]

windows if spec.os.name == "windows"

user_namespace if spec.hostUsers == false

confined := {"RuntimeDefault", "Localhost"}

volume_kinds := {
	"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image",
	"persistentVolumeClaim", "projected", "secret",
}

safe_sysctls := {
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies",
	"net.ipv4.ping_group_range", "net.ipv4.ip_unprivileged_port_start",
	"net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout",
	"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_rmem",
	"net.ipv4.tcp_wmem", "net.ipv4.tcp_slow_start_after_idle", "net.ipv4.tcp_notsent_lowat",
}

broken contains "host-process" if contexts[_].windowsOptions.hostProcess

broken contains "host-namespaces" if {
	some field in ["hostNetwork", "hostPID", "hostIPC"]
	spec[field]
}

broken contains "privileged" if containers[_].securityContext.privileged

broken contains "capabilities" if {
	not windows
	containers[_].securityContext.capabilities.add[_] != "NET_BIND_SERVICE"
}

broken contains "capabilities" if {
	not windows
	some container in containers
	not "ALL" in object.get(container, ["securityContext", "capabilities", "drop"], [])
}

broken contains "volume-types" if {
	some kind, _ in spec.volumes[_]
	not kind in volume_kinds
}

broken contains "host-ports" if containers[_].ports[_].hostPort != 0

broken contains "host-probes" if {
	some probe in ["livenessProbe", "readinessProbe", "startupProbe"]
	containers[_][probe][_].host != ""
}

broken contains "host-probes" if containers[_].lifecycle[_][_].host != ""

broken contains "apparmor" if {
	type := contexts[_].appArmorProfile.type
	not type in confined
}

broken contains "apparmor" if {
	some key, profile in input.request.object.metadata.annotations
	startswith(key, "container.apparmor.security.beta.kubernetes.io/")
	not profile in {"", "runtime/default"}
	not startswith(profile, "localhost/")
}

broken contains "selinux" if {
	type := contexts[_].seLinuxOptions.type
	not type in {"", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
}

broken contains "selinux" if {
	some field in ["user", "role"]
	contexts[_].seLinuxOptions[field] != ""
}

broken contains "proc-mount" if containers[_].securityContext.procMount != "Default"

broken contains "seccomp" if {
	not windows
	type := contexts[_].seccompProfile.type
	not type in confined
}

broken contains "seccomp" if {
	not windows
	not spec.securityContext.seccompProfile
	some container in containers
	not container.securityContext.seccompProfile
}

broken contains "sysctls" if {
	name := spec.securityContext.sysctls[_].name
	not name in safe_sysctls
}

broken contains "privilege-escalation" if {
	not windows
	some container in containers
	object.get(container, ["securityContext", "allowPrivilegeEscalation"], true)
}

broken contains "run-as-non-root" if {
	not user_namespace
	contexts[_].runAsNonRoot == false
}

broken contains "run-as-non-root" if {
	not user_namespace
	not spec.securityContext.runAsNonRoot
	some container in containers
	not container.securityContext.runAsNonRoot
}

broken contains "run-as-user" if {
	not user_namespace
	contexts[_].runAsUser == 0
}
