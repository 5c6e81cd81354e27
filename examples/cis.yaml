# Follows section 5 of the CIS Kubernetes Benchmark 1.11, as far as admission can. docs/guides/common-policies.md lists
# what is left to you. Replace the registry.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: cis}
spec:
  podSecurity: {enforce: restricted}           # 5.2.1 to 5.2.13, 5.6.2 and 5.6.3
  images:
    allowed: ["registry.example.com/*"]        # 5.5.1, with a signer: see docs/guides/signatures.md
  rules:
    rbac/cluster-admin: Enforce                # 5.1.1
    rbac/wildcard: Enforce                     # 5.1.3
    workload/default-account: Enforce          # 5.1.5, and 5.1.6 for that account
    rbac/escalation: Enforce                   # 5.1.8 and 5.1.10
---
# 5.6.4: no pod runs in the namespace default.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: cis-default-namespace}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}
  priority: 10
  images: {allowed: []}
