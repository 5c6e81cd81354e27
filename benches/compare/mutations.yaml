# Five typical mutations. Each of them changes the pod of the benchmark.
default-user:
  matchConditions: [{name: unset, expression: "!has(object.spec.securityContext.runAsGroup)"}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: "Object{spec: Object.spec{securityContext: Object.spec.securityContext{runAsGroup: 10001}}}"
pull-secret:
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: "Object{spec: Object.spec{imagePullSecrets: [{'name': 'company-registry'}]}}"
mirror:
  each: containers
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          container.image.startsWith('mirror.example.com/') ? Object{} : Object{image: 'mirror.example.com/' + container.image}
spot:
  matchConditions:
    - {name: lacks-it, expression: "!object.spec.?tolerations.orValue([]).exists(t, t.?key.orValue('') == 'spot')"}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "[JSONPatch{op: 'add', path: '/spec/tolerations/-', value: {'key': 'spot', 'operator': 'Exists'}}]"
namespace-label:
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{metadata: Object.metadata{labels: {'home': namespaceObject.metadata.labels['kubernetes.io/metadata.name']}}}
