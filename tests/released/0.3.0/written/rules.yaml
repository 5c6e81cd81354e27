apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: in-rego}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {released: extended}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  params: {most: 3}
  rego:
    source: |
      package replicas
      import data.lib.workloads

      violation contains {"msg": "it has too many replicas"} if workloads.replicas > input.parameters.most
    libs:
      - |
        package lib.workloads
        replicas = number { number := input.review.object.spec.replicas }
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: mutating}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {released: extended}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}"}
    - patchType: JSONPatch
      jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/containers/0/workingDir', value: '/srv'}]"}
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: looking-up}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {released: extended}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  failurePolicy: Ignore
  lookups:
    spaces: {apiGroup: "", resource: namespaces, name: released-signed}
    apps: {apiGroup: apps, resource: deployments, allNamespaces: true}
    accounts: {resource: serviceaccounts, namespace: released-signed}
  validations:
    - {expression: "object.metadata.name != 'reserved' || lookups.spaces == null", message: the name is reserved}
    - {expression: "lookups.apps.all(it, it.metadata.name != object.metadata.name)", message: a Deployment has the name}
    - {expression: "lookups.accounts.all(it, it.metadata.name != object.metadata.name)", message: an account has the name}
    - {expression: "object.metadata.annotations.missing == 'ignored'"}
---
apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: from-kyverno}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {released: extended}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  params: {body: {pattern: {spec: {containers: [{image: "!*:latest"}]}}}}
  validations:
    - expression: "kyverno.allows(params.body, {'request': dyn(request), 'object': dyn(object)})"
      message: the tag is latest
    - expression: "object.spec.containers.all(it, image(it.image).registry() == 'example.com')"
      message: the registry is another
