apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: spread-replicas}
spec:
  description: Replicas on one node fail together.
  matchConstraints:
    namespaceSelector: {matchLabels: {stage: production}}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments, statefulsets]
  variables:
    - {name: pod, expression: object.spec.template.spec}
  validations:
    - expression: >-
        object.spec.replicas < 2
        || has(variables.pod.topologySpreadConstraints)
        || variables.pod.?affinity.?podAntiAffinity.hasValue()
      message: nothing keeps its replicas apart
      fix: add topologySpreadConstraints
