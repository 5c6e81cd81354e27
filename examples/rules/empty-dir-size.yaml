apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: empty-dir-size}
spec:
  description: An emptyDir without a limit can fill its node's disk or memory.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  variables:
    - name: unbounded
      expression: >-
        object.spec.?volumes.orValue([])
        .filter(volume, has(volume.emptyDir) && !has(volume.emptyDir.sizeLimit))
        .map(volume, volume.name)
  validations:
    - expression: size(variables.unbounded) == 0
      messageExpression: "'these volumes have no sizeLimit: ' + variables.unbounded.join(', ')"
      field: spec.volumes
      fix: set emptyDir.sizeLimit
