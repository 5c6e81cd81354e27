apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: every-field}
spec:
  namespaceSelector:
    matchLabels: {released: every-field}
    matchExpressions: [{key: frozen, operator: DoesNotExist}]
  priority: 5
  mode: Enforce
  rules: {pdb: Enforce, pdb/missing: Warn, pdb/unhealthy-pods: Skip, pvc/size-unit: Audit}
  podSecurity:
    enforce: baseline
    warn: restricted
    audit: restricted
    version: v1.30
    harden: true
    workloads: Warn
  podSecurityPolicy: {enabled: false, use: [every-field]}
  disruptionBudgets: {unhealthyPodEvictionPolicy: AlwaysAllow}
  storage:
    defaults: {storageClassName: fast, accessModes: [ReadWriteOncePod], size: 10Gi}
    allowedClasses: [fast, shared, ""]
    allowedAccessModes: {fast: [ReadWriteOnce, ReadWriteOncePod], shared: [ReadOnlyMany, ReadWriteMany]}
    minSize: 1Gi
    maxSize: 500Gi
  dns:
    ndots: 2
    options: [{name: timeout, value: "2"}, {name: edns0}]
  coreDNS:
    namespaces: [released-every-field]
    extraPlugins: [records]
    addPlugins: true
    resources:
      requests: {cpu: 200m, memory: 100Mi, ephemeral-storage: 1Gi}
      limits: {memory: 300Mi}
    priorityClassName: dns
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [system]}]}]
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
    tolerations: [{key: pool, operator: Equal, value: system, effect: NoExecute, tolerationSeconds: 60}]
    nodeSelector: {kubernetes.io/os: linux}
    podAnnotations: {example.com/team: network}
    rollingUpdate: {maxUnavailable: 1, maxSurge: 50%}
    terminationGracePeriodSeconds: 45
    preStopSleep: 5
    livenessProbe:
      enabled: true
      initialDelaySeconds: 60
      periodSeconds: 11
      timeoutSeconds: 4
      failureThreshold: 6
      successThreshold: 1
    readinessProbe:
      enabled: true
      initialDelaySeconds: 3
      periodSeconds: 7
      timeoutSeconds: 2
      failureThreshold: 4
      successThreshold: 2
    prometheus:
      service: {enabled: true, annotations: {example.com/scrape: "true"}}
    autoscaler:
      enabled: true
      coresPerReplica: 128
      nodesPerReplica: 8
      min: 3
      max: 9
      preventSinglePointFailure: false
---
# Four layers: by priority, then by name.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: layer-z-lowest}
spec:
  namespaceSelector: {matchExpressions: [{key: released, operator: In, values: [layered, capped]}]}
  priority: -1
  rules: {pdb/overlap: Skip, pvc/size-range: Warn, pss/host-ports: Audit}
  podSecurity: {enforce: restricted, version: v1.25}
  storage:
    allowedClasses: [fast, slow]
    allowedAccessModes: {fast: [ReadWriteOnce]}
    maxSize: 10Gi
  dns: {ndots: 1, options: [{name: rotate}]}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: layer-a}
spec:
  namespaceSelector: {matchLabels: {released: layered}}
  rules: {pdb: Audit}
  podSecurity: {enforce: privileged}
  storage: {allowedClasses: [slow], allowedAccessModes: {slow: [ReadWriteMany]}}
  dns: {ndots: 3}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: layer-b}
spec:
  namespaceSelector: {matchLabels: {released: layered}}
  rules: {pdb/zero-budget: Warn}
  podSecurity: {enforce: baseline}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: layer-highest}
spec:
  namespaceSelector:
    matchExpressions:
      - {key: released, operator: Exists}
      - {key: released, operator: NotIn, values: [every-field, layered, odd, psp, exceptions]}
  priority: 100
  mode: Warn
---
# Nulls, bare numbers, and empty maps and lists.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: odd}
spec:
  namespaceSelector: {matchLabels: {released: odd}, matchExpressions: []}
  priority: null
  mode: null
  rules: {pss/privileged: null, pss/host-ports: Warn}
  podSecurity: {enforce: null, warn: null, version: latest}
  podSecurityPolicy: {use: []}
  disruptionBudgets: {}
  storage:
    defaults: {storageClassName: "", accessModes: [], size: 2147483648}
    allowedClasses: null
    allowedAccessModes: {fast: null}
    minSize: 1024
    maxSize: "1e10"
  dns:
    ndots: 0
    options: [{name: attempts, value: 3}, {name: rotate, value: null}]
  coreDNS:
    namespaces: [released-odd]
    extraPlugins: []
    resources: {requests: {cpu: 0.5, memory: null}, limits: {cpu: 2}}
    priorityClassName: ""
    affinity: {}
    topologySpreadConstraints: []
    tolerations: []
    nodeSelector: {}
    podAnnotations: null
    rollingUpdate: {maxUnavailable: 0, maxSurge: null}
    livenessProbe: {}
    readinessProbe: {enabled: false}
    prometheus: {service: null}
    autoscaler: {}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: odd-empty}
spec: {namespaceSelector: {}, rules: {}, storage: null, dns: {}}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: odd-null-spec}
spec: null
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: odd-no-spec}
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: psp}
spec:
  namespaceSelector: {matchLabels: {released: psp}}
  podSecurityPolicy: {enabled: true, use: [every-field, odd, legacy, oldest]}
  dns: {options: []}
