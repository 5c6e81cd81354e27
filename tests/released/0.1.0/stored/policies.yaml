apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:coreDNS:
            .: {}
            f:addPlugins: {}
            f:affinity:
              .: {}
              f:nodeAffinity:
                .: {}
                f:requiredDuringSchedulingIgnoredDuringExecution:
                  .: {}
                  f:nodeSelectorTerms: {}
            f:autoscaler:
              .: {}
              f:coresPerReplica: {}
              f:enabled: {}
              f:max: {}
              f:min: {}
              f:nodesPerReplica: {}
              f:preventSinglePointFailure: {}
            f:extraPlugins: {}
            f:livenessProbe:
              .: {}
              f:enabled: {}
              f:failureThreshold: {}
              f:initialDelaySeconds: {}
              f:periodSeconds: {}
              f:successThreshold: {}
              f:timeoutSeconds: {}
            f:namespaces: {}
            f:nodeSelector:
              .: {}
              f:kubernetes.io/os: {}
            f:podAnnotations:
              .: {}
              f:example.com/team: {}
            f:preStopSleep: {}
            f:priorityClassName: {}
            f:prometheus:
              .: {}
              f:service:
                .: {}
                f:annotations:
                  .: {}
                  f:example.com/scrape: {}
                f:enabled: {}
            f:readinessProbe:
              .: {}
              f:enabled: {}
              f:failureThreshold: {}
              f:initialDelaySeconds: {}
              f:periodSeconds: {}
              f:successThreshold: {}
              f:timeoutSeconds: {}
            f:resources:
              .: {}
              f:limits:
                .: {}
                f:memory: {}
              f:requests:
                .: {}
                f:cpu: {}
                f:ephemeral-storage: {}
                f:memory: {}
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:terminationGracePeriodSeconds: {}
            f:tolerations: {}
            f:topologySpreadConstraints: {}
          f:disruptionBudgets:
            .: {}
            f:unhealthyPodEvictionPolicy: {}
          f:dns:
            .: {}
            f:ndots: {}
            f:options: {}
          f:mode: {}
          f:namespaceSelector:
            .: {}
            f:matchExpressions: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:podSecurity:
            .: {}
            f:audit: {}
            f:enforce: {}
            f:harden: {}
            f:version: {}
            f:warn: {}
            f:workloads: {}
          f:podSecurityPolicy:
            .: {}
            f:enabled: {}
            f:use: {}
          f:priority: {}
          f:rules:
            .: {}
            f:pdb: {}
            f:pdb/missing: {}
            f:pdb/unhealthy-pods: {}
            f:pvc/size-unit: {}
          f:storage:
            .: {}
            f:allowedAccessModes:
              .: {}
              f:fast: {}
              f:shared: {}
            f:allowedClasses: {}
            f:defaults:
              .: {}
              f:accessModes: {}
              f:size: {}
              f:storageClassName: {}
            f:maxSize: {}
            f:minSize: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: every-field
    resourceVersion: "237"
    uid: fdf72980-55d6-400d-b0bf-589e2b630bc8
  spec:
    coreDNS:
      addPlugins: true
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: pool
                operator: In
                values:
                - system
      autoscaler:
        coresPerReplica: 128
        enabled: true
        max: 9
        min: 3
        nodesPerReplica: 8
        preventSinglePointFailure: false
      extraPlugins:
      - records
      livenessProbe:
        enabled: true
        failureThreshold: 6
        initialDelaySeconds: 60
        periodSeconds: 11
        successThreshold: 1
        timeoutSeconds: 4
      namespaces:
      - released-every-field
      nodeSelector:
        kubernetes.io/os: linux
      podAnnotations:
        example.com/team: network
      preStopSleep: 5
      priorityClassName: dns
      prometheus:
        service:
          annotations:
            example.com/scrape: "true"
          enabled: true
      readinessProbe:
        enabled: true
        failureThreshold: 4
        initialDelaySeconds: 3
        periodSeconds: 7
        successThreshold: 2
        timeoutSeconds: 2
      resources:
        limits:
          memory: 300Mi
        requests:
          cpu: 200m
          ephemeral-storage: 1Gi
          memory: 100Mi
      rollingUpdate:
        maxSurge: 50%
        maxUnavailable: 1
      terminationGracePeriodSeconds: 45
      tolerations:
      - effect: NoExecute
        key: pool
        operator: Equal
        tolerationSeconds: 60
        value: system
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
    disruptionBudgets:
      unhealthyPodEvictionPolicy: AlwaysAllow
    dns:
      ndots: 2
      options:
      - name: timeout
        value: "2"
      - name: edns0
    mode: Enforce
    namespaceSelector:
      matchExpressions:
      - key: frozen
        operator: DoesNotExist
      matchLabels:
        released: every-field
    podSecurity:
      audit: restricted
      enforce: baseline
      harden: true
      version: v1.30
      warn: restricted
      workloads: Warn
    podSecurityPolicy:
      enabled: false
      use:
      - every-field
    priority: 5
    rules:
      pdb: Enforce
      pdb/missing: Warn
      pdb/unhealthy-pods: Skip
      pvc/size-unit: Audit
    storage:
      allowedAccessModes:
        fast:
        - ReadWriteOnce
        - ReadWriteOncePod
        shared:
        - ReadOnlyMany
        - ReadWriteMany
      allowedClasses:
      - fast
      - shared
      - ""
      defaults:
        accessModes:
        - ReadWriteOncePod
        size: 10Gi
        storageClassName: fast
      maxSize: 500Gi
      minSize: 1Gi
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:dns:
            .: {}
            f:ndots: {}
          f:namespaceSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:podSecurity:
            .: {}
            f:enforce: {}
          f:rules:
            .: {}
            f:pdb: {}
          f:storage:
            .: {}
            f:allowedAccessModes:
              .: {}
              f:slow: {}
            f:allowedClasses: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: layer-a
    resourceVersion: "241"
    uid: 68bae6ff-a3a4-45d0-8145-f3fdc10b5f7f
  spec:
    dns:
      ndots: 3
    namespaceSelector:
      matchLabels:
        released: layered
    podSecurity:
      enforce: privileged
    rules:
      pdb: Audit
    storage:
      allowedAccessModes:
        slow:
        - ReadWriteMany
      allowedClasses:
      - slow
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:namespaceSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:podSecurity:
            .: {}
            f:enforce: {}
          f:rules:
            .: {}
            f:pdb/zero-budget: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: layer-b
    resourceVersion: "243"
    uid: 752f6914-378c-4a59-b7cf-81b4f607d793
  spec:
    namespaceSelector:
      matchLabels:
        released: layered
    podSecurity:
      enforce: baseline
    rules:
      pdb/zero-budget: Warn
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:mode: {}
          f:namespaceSelector:
            .: {}
            f:matchExpressions: {}
          f:priority: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: layer-highest
    resourceVersion: "245"
    uid: c9629683-02c1-4aaa-b9bb-00f902dece27
  spec:
    mode: Warn
    namespaceSelector:
      matchExpressions:
      - key: released
        operator: Exists
      - key: released
        operator: NotIn
        values:
        - every-field
        - layered
        - odd
        - psp
        - exceptions
    priority: 100
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:dns:
            .: {}
            f:ndots: {}
            f:options: {}
          f:namespaceSelector:
            .: {}
            f:matchExpressions: {}
          f:podSecurity:
            .: {}
            f:enforce: {}
            f:version: {}
          f:priority: {}
          f:rules:
            .: {}
            f:pdb/overlap: {}
            f:pss/host-ports: {}
            f:pvc/size-range: {}
          f:storage:
            .: {}
            f:allowedAccessModes:
              .: {}
              f:fast: {}
            f:allowedClasses: {}
            f:maxSize: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: layer-z-lowest
    resourceVersion: "239"
    uid: 343e12ef-4cd2-4eba-af2f-eda4b0a4fe59
  spec:
    dns:
      ndots: 1
      options:
      - name: rotate
    namespaceSelector:
      matchExpressions:
      - key: released
        operator: In
        values:
        - layered
        - capped
    podSecurity:
      enforce: restricted
      version: v1.25
    priority: -1
    rules:
      pdb/overlap: Skip
      pss/host-ports: Audit
      pvc/size-range: Warn
    storage:
      allowedAccessModes:
        fast:
        - ReadWriteOnce
      allowedClasses:
      - fast
      - slow
      maxSize: 10Gi
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:coreDNS:
            .: {}
            f:affinity: {}
            f:autoscaler: {}
            f:extraPlugins: {}
            f:livenessProbe: {}
            f:namespaces: {}
            f:nodeSelector: {}
            f:podAnnotations: {}
            f:priorityClassName: {}
            f:prometheus:
              .: {}
              f:service: {}
            f:readinessProbe:
              .: {}
              f:enabled: {}
            f:resources:
              .: {}
              f:limits:
                .: {}
                f:cpu: {}
              f:requests:
                .: {}
                f:cpu: {}
                f:memory: {}
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:tolerations: {}
            f:topologySpreadConstraints: {}
          f:disruptionBudgets: {}
          f:dns:
            .: {}
            f:ndots: {}
            f:options: {}
          f:mode: {}
          f:namespaceSelector:
            .: {}
            f:matchExpressions: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:podSecurity:
            .: {}
            f:enforce: {}
            f:version: {}
            f:warn: {}
          f:podSecurityPolicy:
            .: {}
            f:use: {}
          f:priority: {}
          f:rules:
            .: {}
            f:pss/host-ports: {}
            f:pss/privileged: {}
          f:storage:
            .: {}
            f:allowedAccessModes:
              .: {}
              f:fast: {}
            f:allowedClasses: {}
            f:defaults:
              .: {}
              f:accessModes: {}
              f:size: {}
              f:storageClassName: {}
            f:maxSize: {}
            f:minSize: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: odd
    resourceVersion: "247"
    uid: 8aea75c4-e66e-4ebc-978e-95a277d18803
  spec:
    coreDNS:
      affinity: {}
      autoscaler: {}
      extraPlugins: []
      livenessProbe: {}
      namespaces:
      - released-odd
      nodeSelector: {}
      podAnnotations: null
      priorityClassName: ""
      prometheus:
        service: null
      readinessProbe:
        enabled: false
      resources:
        limits:
          cpu: 2
        requests:
          cpu: 0.5
          memory: null
      rollingUpdate:
        maxSurge: null
        maxUnavailable: 0
      tolerations: []
      topologySpreadConstraints: []
    disruptionBudgets: {}
    dns:
      ndots: 0
      options:
      - name: attempts
        value: 3
      - name: rotate
        value: null
    mode: null
    namespaceSelector:
      matchExpressions: []
      matchLabels:
        released: odd
    podSecurity:
      enforce: null
      version: latest
      warn: null
    podSecurityPolicy:
      use: []
    priority: null
    rules:
      pss/host-ports: Warn
      pss/privileged: null
    storage:
      allowedAccessModes:
        fast: null
      allowedClasses: null
      defaults:
        accessModes: []
        size: 2147483648
        storageClassName: ""
      maxSize: "1e10"
      minSize: 1024
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:dns: {}
          f:namespaceSelector: {}
          f:rules: {}
          f:storage: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: odd-empty
    resourceVersion: "249"
    uid: 55a07c8b-2cfe-4111-b44f-88c3a5eedeac
  spec:
    dns: {}
    namespaceSelector: {}
    rules: {}
    storage: null
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    name: odd-no-spec
    resourceVersion: "253"
    uid: e4eebaae-df3f-441a-a6d2-a0ca4d5bd226
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    name: odd-null-spec
    resourceVersion: "251"
    uid: 0e7e440d-0ca1-4ca5-ae59-9d5556b7af0c
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:dns:
            .: {}
            f:options: {}
          f:namespaceSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:podSecurityPolicy:
            .: {}
            f:enabled: {}
            f:use: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T18:59:50Z"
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
      time: "2026-12-25T18:59:50Z"
    name: psp
    resourceVersion: "255"
    uid: d82c28d8-9e1a-4b32-877a-b5be2ac09e15
  spec:
    dns:
      options: []
    namespaceSelector:
      matchLabels:
        released: psp
    podSecurityPolicy:
      enabled: true
      use:
      - every-field
      - odd
      - legacy
      - oldest
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
kind: List
metadata:
  resourceVersion: ""
