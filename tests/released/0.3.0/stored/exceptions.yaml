apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Exception","metadata":{"annotations":{},"name":"of-rego"},"spec":{"names":["batch"],"namespaces":["released-extended"],"reason":"The batch is large.","rules":["custom/in-rego"]}}
    creationTimestamp: "2027-01-02T04:31:41Z"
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
          f:names: {}
          f:namespaces: {}
          f:reason: {}
          f:rules: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2027-01-02T04:31:41Z"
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
      time: "2027-01-02T04:31:42Z"
    name: of-rego
    resourceVersion: "249"
    uid: 377d38f7-9204-4b05-8d3c-23402cf09ac3
  spec:
    names:
    - batch
    namespaces:
    - released-extended
    reason: The batch is large.
    rules:
    - custom/in-rego
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:42Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Exception
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Exception","metadata":{"annotations":{},"name":"own-registry"},"spec":{"images":["registry.example.com/tool:*"],"namespaces":["released-signed"],"reason":"It serves the images.","rules":["image/signature"]}}
    creationTimestamp: "2027-01-02T04:31:41Z"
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
          f:images: {}
          f:namespaces: {}
          f:reason: {}
          f:rules: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2027-01-02T04:31:41Z"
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
      time: "2027-01-02T04:31:42Z"
    name: own-registry
    resourceVersion: "250"
    uid: d0c0e176-dffb-4e36-96fd-09330c6445e3
  spec:
    images:
    - registry.example.com/tool:*
    namespaces:
    - released-signed
    reason: It serves the images.
    rules:
    - image/signature
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:42Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
kind: List
metadata:
  resourceVersion: ""
