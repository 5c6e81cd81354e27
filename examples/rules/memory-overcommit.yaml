apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: memory-overcommit}
spec:
  description: A node whose pods may use far more than they request runs out of memory.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  each: containers
  params: {factor: 2}
  variables:
    - name: limit
      expression: quantity(container.resources.?limits.?memory.orValue('0'))
    - name: request
      expression: quantity(container.resources.?requests.?memory.orValue('0'))
  validations:
    - expression: >-
        variables.limit.asApproximateFloat()
        <= variables.request.asApproximateFloat() * double(params.factor)
      messageExpression: "'has a memory limit above %d times its request'.format([params.factor])"
      field: resources.limits.memory
      fix: raise the request or lower the limit
