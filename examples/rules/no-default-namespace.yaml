apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: no-default-namespace}
spec:
  description: What lands in default has no owner, quota or network policy.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  validations:
    - expression: request.namespace != 'default'
      message: the namespace default is not for workloads
      fix: deploy it to your team's namespace
