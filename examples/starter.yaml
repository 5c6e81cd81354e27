apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: starter}
spec:
  images:
    deniedTags: [latest]                       # add allowed: ["registry.example.com/*"] for your own
  resources:
    required: [requests.cpu, requests.memory, limits.memory]
  workloads:
    deniedTaints: [node-role.kubernetes.io/control-plane]
  network:
    serviceTypes: [ClusterIP, LoadBalancer]
    externalIPs: []
  rules: {rbac/cluster-admin: Enforce, rbac/anonymous: Enforce}
