apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: production}
spec:
  namespaceSelector: {matchLabels: {env: prod}}
  podSecurity: {enforce: baseline, warn: restricted, harden: true}
  storage:
    defaults: {storageClassName: fast, size: 10Gi}
    maxSize: 500Gi
