# Each has one rule, and denies some of objects.yaml.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: team-label}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pods-alone, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pods-and-services}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod, Service]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-latest}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {spec: {containers: [{image: "*:* & !*:latest"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: latest-is-pulled}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        pattern: {spec: {containers: [{(image): "*:latest", imagePullPolicy: Always}]}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: not-privileged}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        pattern:
          spec:
            =(hostNetwork): "false"
            =(initContainers): [{=(securityContext): {=(privileged): "false"}}]
            containers: [{=(securityContext): {=(privileged): "false"}}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-host-path}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {spec: {=(volumes): [{X(hostPath): "null"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: memory-limit}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {spec: {containers: [{resources: {limits: {memory: "<=1Gi"}}}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: has-proxy}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {spec: {^(containers): [{name: "proxy*"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pull-secret}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        pattern:
          spec:
            containers: [{<(image): "private.example.com/*"}]
            imagePullSecrets: [{name: private}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: non-root}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        anyPattern:
          - spec: {securityContext: {runAsNonRoot: true}}
          - spec: {containers: [{securityContext: {runAsUser: ">0"}}]}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: low-ports}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {resources: {kinds: [v1/Service]}}
      validate: {pattern: {spec: {ports: [{port: 1-1024}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: replicas}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [apps/v1/Deployment, StatefulSet]}}]}
      validate: {pattern: {spec: {replicas: ">1"}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-name}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod], names: ["b*", "t?dy"]}}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-namespace}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod, Namespace], namespaces: ["prod*"]}}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-label}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {team: shop}}}}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-wild-label}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {team: "s*"}}}}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-annotation}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod], annotations: {"example.com/*": "y*"}}}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-namespace-label}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match:
        any:
          - resources:
              kinds: [Service, Namespace]
              namespaceSelector: {matchExpressions: [{key: stage, operator: In, values: [live]}]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: by-namespace-label-for-pods}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match:
        any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {stage: live}}}}]
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: either}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match:
        any:
          - resources: {kinds: [Service], namespaces: [sandbox]}
          - resources: {kinds: [Deployment], namespaces: [production]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: both}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match:
        all:
          - resources: {kinds: [Service, Deployment]}
          - resources: {kinds: [Service], namespaces: [production]}
      validate: {pattern: {metadata: {name: nothing}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: but-sandbox}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      exclude: {any: [{resources: {namespaces: [sandbox]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: but-one}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      exclude: {all: [{resources: {namespaces: [sandbox]}}, {resources: {names: [bare]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: on-create}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      preconditions:
        all: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: NotEquals, value: DELETE}]
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: confined, namespace: sandbox}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: in-cel}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      celPreconditions: [{name: outside, expression: "!has(object.spec.hostNetwork)"}]
      validate:
        cel:
          variables: [{name: images, expression: "object.spec.containers.map(it, it.image)"}]
          expressions: [{expression: "variables.images.all(it, it.startsWith('example.com/'))"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables: [{name: volumes, expression: "object.spec.?volumes.orValue([])"}]
  validations: [{expression: "variables.volumes.all(it, !has(it.hostPath))", message: no host}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-labels}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  validations: [{expression: "'team' in object.metadata.?labels.orValue({})"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-pods-alone}
spec:
  validationActions: [Deny]
  autogen: {podControllers: {controllers: []}}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions: [{name: few, expression: "size(object.spec.containers) == 1"}]
  validations: [{expression: "object.spec.containers[0].name == 'main'"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-selected}
spec:
  validationActions: [Deny]
  matchConstraints:
    namespaceSelector: {matchLabels: {stage: live}}
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}
  validations: [{expression: "object.spec.replicas > 5"}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: requests}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {spec: {containers: [{resources: {requests: {memory: "?*"}}}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: but-deployments}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      exclude: {any: [{resources: {kinds: [Deployment]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: some-controllers, annotations: {pod-policies.kyverno.io/autogen-controllers: CronJob}}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: in-production}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {pattern: {metadata: {namespace: production}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: known-labels}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        cel:
          expressions: [{expression: "object.metadata.?labels.orValue({}).all(key, key == 'app')"}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: owned}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        cel:
          expressions: [{expression: "has(object.metadata.ownerReferences)"}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: short-name}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        cel:
          expressions: [{expression: "size(object.metadata.name) < 6"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-kind}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  validations: [{expression: "object.kind != 'Pod'"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-name}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  validations: [{expression: "size(object.metadata.name) < 6"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: validating-optional}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  validations: [{expression: "object.?metadata.?labels.?team.hasValue()"}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: optional-in-cel}
spec:
  validationFailureAction: Enforce
  rules:
    - name: only
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        cel:
          expressions: [{expression: "object.?metadata.?labels.?team.hasValue()"}]
