apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: every-field}
spec:
  namespaces: [released-exceptions]
  namespaceSelector:
    matchLabels: {released: exceptions}
    matchExpressions: [{key: frozen, operator: DoesNotExist}]
  rules: [pss/capabilities, pss/host-path]
  reason: The agent sets up packet rules and reads the node's logs.
  images: ["example.com/agent:*", busybox]
  kinds: [Pod, DaemonSet]
  names: ["agent-*"]
  selector:
    matchLabels: {app: agent}
    matchExpressions: [{key: canary, operator: NotIn, values: ["true"]}]
  serviceAccounts: [agent]
  users: [dev]
  groups: ["system:authenticated"]
  values: [NET_ADMIN, /var/log]
  expires: "2999-06-30T00:00:00Z"
---
# A family, empty selectors, a bare number and a time with an offset.
apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: odd}
spec:
  namespaceSelector: {}
  selector: {matchLabels: {}}
  rules: [pss]
  reason: The proxy listens on the node.
  names: [proxy, proxy-other-port]
  values: [8080]
  expires: "2999-06-30T02:00:00+02:00"
---
apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: other-user}
spec: {namespaces: [released-exceptions], rules: [pss/privileged], reason: Repairs., users: [oncall]}
---
apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: other-group}
spec: {namespaces: [released-exceptions], rules: [pss/privileged], reason: Repairs., groups: [oncall]}
