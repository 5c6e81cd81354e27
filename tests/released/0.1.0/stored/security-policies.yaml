apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: PodSecurityPolicy
  metadata:
    annotations:
      apparmor.security.beta.kubernetes.io/allowedProfileNames: runtime/default
      apparmor.security.beta.kubernetes.io/defaultProfileName: runtime/default
      seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default,localhost/audit.json
      seccomp.security.alpha.kubernetes.io/defaultProfileName: runtime/default
    creationTimestamp: "2026-12-25T18:59:51Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:apparmor.security.beta.kubernetes.io/allowedProfileNames: {}
            f:apparmor.security.beta.kubernetes.io/defaultProfileName: {}
            f:seccomp.security.alpha.kubernetes.io/allowedProfileNames: {}
            f:seccomp.security.alpha.kubernetes.io/defaultProfileName: {}
        f:spec:
          .: {}
          f:allowPrivilegeEscalation: {}
          f:allowedCSIDrivers: {}
          f:allowedCapabilities: {}
          f:allowedFlexVolumes: {}
          f:allowedHostPaths: {}
          f:allowedProcMountTypes: {}
          f:allowedUnsafeSysctls: {}
          f:defaultAddCapabilities: {}
          f:defaultAllowPrivilegeEscalation: {}
          f:forbiddenSysctls: {}
          f:fsGroup:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:hostIPC: {}
          f:hostNetwork: {}
          f:hostPID: {}
          f:hostPorts: {}
          f:privileged: {}
          f:readOnlyRootFilesystem: {}
          f:requiredDropCapabilities: {}
          f:runAsGroup:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:runAsUser:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:runtimeClass:
            .: {}
            f:allowedRuntimeClassNames: {}
            f:defaultRuntimeClassName: {}
          f:seLinux:
            .: {}
            f:rule: {}
            f:seLinuxOptions:
              .: {}
              f:level: {}
              f:role: {}
              f:type: {}
              f:user: {}
          f:supplementalGroups:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:volumes: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:51Z"
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: unknown
      operation: Update
      subresource: status
      time: "2026-12-25T18:59:51Z"
    name: every-field
    resourceVersion: "265"
    uid: a938ee23-6795-4d47-94bb-9e3c74128b5e
  spec:
    allowPrivilegeEscalation: false
    allowedCSIDrivers:
    - name: secrets.example.com
    allowedCapabilities:
    - NET_ADMIN
    allowedFlexVolumes:
    - driver: example.com/lvm
    allowedHostPaths:
    - pathPrefix: /var/log
      readOnly: true
    allowedProcMountTypes:
    - Default
    - Unmasked
    allowedUnsafeSysctls:
    - kernel.msg*
    defaultAddCapabilities:
    - CHOWN
    defaultAllowPrivilegeEscalation: false
    forbiddenSysctls:
    - kernel.shm_rmid_forced
    fsGroup:
      ranges:
      - max: 3999
        min: 3000
      rule: MustRunAs
    hostIPC: true
    hostNetwork: true
    hostPID: true
    hostPorts:
    - max: 8100
      min: 8000
    privileged: false
    readOnlyRootFilesystem: true
    requiredDropCapabilities:
    - NET_RAW
    runAsGroup:
      ranges:
      - max: 2999
        min: 2000
      rule: MustRunAs
    runAsUser:
      ranges:
      - max: 1999
        min: 1000
      rule: MustRunAs
    runtimeClass:
      allowedRuntimeClassNames:
      - sandbox
      defaultRuntimeClassName: sandbox
    seLinux:
      rule: MustRunAs
      seLinuxOptions:
        level: s0:c1,c2
        role: system_r
        type: container_t
        user: system_u
    supplementalGroups:
      ranges:
      - max: 4999
        min: 4000
      rule: MayRunAs
    volumes:
    - hostPath
    - flexVolume
    - csi
    - emptyDir
    - projected
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:51Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: PodSecurityPolicy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"PodSecurityPolicy","metadata":{"annotations":{},"name":"legacy"},"spec":{"fsGroup":{"rule":"RunAsAny"},"privileged":true,"runAsUser":{"rule":"RunAsAny"},"seLinux":{"rule":"RunAsAny"},"supplementalGroups":{"rule":"RunAsAny"},"volumes":["secret"]}}
    creationTimestamp: "2026-12-25T18:59:51Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:fsGroup:
            .: {}
            f:rule: {}
          f:privileged: {}
          f:runAsUser:
            .: {}
            f:rule: {}
          f:seLinux:
            .: {}
            f:rule: {}
          f:supplementalGroups:
            .: {}
            f:rule: {}
          f:volumes: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T18:59:51Z"
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: unknown
      operation: Update
      subresource: status
      time: "2026-12-25T18:59:51Z"
    name: legacy
    resourceVersion: "269"
    uid: 3d912e81-76b1-455d-90ee-8ca740c87002
  spec:
    fsGroup:
      rule: RunAsAny
    privileged: true
    runAsUser:
      rule: RunAsAny
    seLinux:
      rule: RunAsAny
    supplementalGroups:
      rule: RunAsAny
    volumes:
    - secret
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:51Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: PodSecurityPolicy
  metadata:
    creationTimestamp: "2026-12-25T18:59:51Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:allowPrivilegeEscalation: {}
          f:allowedCapabilities: {}
          f:allowedHostPaths: {}
          f:fsGroup:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:hostPorts: {}
          f:privileged: {}
          f:runAsGroup: {}
          f:runAsUser:
            .: {}
            f:ranges: {}
            f:rule: {}
          f:runtimeClass: {}
          f:seLinux:
            .: {}
            f:rule: {}
            f:seLinuxOptions: {}
          f:supplementalGroups:
            .: {}
            f:rule: {}
          f:volumes: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:51Z"
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: unknown
      operation: Update
      subresource: status
      time: "2026-12-25T18:59:51Z"
    name: odd
    resourceVersion: "267"
    uid: 9b439771-da5a-420a-8d23-29b2130717cb
  spec:
    allowPrivilegeEscalation: null
    allowedCapabilities: null
    allowedHostPaths: []
    fsGroup:
      ranges: []
      rule: RunAsAny
    hostPorts:
    - max: 100
    privileged: null
    runAsGroup: null
    runAsUser:
      ranges: null
      rule: MustRunAsNonRoot
    runtimeClass: null
    seLinux:
      rule: RunAsAny
      seLinuxOptions: {}
    supplementalGroups:
      rule: RunAsAny
    volumes:
    - nfs
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:51Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: PodSecurityPolicy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"PodSecurityPolicy","metadata":{"annotations":{},"name":"oldest"},"spec":{"allowedCapabilities":["*"],"fsGroup":{"rule":"RunAsAny"},"runAsUser":{"rule":"RunAsAny"},"seLinux":{"rule":"RunAsAny"},"supplementalGroups":{"rule":"RunAsAny"},"volumes":["cephFS"]}}
    creationTimestamp: "2026-12-25T18:59:51Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:allowedCapabilities: {}
          f:fsGroup:
            .: {}
            f:rule: {}
          f:runAsUser:
            .: {}
            f:rule: {}
          f:seLinux:
            .: {}
            f:rule: {}
          f:supplementalGroups:
            .: {}
            f:rule: {}
          f:volumes: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T18:59:51Z"
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: unknown
      operation: Update
      subresource: status
      time: "2026-12-25T18:59:51Z"
    name: oldest
    resourceVersion: "271"
    uid: 6cb75d6c-6190-458b-bc08-883226339dcd
  spec:
    allowedCapabilities:
    - '*'
    fsGroup:
      rule: RunAsAny
    runAsUser:
      rule: RunAsAny
    seLinux:
      rule: RunAsAny
    supplementalGroups:
      rule: RunAsAny
    volumes:
    - cephFS
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:51Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
kind: List
metadata:
  resourceVersion: ""
