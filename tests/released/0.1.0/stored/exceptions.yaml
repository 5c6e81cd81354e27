apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:expires: {}
          f:groups: {}
          f:images: {}
          f:kinds: {}
          f:names: {}
          f:namespaceSelector:
            f:matchExpressions: {}
            f:matchLabels:
              f:released: {}
          f:namespaces: {}
          f:reason: {}
          f:rules: {}
          f:selector:
            f:matchExpressions: {}
            f:matchLabels:
              f:app: {}
          f:serviceAccounts: {}
          f:users: {}
          f:values: {}
      manager: kubectl
      operation: Apply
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
    resourceVersion: "258"
    uid: 015a5193-fcd6-4781-b075-1c946905ec6d
  spec:
    expires: "2999-06-30T00:00:00Z"
    groups:
    - system:authenticated
    images:
    - example.com/agent:*
    - busybox
    kinds:
    - Pod
    - DaemonSet
    names:
    - agent-*
    namespaceSelector:
      matchExpressions:
      - key: frozen
        operator: DoesNotExist
      matchLabels:
        released: exceptions
    namespaces:
    - released-exceptions
    reason: The agent sets up packet rules and reads the node's logs.
    rules:
    - pss/capabilities
    - pss/host-path
    selector:
      matchExpressions:
      - key: canary
        operator: NotIn
        values:
        - "true"
      matchLabels:
        app: agent
    serviceAccounts:
    - agent
    users:
    - dev
    values:
    - NET_ADMIN
    - /var/log
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:expires: {}
          f:names: {}
          f:namespaceSelector: {}
          f:reason: {}
          f:rules: {}
          f:selector:
            f:matchLabels: {}
          f:values: {}
      manager: kubectl
      operation: Apply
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
    resourceVersion: "259"
    uid: 333008ce-574d-4a7e-8443-719200b75a66
  spec:
    expires: "2999-06-30T02:00:00+02:00"
    names:
    - proxy
    - proxy-other-port
    namespaceSelector: {}
    reason: The proxy listens on the node.
    rules:
    - pss
    selector:
      matchLabels: {}
    values:
    - 8080
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:groups: {}
          f:namespaces: {}
          f:reason: {}
          f:rules: {}
      manager: kubectl
      operation: Apply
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
    name: other-group
    resourceVersion: "263"
    uid: 5776906f-690f-426b-bb2f-36ef1db68f8f
  spec:
    groups:
    - oncall
    namespaces:
    - released-exceptions
    reason: Repairs.
    rules:
    - pss/privileged
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T18:59:50Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    creationTimestamp: "2026-12-25T18:59:50Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:namespaces: {}
          f:reason: {}
          f:rules: {}
          f:users: {}
      manager: kubectl
      operation: Apply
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
    name: other-user
    resourceVersion: "261"
    uid: 22def546-ab18-4536-91c9-910362b84c94
  spec:
    namespaces:
    - released-exceptions
    reason: Repairs.
    rules:
    - pss/privileged
    users:
    - oncall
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
