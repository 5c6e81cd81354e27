# For a cluster that many teams share: one strict Policy for all, and one for each tenant that opens what is its own.
# Replace the registry, the hosts and the tenants. Exclude or excuse the namespaces of your platform's own agents.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: tenants}
spec:
  podSecurity: {enforce: restricted, harden: true}
  images:
    allowed: ["registry.example.com/shared/*"]
    deniedTags: [latest]
  resources:
    required: [requests.cpu, requests.memory, limits.memory]
    max: {cpu: "4", memory: 8Gi}
    defaults: {requests: {cpu: 100m, memory: 128Mi}}
  metadata:
    labels:
      team: {kinds: [Deployment, StatefulSet, DaemonSet, CronJob], pattern: "[a-z][a-z0-9-]*"}
  workloads:
    probes: [readiness]
    deniedTaints: [node-role.kubernetes.io/control-plane, CriticalAddonsOnly]
    priorityClasses: [batch, standard]
  network:
    serviceTypes: [ClusterIP]
    externalIPs: []
    hosts: []
  rules:
    workload/default-account: Enforce
    network/ingress-tls: Enforce
    network/host-taken: Enforce
    rbac/escalation: Enforce
    rbac/cluster-admin: Enforce
    rbac/anonymous: Enforce
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: tenant-shop}
spec:
  # By name, because a tenant may be able to edit any other label of its namespace.
  namespaceSelector:
    matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [shop, shop-staging]}]
  priority: 10
  images:
    allowed: ["registry.example.com/shared/*", "registry.example.com/shop/*"]   # lists replace
  network:
    hosts: [shop.example.com, "*.shop.example.com"]
---
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: tenant-reports}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: reports}}
  priority: 10
  images:
    allowed: ["registry.example.com/shared/*", "registry.example.com/reports/*"]
  resources:
    max: {memory: 32Gi}                                                         # maps merge, so cpu stays at 4
