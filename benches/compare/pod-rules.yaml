# With the five of examples/rules that judge pods, these make ten.
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: known-registry}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  each: containers
  validations:
    - expression: container.image.startsWith('example.com/')
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: unprivileged-ports}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  each: containers
  validations:
    - expression: container.?ports.orValue([]).all(port, port.containerPort >= 1024)
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: team-annotation}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: object.metadata.?annotations[?'example.com/team'].orValue('').matches('^[a-z-]+$')
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: app-label}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: has(object.metadata.labels) && 'app' in object.metadata.labels
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: short-grace-period}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: object.spec.?terminationGracePeriodSeconds.orValue(30) <= 600
