apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: no-bare-pods}
spec:
  description: Nothing replaces a pod without a controller when its node is drained.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  workloads: false
  validations:
    - expression: size(object.metadata.?ownerReferences.orValue([])) > 0
      message: the pod has no controller
      fix: run it as a Deployment or a Job
