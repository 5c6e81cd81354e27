apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: Rule
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Rule","metadata":{"annotations":{},"name":"from-kyverno"},"spec":{"matchConstraints":{"namespaceSelector":{"matchLabels":{"released":"extended"}},"resourceRules":[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}]},"params":{"body":{"pattern":{"spec":{"containers":[{"image":"!*:latest"}]}}}},"validations":[{"expression":"kyverno.allows(params.body, {'request': dyn(request), 'object': dyn(object)})","message":"the tag is latest"},{"expression":"object.spec.containers.all(it, image(it.image).registry() == 'example.com')","message":"the registry is another"}]}}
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
          f:matchConstraints:
            .: {}
            f:namespaceSelector:
              .: {}
              f:matchLabels:
                .: {}
                f:released: {}
            f:resourceRules: {}
          f:params:
            .: {}
            f:body:
              .: {}
              f:pattern:
                .: {}
                f:spec:
                  .: {}
                  f:containers: {}
          f:validations: {}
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
    name: from-kyverno
    resourceVersion: "252"
    uid: d2b08744-6782-481f-a03b-ea8036c0af5b
  spec:
    matchConstraints:
      namespaceSelector:
        matchLabels:
          released: extended
      resourceRules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods
    params:
      body:
        pattern:
          spec:
            containers:
            - image: '!*:latest'
    validations:
    - expression: 'kyverno.allows(params.body, {''request'': dyn(request), ''object'':
        dyn(object)})'
      message: the tag is latest
    - expression: object.spec.containers.all(it, image(it.image).registry() == 'example.com')
      message: the registry is another
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:42Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Rule
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Rule","metadata":{"annotations":{},"name":"in-rego"},"spec":{"matchConstraints":{"namespaceSelector":{"matchLabels":{"released":"extended"}},"resourceRules":[{"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE"],"resources":["deployments"]}]},"params":{"most":3},"rego":{"libs":["package lib.workloads\nreplicas = number { number := input.review.object.spec.replicas }\n"],"source":"package replicas\nimport data.lib.workloads\n\nviolation contains {\"msg\": \"it has too many replicas\"} if workloads.replicas \u003e input.parameters.most\n"}}}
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
          f:matchConstraints:
            .: {}
            f:namespaceSelector:
              .: {}
              f:matchLabels:
                .: {}
                f:released: {}
            f:resourceRules: {}
          f:params:
            .: {}
            f:most: {}
          f:rego:
            .: {}
            f:libs: {}
            f:source: {}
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
    name: in-rego
    resourceVersion: "253"
    uid: d91d443c-d9b1-42e7-98cd-64af8259b84c
  spec:
    matchConstraints:
      namespaceSelector:
        matchLabels:
          released: extended
      resourceRules:
      - apiGroups:
        - apps
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - deployments
    params:
      most: 3
    rego:
      libs:
      - |
        package lib.workloads
        replicas = number { number := input.review.object.spec.replicas }
      source: |
        package replicas
        import data.lib.workloads

        violation contains {"msg": "it has too many replicas"} if workloads.replicas > input.parameters.most
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:42Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Rule
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Rule","metadata":{"annotations":{},"name":"looking-up"},"spec":{"failurePolicy":"Ignore","lookups":{"accounts":{"namespace":"released-signed","resource":"serviceaccounts"},"apps":{"allNamespaces":true,"apiGroup":"apps","resource":"deployments"},"spaces":{"apiGroup":"","name":"released-signed","resource":"namespaces"}},"matchConstraints":{"namespaceSelector":{"matchLabels":{"released":"extended"}},"resourceRules":[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}]},"validations":[{"expression":"object.metadata.name != 'reserved' || lookups.spaces == null","message":"the name is reserved"},{"expression":"lookups.apps.all(it, it.metadata.name != object.metadata.name)","message":"a Deployment has the name"},{"expression":"lookups.accounts.all(it, it.metadata.name != object.metadata.name)","message":"an account has the name"},{"expression":"object.metadata.annotations.missing == 'ignored'"}]}}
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
          f:failurePolicy: {}
          f:lookups:
            .: {}
            f:accounts:
              .: {}
              f:namespace: {}
              f:resource: {}
            f:apps:
              .: {}
              f:allNamespaces: {}
              f:apiGroup: {}
              f:resource: {}
            f:spaces:
              .: {}
              f:apiGroup: {}
              f:name: {}
              f:resource: {}
          f:matchConstraints:
            .: {}
            f:namespaceSelector:
              .: {}
              f:matchLabels:
                .: {}
                f:released: {}
            f:resourceRules: {}
          f:validations: {}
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
      time: "2027-01-02T04:31:45Z"
    name: looking-up
    resourceVersion: "264"
    uid: 6969596f-3756-4da0-8390-0a46ca4bb590
  spec:
    failurePolicy: Ignore
    lookups:
      accounts:
        namespace: released-signed
        resource: serviceaccounts
      apps:
        allNamespaces: true
        apiGroup: apps
        resource: deployments
      spaces:
        apiGroup: ""
        name: released-signed
        resource: namespaces
    matchConstraints:
      namespaceSelector:
        matchLabels:
          released: extended
      resourceRules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods
    validations:
    - expression: object.metadata.name != 'reserved' || lookups.spaces == null
      message: the name is reserved
    - expression: lookups.apps.all(it, it.metadata.name != object.metadata.name)
      message: a Deployment has the name
    - expression: lookups.accounts.all(it, it.metadata.name != object.metadata.name)
      message: an account has the name
    - expression: object.metadata.annotations.missing == 'ignored'
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:45Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
- apiVersion: plimsoll.dev/v1
  kind: Rule
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Rule","metadata":{"annotations":{},"name":"mutating"},"spec":{"matchConstraints":{"namespaceSelector":{"matchLabels":{"released":"extended"}},"resourceRules":[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"]}]},"mutations":[{"applyConfiguration":{"expression":"Object{metadata: Object.metadata{labels: {'team': 'shop'}}}"},"patchType":"ApplyConfiguration"},{"jsonPatch":{"expression":"[JSONPatch{op: 'add', path: '/spec/containers/0/workingDir', value: '/srv'}]"},"patchType":"JSONPatch"}]}}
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
          f:matchConstraints:
            .: {}
            f:namespaceSelector:
              .: {}
              f:matchLabels:
                .: {}
                f:released: {}
            f:resourceRules: {}
          f:mutations: {}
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
    name: mutating
    resourceVersion: "255"
    uid: 215dc54f-fec7-403e-ac45-1184df36f71a
  spec:
    matchConstraints:
      namespaceSelector:
        matchLabels:
          released: extended
      resourceRules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods
    mutations:
    - applyConfiguration:
        expression: 'Object{metadata: Object.metadata{labels: {''team'': ''shop''}}}'
      patchType: ApplyConfiguration
    - jsonPatch:
        expression: '[JSONPatch{op: ''add'', path: ''/spec/containers/0/workingDir'',
          value: ''/srv''}]'
      patchType: JSONPatch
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
