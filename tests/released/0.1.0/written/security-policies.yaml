apiVersion: plimsoll.dev/v1
kind: PodSecurityPolicy
metadata:
  name: every-field
  annotations:
    seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default,localhost/audit.json
    seccomp.security.alpha.kubernetes.io/defaultProfileName: runtime/default
    apparmor.security.beta.kubernetes.io/allowedProfileNames: runtime/default
    apparmor.security.beta.kubernetes.io/defaultProfileName: runtime/default
spec:
  privileged: false
  hostNetwork: true
  hostPID: true
  hostIPC: true
  hostPorts: [{min: 8000, max: 8100}]
  volumes: [hostPath, flexVolume, csi, emptyDir, projected]
  allowedHostPaths: [{pathPrefix: /var/log, readOnly: true}]
  allowedFlexVolumes: [{driver: example.com/lvm}]
  allowedCSIDrivers: [{name: secrets.example.com}]
  runAsUser: {rule: MustRunAs, ranges: [{min: 1000, max: 1999}]}
  runAsGroup: {rule: MustRunAs, ranges: [{min: 2000, max: 2999}]}
  fsGroup: {rule: MustRunAs, ranges: [{min: 3000, max: 3999}]}
  supplementalGroups: {rule: MayRunAs, ranges: [{min: 4000, max: 4999}]}
  seLinux:
    rule: MustRunAs
    seLinuxOptions: {user: system_u, role: system_r, type: container_t, level: "s0:c1,c2"}
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  defaultAllowPrivilegeEscalation: false
  defaultAddCapabilities: [CHOWN]
  requiredDropCapabilities: [NET_RAW]
  allowedCapabilities: [NET_ADMIN]
  allowedProcMountTypes: [Default, Unmasked]
  allowedUnsafeSysctls: ["kernel.msg*"]
  forbiddenSysctls: [kernel.shm_rmid_forced]
  runtimeClass: {allowedRuntimeClassNames: [sandbox], defaultRuntimeClassName: sandbox}
---
# Nulls, a range with no start, and empty maps and lists.
apiVersion: plimsoll.dev/v1
kind: PodSecurityPolicy
metadata: {name: odd, annotations: {}}
spec:
  privileged: null
  hostPorts: [{max: 100}]
  volumes: [nfs]
  allowedHostPaths: []
  allowedCapabilities: null
  allowPrivilegeEscalation: null
  runAsUser: {rule: MustRunAsNonRoot, ranges: null}
  runAsGroup: null
  fsGroup: {rule: RunAsAny, ranges: []}
  supplementalGroups: {rule: RunAsAny}
  seLinux: {rule: RunAsAny, seLinuxOptions: {}}
  runtimeClass: null
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: legacy, creationTimestamp: null}
spec:
  privileged: true
  volumes: [secret]
  runAsUser: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
  supplementalGroups: {rule: RunAsAny}
  seLinux: {rule: RunAsAny}
---
apiVersion: extensions/v1beta1
kind: PodSecurityPolicy
metadata: {name: oldest}
spec:
  allowedCapabilities: ["*"]
  volumes: [cephFS]
  runAsUser: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
  supplementalGroups: {rule: RunAsAny}
  seLinux: {rule: RunAsAny}
