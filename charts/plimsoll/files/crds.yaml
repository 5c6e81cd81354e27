---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.plimsoll.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: "Delete=false,Prune=false"
spec:
  group: plimsoll.dev
  scope: Cluster
  names:
    kind: Policy
    plural: policies
    singular: policy
    categories: [plimsoll]
    shortNames: [plimpol]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Priority
          type: integer
          jsonPath: ".spec.priority"
        - name: Mode
          type: string
          jsonPath: ".spec.mode"
        - name: Enforce
          type: string
          jsonPath: ".spec.podSecurity.enforce"
        - name: Ready
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            Settings for the namespaces that this Policy selects. If several Policies select a namespace, the one with
            the higher priority overrides the other, field by field. At equal priority, the name that sorts later wins.
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: >-
                Settings for the namespaces that this Policy selects. If several Policies select a namespace, the one with
                the higher priority overrides the other, field by field. At equal priority, the name that sorts later wins.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                namespaceSelector:
                  description: "The namespaces that this Policy applies to. If this is left out, it applies to all."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    matchLabels:
                      description: "Labels that must all be present with these values."
                      type: object
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: "Requirements that must all hold."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          key:
                            description: "The label's key. Required."
                            type: string
                            nullable: true
                          operator:
                            description: "How the label relates to the values. Values: In, NotIn, Exists, DoesNotExist. Required."
                            type: string
                            nullable: true
                          values:
                            description: "Needed for In and NotIn, and refused for the others."
                            type: array
                            items:
                              type: string
                            nullable: true
                      nullable: true
                  nullable: true
                priority:
                  description: "A Policy with a higher priority overrides one with a lower. Default 0."
                  type: integer
                  nullable: true
                contact:
                  description: "Whom to ask about a denial. This text or link is added to the end of each denial."
                  type: string
                  nullable: true
                mode:
                  description: >-
                    The strongest action that any rule may take. For example, Warn turns every denial into a warning. Values:
                    Enforce, Warn, Audit.
                  type: string
                  nullable: true
                rules:
                  description: >-
                    The action for each rule id or rule family. An action for an id overrides the one for its family. Values:
                    Skip, Audit, Warn, Enforce.
                  type: object
                  additionalProperties:
                    description: >-
                      What happens when an object violates a rule. The values are ordered from weakest to strongest. Values: Skip,
                      Audit, Warn, Enforce.
                    type: string
                    nullable: true
                  nullable: true
                podSecurity:
                  description: "The Pod Security Standards."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    enforce:
                      description: "The level that pods must meet. Built in: baseline. Values: privileged, baseline, restricted."
                      type: string
                      nullable: true
                    warn:
                      description: "Pods that violate this level get a warning. Values: privileged, baseline, restricted."
                      type: string
                      nullable: true
                    audit:
                      description: "Violations of this level are recorded, but not shown to the user. Values: privileged, baseline, restricted."
                      type: string
                      nullable: true
                    version:
                      description: "The version of those levels: latest, or a release such as v1.34."
                      type: string
                      nullable: true
                    harden:
                      description: "If true, new pods get defaults for the unset fields that the restricted level requires."
                      type: boolean
                      nullable: true
                    workloads:
                      description: >-
                        The strongest action for a workload whose pods would be denied. Use Warn if another mutating webhook corrects
                        the pods. Values: Skip, Audit, Warn, Enforce.
                      type: string
                      nullable: true
                  nullable: true
                podSecurityPolicy:
                  description: PodSecurityPolicies.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    enabled:
                      description: "If true, pods are checked against PodSecurityPolicies. Built in: false."
                      type: boolean
                      nullable: true
                    use:
                      description: "The PodSecurityPolicies that every pod may use without an RBAC grant. \"*\" stands for all."
                      type: array
                      items:
                        type: string
                      nullable: true
                  nullable: true
                images:
                  description: "The images of pods."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    allowed:
                      description: "Globs of the images that pods may use, such as registry.example.com/* or busybox:*. Built in: any."
                      type: array
                      items:
                        type: string
                      nullable: true
                    denied:
                      description: "Globs of images that no pod may use, even if they are allowed."
                      type: array
                      items:
                        type: string
                      nullable: true
                    deniedTags:
                      description: "Tags, or globs of them, that no pod may use. No tag means latest, and a digest passes."
                      type: array
                      items:
                        type: string
                      nullable: true
                    signers:
                      description: >-
                        Who must have signed which images, under names of your choice. An image must satisfy every signer that lists
                        it. A later Policy replaces a signer of the same name.
                      type: object
                      additionalProperties:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          images:
                            description: >-
                              Globs of the repositories whose images need this signer, such as registry.example.com/shop/*. The host cannot
                              have a wildcard. An empty list removes the signer of an overridden Policy. Required.
                            type: array
                            items:
                              type: string
                            nullable: true
                          action:
                            description: >-
                              The strongest action for an image that does not satisfy this signer. Default: Enforce. Values: Skip, Audit,
                              Warn, Enforce.
                            type: string
                            nullable: true
                          keys:
                            description: "Public keys in PEM. A signature by any one of the keys or identities suffices."
                            type: array
                            items:
                              type: string
                            nullable: true
                          identities:
                            description: "Identities for keyless signing."
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                issuer:
                                  description: "The exact URL of the OIDC issuer, such as https://token.actions.githubusercontent.com. Required."
                                  type: string
                                  nullable: true
                                subject:
                                  description: "A glob of the certificate's email address or URL. * stops at / and @, and ** does not. Required."
                                  type: string
                                  nullable: true
                                source:
                                  description: >-
                                    A glob of the URL of the repository whose workflow ran. Set it if the subject is a reusable workflow, which
                                    other repositories can call.
                                  type: string
                                  nullable: true
                            nullable: true
                          attestations:
                            description: >-
                              Predicate types, such as https://slsa.dev/provenance/v1. If set, an attestation of each type is required in
                              place of a signature.
                            type: array
                            items:
                              type: string
                            nullable: true
                          trust:
                            description: "The trusted root for the identities: sigstore, github, or the NAME of a --trusted-root. Default: sigstore."
                            type: string
                            nullable: true
                        nullable: true
                      nullable: true
                  nullable: true
                resources:
                  description: "Containers' requests and limits."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    required:
                      description: "What every regular and init container must have, such as requests.cpu or limits.memory."
                      type: array
                      items:
                        type: string
                      nullable: true
                    max:
                      description: "For each resource, the largest request or limit that a container or a whole pod may have."
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      nullable: true
                    defaults:
                      description: "Default requests and limits for the containers of new pods."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          description: >-
                            Default requests for cpu, memory or ephemeral-storage. If one is above the container's limit, it is lowered
                            to that limit.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          nullable: true
                        limits:
                          description: >-
                            Default limits for cpu, memory or ephemeral-storage. If one is below the container's request, it is raised to
                            that request.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          nullable: true
                      nullable: true
                  nullable: true
                metadata:
                  description: "Required labels and annotations."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    labels:
                      description: "The labels that objects must have, by key."
                      type: object
                      additionalProperties:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          kinds:
                            description: >-
                              The kinds that must have it, such as Deployment, or with a group, Rollout.argoproj.io. Required. An empty
                              list removes the requirement of an overridden Policy.
                            type: array
                            items:
                              type: string
                            nullable: true
                          pattern:
                            description: "A regular expression that the whole value must match. Built in: any value."
                            type: string
                            nullable: true
                        nullable: true
                      nullable: true
                    annotations:
                      description: "The annotations that objects must have, by key."
                      type: object
                      additionalProperties:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          kinds:
                            description: >-
                              The kinds that must have it, such as Deployment, or with a group, Rollout.argoproj.io. Required. An empty
                              list removes the requirement of an overridden Policy.
                            type: array
                            items:
                              type: string
                            nullable: true
                          pattern:
                            description: "A regular expression that the whole value must match. Built in: any value."
                            type: string
                            nullable: true
                        nullable: true
                      nullable: true
                  nullable: true
                workloads:
                  description: "Probes, tolerations and PriorityClasses of pods, and custom workload kinds."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    probes:
                      description: >-
                        The probes that each regular container must have, in pods with restartPolicy: Always. Values: readiness,
                        liveness, startup.
                      type: array
                      items:
                        type: string
                      nullable: true
                    deniedTaints:
                      description: "The keys of taints that no pod may tolerate."
                      type: array
                      items:
                        type: string
                      nullable: true
                    priorityClasses:
                      description: "The PriorityClasses that a pod may name. A pod that names none is allowed. Built in: any."
                      type: array
                      items:
                        type: string
                      nullable: true
                    kinds:
                      description: >-
                        Custom resources that hold a pod template. Plimsoll treats them as workloads in every namespace, whichever
                        Policy lists them.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          group:
                            description: "Its API group, such as example.com. Required."
                            type: string
                            nullable: true
                          kind:
                            description: "Its name, such as Worker. Required."
                            type: string
                            nullable: true
                          template:
                            description: "The path to its pod template, such as spec.template. Required."
                            type: string
                            nullable: true
                          replicas:
                            description: >-
                              The path to its replica count, such as spec.replicas. If this is set, its pods are counted for
                              PodDisruptionBudgets.
                            type: string
                            nullable: true
                      nullable: true
                  nullable: true
                network:
                  description: "Services, Ingresses and the routes of Gateway API."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    serviceTypes:
                      description: "The types that a Service may have. Built in: any. Values: ClusterIP, NodePort, LoadBalancer, ExternalName."
                      type: array
                      items:
                        type: string
                      nullable: true
                    externalIPs:
                      description: "The addresses or ranges that a Service's externalIPs may hold. An empty list allows none. Built in: any."
                      type: array
                      items:
                        type: string
                      nullable: true
                    hosts:
                      description: >-
                        The hosts that an Ingress, a route or a ListenerSet may have. "*" stands for any characters, and alone also
                        allows one that names no host. Built in: any.
                      type: array
                      items:
                        type: string
                      nullable: true
                  nullable: true
                disruptionBudgets:
                  description: PodDisruptionBudgets.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    unhealthyPodEvictionPolicy:
                      description: "The default for this field on new PodDisruptionBudgets. Built in: none. Values: AlwaysAllow, IfHealthyBudget."
                      type: string
                      nullable: true
                  nullable: true
                storage:
                  description: PersistentVolumeClaims.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    defaults:
                      description: "Defaults for new PersistentVolumeClaims (PVCs)."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        storageClassName:
                          description: "The default StorageClass. It replaces the cluster's default StorageClass, but never one that the user wrote."
                          type: string
                          nullable: true
                        accessModes:
                          description: >-
                            The access modes. Built in: ReadWriteOnce. Values: ReadWriteOnce, ReadOnlyMany, ReadWriteMany,
                            ReadWriteOncePod.
                          type: array
                          items:
                            type: string
                          nullable: true
                        size:
                          description: "The default size, for a PVC that has neither a storage request nor a limit."
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      nullable: true
                    allowedClasses:
                      description: >-
                        The StorageClasses that a PVC may name. A PVC that omits storageClassName is allowed. To allow an empty
                        storageClassName, list "". Built in: any.
                      type: array
                      items:
                        type: string
                      nullable: true
                    allowedAttributesClasses:
                      description: "The VolumeAttributesClasses that a PVC may name. A PVC that names none is allowed. Built in: any."
                      type: array
                      items:
                        type: string
                      nullable: true
                    allowedAccessModes:
                      description: >-
                        For each StorageClass, the access modes that a PVC may request. A StorageClass that is not listed allows all
                        of them.
                      type: object
                      additionalProperties:
                        type: array
                        items:
                          type: string
                        nullable: true
                      nullable: true
                    minSize:
                      description: "The smallest size that a new PVC may request."
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    maxSize:
                      description: "The largest size that a PVC may request, when it is created or expanded."
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                  nullable: true
                dns:
                  description: "Pods' resolver settings."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    ndots:
                      description: "The ndots option for new pods, from 0 to 15. Built in: 4. Lower values break some in-cluster names on musl."
                      type: integer
                      nullable: true
                    options:
                      description: "Other resolver options for new pods. The list replaces the built-in one, which is single-request-reopen."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          name:
                            description: "The option's name in resolv.conf. Required."
                            type: string
                            nullable: true
                          value:
                            description: "Its value, if it takes one."
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                      nullable: true
                  nullable: true
                coreDNS:
                  description: "The DNS server."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    namespaces:
                      description: "The only namespaces in which the coredns rules run. Built in: kube-system."
                      type: array
                      items:
                        type: string
                      nullable: true
                    version:
                      description: "The CoreDNS release, such as 1.12.1, for a Corefile whose image is not known or has no release in its tag."
                      type: string
                      nullable: true
                    clusterDomain:
                      description: "The cluster's domain. Without it, that is taken from the Corefile."
                      type: string
                      nullable: true
                    extraPlugins:
                      description: "The plugins that a custom build adds."
                      type: array
                      items:
                        type: string
                      nullable: true
                    addPlugins:
                      description: "Add missing recommended plugins to the Corefile, leaving every other byte as it was. Built in: false."
                      type: boolean
                      nullable: true
                    resources:
                      description: "The container's requests and limits. Built in: requests of 100m CPU and 70Mi memory."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          description: "Requests, by resource. One is set only where the container has neither a request nor a limit."
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          nullable: true
                        limits:
                          description: "Limits, by resource. One is set only where it is not below the request."
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          nullable: true
                      nullable: true
                    priorityClassName:
                      description: "The pods' PriorityClass. Built in: system-cluster-critical. \"\" sets none."
                      type: string
                      nullable: true
                    affinity:
                      description: "The pods' affinity. Without a podAntiAffinity or topologySpreadConstraints, they prefer separate nodes."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    topologySpreadConstraints:
                      description: "The pods' spread constraints. One without a labelSelector gets the Deployment's."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    tolerations:
                      description: "Tolerations to add. The list replaces the built-in one, which is CriticalAddonsOnly."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    nodeSelector:
                      description: "Node labels to require."
                      type: object
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                    podAnnotations:
                      description: "Annotations for the pods."
                      type: object
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                    rollingUpdate:
                      description: "Replaces the API server's default of 25% for each field."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        maxUnavailable:
                          description: "A count or a percentage."
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                        maxSurge:
                          description: "A count or a percentage."
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      nullable: true
                    terminationGracePeriodSeconds:
                      description: "Replaces the API server's default of 30."
                      type: integer
                      nullable: true
                    preStopSleep:
                      description: "Seconds to sleep before CoreDNS is stopped. It must be less than the grace period."
                      type: integer
                      nullable: true
                    livenessProbe:
                      description: "A probe of /health, added once the stored Corefile has the health plugin."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        enabled:
                          description: "Default true."
                          type: boolean
                          nullable: true
                        initialDelaySeconds:
                          description: "Seconds before the first probe."
                          type: integer
                          nullable: true
                        periodSeconds:
                          description: "Seconds between probes."
                          type: integer
                          nullable: true
                        timeoutSeconds:
                          description: "Seconds after which the probe times out."
                          type: integer
                          nullable: true
                        failureThreshold:
                          description: "How many failures in a row make the probe fail."
                          type: integer
                          nullable: true
                        successThreshold:
                          description: "How many successes in a row make the probe succeed. It must be 1 for a liveness probe."
                          type: integer
                          nullable: true
                      nullable: true
                    readinessProbe:
                      description: "A probe of /ready, added once the stored Corefile has the ready plugin."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        enabled:
                          description: "Default true."
                          type: boolean
                          nullable: true
                        initialDelaySeconds:
                          description: "Seconds before the first probe."
                          type: integer
                          nullable: true
                        periodSeconds:
                          description: "Seconds between probes."
                          type: integer
                          nullable: true
                        timeoutSeconds:
                          description: "Seconds after which the probe times out."
                          type: integer
                          nullable: true
                        failureThreshold:
                          description: "How many failures in a row make the probe fail."
                          type: integer
                          nullable: true
                        successThreshold:
                          description: "How many successes in a row make the probe succeed. It must be 1 for a liveness probe."
                          type: integer
                          nullable: true
                      nullable: true
                    prometheus:
                      description: "How Prometheus finds CoreDNS."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        service:
                          description: "Annotations on CoreDNS's Service."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            enabled:
                              description: "Built in: true."
                              type: boolean
                              nullable: true
                            annotations:
                              description: "Built in: prometheus.io/scrape, and prometheus.io/port with the Corefile's port."
                              type: object
                              additionalProperties:
                                type: string
                                nullable: true
                              nullable: true
                          nullable: true
                      nullable: true
                    autoscaler:
                      description: "The replica count that audit and check advise where they can see Nodes. Replicas are never patched."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        enabled:
                          description: "Default true."
                          type: boolean
                          nullable: true
                        coresPerReplica:
                          description: "Default 256. Zero leaves cores out."
                          type: integer
                          nullable: true
                        nodesPerReplica:
                          description: "Default 16. Zero leaves nodes out."
                          type: integer
                          nullable: true
                        min:
                          description: "The fewest replicas. Default 1."
                          type: integer
                          nullable: true
                        max:
                          description: "The most replicas. Default 0, which is no limit."
                          type: integer
                          nullable: true
                        preventSinglePointFailure:
                          description: "At least two replicas when there are several nodes. Default true."
                          type: boolean
                          nullable: true
                      nullable: true
                  nullable: true
            status:
              type: object
              description: "Whether Plimsoll loaded this object, and enforces it."
              properties:
                conditions:
                  type: array
                  description: "Ready is True while the object is in force."
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: Ready.
                      status:
                        type: string
                        description: "True or False."
                      reason:
                        type: string
                        description: "Valid, Invalid, Expired, Skipped, Replaced or NotEnforced."
                      message:
                        type: string
                        description: "A description of the cause."
                      observedGeneration:
                        type: integer
                        description: "The generation that this describes."
                      lastTransitionTime:
                        type: string
                        description: "When the status last changed."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rules.plimsoll.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: "Delete=false,Prune=false"
spec:
  group: plimsoll.dev
  scope: Cluster
  names:
    kind: Rule
    plural: rules
    singular: rule
    categories: [plimsoll]
    shortNames: [plimrule]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Action
          type: string
          jsonPath: ".spec.action"
        - name: Description
          type: string
          jsonPath: ".spec.description"
        - name: Ready
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
      schema:
        openAPIV3Schema:
          type: object
          description: "A rule of your own, in CEL or Rego. Its id is custom/NAME."
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: "A rule of your own, in CEL or Rego. Its id is custom/NAME."
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                description:
                  description: "Why it is needed."
                  type: string
                  nullable: true
                action:
                  description: >-
                    What happens when an object violates the Rule. A Policy can override it. Default: Enforce. Values: Skip,
                    Audit, Warn, Enforce.
                  type: string
                  nullable: true
                matchConstraints:
                  description: "The requests that the Rule checks, written as in a ValidatingAdmissionPolicy. Required."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    resourceRules:
                      description: "A request must match one of these."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          apiGroups:
                            description: "API groups, where \"\" is the core one and \"*\" any. Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          apiVersions:
                            description: "Versions, such as v1, or \"*\". Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          operations:
                            description: >-
                              The operations to match. In a Rule, "*" does not include DELETE. Values: CREATE, UPDATE, DELETE, CONNECT, *.
                              Required.
                            type: array
                            items:
                              type: string
                            nullable: true
                          resources:
                            description: "Resource names in the plural, such as deployments or pods/exec. Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          resourceNames:
                            description: "The names of the objects. Default: any."
                            type: array
                            items:
                              type: string
                            nullable: true
                          scope:
                            description: "Whether to match cluster-scoped or namespaced resources. Default: \"*\". Values: Cluster, Namespaced, *."
                            type: string
                            nullable: true
                      nullable: true
                    excludeResourceRules:
                      description: "A request that matches one of these is left out."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          apiGroups:
                            description: "API groups, where \"\" is the core one and \"*\" any. Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          apiVersions:
                            description: "Versions, such as v1, or \"*\". Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          operations:
                            description: >-
                              The operations to match. In a Rule, "*" does not include DELETE. Values: CREATE, UPDATE, DELETE, CONNECT, *.
                              Required.
                            type: array
                            items:
                              type: string
                            nullable: true
                          resources:
                            description: "Resource names in the plural, such as deployments or pods/exec. Required."
                            type: array
                            items:
                              type: string
                            nullable: true
                          resourceNames:
                            description: "The names of the objects. Default: any."
                            type: array
                            items:
                              type: string
                            nullable: true
                          scope:
                            description: "Whether to match cluster-scoped or namespaced resources. Default: \"*\". Values: Cluster, Namespaced, *."
                            type: string
                            nullable: true
                      nullable: true
                    namespaceSelector:
                      description: "Matches the labels of the object's namespace. For a Namespace, it matches its own labels."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          description: "Labels that must all be present with these values."
                          type: object
                          additionalProperties:
                            type: string
                            nullable: true
                          nullable: true
                        matchExpressions:
                          description: "Requirements that must all hold."
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                description: "The label's key. Required."
                                type: string
                                nullable: true
                              operator:
                                description: "How the label relates to the values. Values: In, NotIn, Exists, DoesNotExist. Required."
                                type: string
                                nullable: true
                              values:
                                description: "Needed for In and NotIn, and refused for the others."
                                type: array
                                items:
                                  type: string
                                nullable: true
                          nullable: true
                      nullable: true
                    objectSelector:
                      description: "Matches the labels of the object. An update matches if the old or the new object does."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          description: "Labels that must all be present with these values."
                          type: object
                          additionalProperties:
                            type: string
                            nullable: true
                          nullable: true
                        matchExpressions:
                          description: "Requirements that must all hold."
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                description: "The label's key. Required."
                                type: string
                                nullable: true
                              operator:
                                description: "How the label relates to the values. Values: In, NotIn, Exists, DoesNotExist. Required."
                                type: string
                                nullable: true
                              values:
                                description: "Needed for In and NotIn, and refused for the others."
                                type: array
                                items:
                                  type: string
                                nullable: true
                          nullable: true
                      nullable: true
                    matchPolicy:
                      description: "Whether other versions of a resource match too. Default: Equivalent. Values: Exact, Equivalent."
                      type: string
                      nullable: true
                  nullable: true
                failurePolicy:
                  description: >-
                    What happens if an expression fails. Fail reports a violation, and Ignore skips the expression. Default:
                    Fail. Values: Fail, Ignore.
                  type: string
                  nullable: true
                lookups:
                  description: "Other objects, which expressions read as lookups.NAME."
                  type: object
                  additionalProperties:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      apiGroup:
                        description: "The API group of the resource. Default: \"\", the core group."
                        type: string
                        nullable: true
                      resource:
                        description: "The resource's name in the plural, such as configmaps. Required."
                        type: string
                        nullable: true
                      namespace:
                        description: "The namespace to look in. Default: that of the object which is checked."
                        type: string
                        nullable: true
                      allNamespaces:
                        description: "Look in every namespace."
                        type: boolean
                        nullable: true
                      name:
                        description: "The name of one object. The lookup is then that object or null, and not a list."
                        type: string
                        nullable: true
                    nullable: true
                  nullable: true
                matchConditions:
                  description: "CEL expressions that must all be true for a request to be checked."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name:
                        description: "Its name. Required."
                        type: string
                        nullable: true
                      expression:
                        description: "A CEL expression. Required."
                        type: string
                        nullable: true
                  nullable: true
                variables:
                  description: "Named CEL expressions, which later expressions read as variables.NAME."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name:
                        description: "Its name. Required."
                        type: string
                        nullable: true
                      expression:
                        description: "A CEL expression. Required."
                        type: string
                        nullable: true
                  nullable: true
                mutations:
                  description: "The changes to make to the object, written as in a MutatingAdmissionPolicy."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      patchType:
                        description: "Which of the other two fields holds the expression. Values: ApplyConfiguration, JSONPatch. Required."
                        type: string
                        nullable: true
                      applyConfiguration:
                        description: "An expression that gives a partial Object, which is merged into the object."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          expression:
                            description: "A CEL expression. Required."
                            type: string
                            nullable: true
                        nullable: true
                      jsonPatch:
                        description: "An expression that gives a list of JSONPatch operations."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          expression:
                            description: "A CEL expression. Required."
                            type: string
                            nullable: true
                        nullable: true
                  nullable: true
                validations:
                  description: "The CEL expressions that a request must pass."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      expression:
                        description: "A CEL expression that is true if the object is allowed. Required."
                        type: string
                        nullable: true
                      message:
                        description: "The message to show if the expression is false. If the Rule has `each`, the container's name comes before it."
                        type: string
                        nullable: true
                      messageExpression:
                        description: "A CEL expression that returns the message."
                        type: string
                        nullable: true
                      field:
                        description: "The field to report, such as spec.replicas. If the Rule has `each`, the path starts at the container."
                        type: string
                        nullable: true
                      fix:
                        description: "How to correct the object. It is shown after \"Fix:\"."
                        type: string
                        nullable: true
                      reason:
                        description: "Ignored, since every denial is Forbidden."
                        type: string
                        nullable: true
                  nullable: true
                rego:
                  description: "A check in Rego, written as in a ConstraintTemplate of Gatekeeper. It stands in place of `validations`."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    source:
                      description: >-
                        A module in Rego v0 or v1, with a set rule called violation. It reads input.review, input.parameters, which
                        is `params`, and data.inventory, which has the `lookups`. Required.
                      type: string
                      nullable: true
                    libs:
                      description: "Further modules, which the source can import."
                      type: array
                      items:
                        type: string
                      nullable: true
                  nullable: true
                each:
                  description: >-
                    Run the mutations and validations once for each regular, init and ephemeral container, which they read as
                    `container`. Values: containers.
                  type: string
                  nullable: true
                params:
                  description: "Any value, which expressions read as `params`."
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                workloads:
                  description: >-
                    Whether the Rule also checks templates, as the pods, PersistentVolumeClaims, ReplicaSets or Jobs that a
                    controller would create from them. Default: true, unless it matches a workload kind itself.
                  type: boolean
                  nullable: true
            status:
              type: object
              description: "Whether Plimsoll loaded this object, and enforces it."
              properties:
                conditions:
                  type: array
                  description: "Ready is True while the object is in force."
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: Ready.
                      status:
                        type: string
                        description: "True or False."
                      reason:
                        type: string
                        description: "Valid, Invalid, Expired, Skipped, Replaced or NotEnforced."
                      message:
                        type: string
                        description: "A description of the cause."
                      observedGeneration:
                        type: integer
                        description: "The generation that this describes."
                      lastTransitionTime:
                        type: string
                        description: "When the status last changed."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: exceptions.plimsoll.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: "Delete=false,Prune=false"
spec:
  group: plimsoll.dev
  scope: Cluster
  names:
    kind: Exception
    plural: exceptions
    singular: exception
    categories: [plimsoll]
    shortNames: [plimex]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Rules
          type: string
          jsonPath: ".spec.rules"
        - name: Expires
          type: string
          jsonPath: ".spec.expires"
        - name: Reason
          type: string
          jsonPath: ".spec.reason"
        - name: Ready
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
      schema:
        openAPIV3Schema:
          type: object
          description: "Exempts some objects from some rules. It applies only if all of its criteria match."
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: "Exempts some objects from some rules. It applies only if all of its criteria match."
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                namespaces:
                  description: "The namespaces where it applies, by name. This, namespaceSelector or cluster is required."
                  type: array
                  items:
                    type: string
                  nullable: true
                namespaceSelector:
                  description: "The namespaces where it applies, by label. An empty selector means all."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    matchLabels:
                      description: "Labels that must all be present with these values."
                      type: object
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: "Requirements that must all hold."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          key:
                            description: "The label's key. Required."
                            type: string
                            nullable: true
                          operator:
                            description: "How the label relates to the values. Values: In, NotIn, Exists, DoesNotExist. Required."
                            type: string
                            nullable: true
                          values:
                            description: "Needed for In and NotIn, and refused for the others."
                            type: array
                            items:
                              type: string
                            nullable: true
                      nullable: true
                  nullable: true
                cluster:
                  description: "If true, the Exception applies to cluster-scoped objects, such as ClusterRoles, instead of to namespaces."
                  type: boolean
                  nullable: true
                rules:
                  description: "The rule ids or families that it excuses. Required."
                  type: array
                  items:
                    type: string
                  nullable: true
                reason:
                  description: "Why it is needed. Required."
                  type: string
                  nullable: true
                images:
                  description: >-
                    Glob patterns for image references. A finding about one container is excused if that container's image
                    matches. A finding about the whole pod is excused only if the images of all regular and init containers match.
                  type: array
                  items:
                    type: string
                  nullable: true
                kinds:
                  description: "The kind of the object, or of the workload at the top of its controller chain."
                  type: array
                  items:
                    type: string
                  nullable: true
                names:
                  description: "The name of that object or workload. \"*\" stands for any characters."
                  type: array
                  items:
                    type: string
                  nullable: true
                selector:
                  description: "The labels of the object, or of a workload's pod template."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    matchLabels:
                      description: "Labels that must all be present with these values."
                      type: object
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: "Requirements that must all hold."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          key:
                            description: "The label's key. Required."
                            type: string
                            nullable: true
                          operator:
                            description: "How the label relates to the values. Values: In, NotIn, Exists, DoesNotExist. Required."
                            type: string
                            nullable: true
                          values:
                            description: "Needed for In and NotIn, and refused for the others."
                            type: array
                            items:
                              type: string
                            nullable: true
                      nullable: true
                  nullable: true
                serviceAccounts:
                  description: "The name of the pod's service account."
                  type: array
                  items:
                    type: string
                  nullable: true
                users:
                  description: "The requester's user name."
                  type: array
                  items:
                    type: string
                  nullable: true
                groups:
                  description: "One of the requester's groups."
                  type: array
                  items:
                    type: string
                  nullable: true
                values:
                  description: >-
                    Excuse only these capabilities, host paths, host ports, sysctls, Service types, addresses, hosts, taint keys,
                    priority classes, label or annotation keys, or subjects of a binding, or hostNetwork, hostPID or hostIPC. A
                    host path followed by ":ro" excuses only read-only mounts.
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                expires:
                  description: "When it stops applying, such as 2027-06-30T00:00:00Z."
                  type: string
                  nullable: true
            status:
              type: object
              description: "Whether Plimsoll loaded this object, and enforces it."
              properties:
                conditions:
                  type: array
                  description: "Ready is True while the object is in force."
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: Ready.
                      status:
                        type: string
                        description: "True or False."
                      reason:
                        type: string
                        description: "Valid, Invalid, Expired, Skipped, Replaced or NotEnforced."
                      message:
                        type: string
                        description: "A description of the cause."
                      observedGeneration:
                        type: integer
                        description: "The generation that this describes."
                      lastTransitionTime:
                        type: string
                        description: "When the status last changed."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podsecuritypolicies.plimsoll.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: "Delete=false,Prune=false"
spec:
  group: plimsoll.dev
  scope: Cluster
  names:
    kind: PodSecurityPolicy
    plural: podsecuritypolicies
    singular: podsecuritypolicy
    categories: [plimsoll]
    shortNames: [psp, plimpsp]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Privileged
          type: boolean
          jsonPath: ".spec.privileged"
        - name: RunAsUser
          type: string
          jsonPath: ".spec.runAsUser.rule"
        - name: Volumes
          type: string
          jsonPath: ".spec.volumes"
        - name: Ready
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
      schema:
        openAPIV3Schema:
          type: object
          description: "What pods may ask for, and the defaults that they get. Seccomp and AppArmor are set by annotations."
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: "What pods may ask for, and the defaults that they get. Seccomp and AppArmor are set by annotations."
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                privileged:
                  description: "Allow privileged containers."
                  type: boolean
                  nullable: true
                hostNetwork:
                  description: "Allow the node's network namespace."
                  type: boolean
                  nullable: true
                hostPID:
                  description: "Allow the node's process namespace."
                  type: boolean
                  nullable: true
                hostIPC:
                  description: "Allow the node's IPC namespace."
                  type: boolean
                  nullable: true
                hostPorts:
                  description: "The host ports that containers may open."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      min:
                        description: "The lowest allowed value."
                        type: integer
                        nullable: true
                      max:
                        description: "The highest allowed value."
                        type: integer
                        nullable: true
                  nullable: true
                volumes:
                  description: "The allowed volume types, or \"*\"."
                  type: array
                  items:
                    type: string
                  nullable: true
                allowedHostPaths:
                  description: "The allowed host paths. Empty allows all."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      pathPrefix:
                        description: "Allows this path and those below it. Required."
                        type: string
                        nullable: true
                      readOnly:
                        description: "Allows only read-only mounts of them."
                        type: boolean
                        nullable: true
                  nullable: true
                allowedFlexVolumes:
                  description: "The allowed FlexVolume drivers. Empty allows all."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      driver:
                        description: "The driver's name. Required."
                        type: string
                        nullable: true
                  nullable: true
                allowedCSIDrivers:
                  description: "The allowed drivers of inline CSI volumes. Empty allows all."
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name:
                        description: "The driver's name. Required."
                        type: string
                        nullable: true
                  nullable: true
                runAsUser:
                  description: "The users that containers may run as: MustRunAs, MustRunAsNonRoot or RunAsAny. Required."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    rule:
                      description: "The strategy. Values: RunAsAny, MustRunAs, MayRunAs, MustRunAsNonRoot. Required."
                      type: string
                      nullable: true
                    ranges:
                      description: "The allowed ids. Under MustRunAs, the start of the first range is the default."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          min:
                            description: "The lowest allowed value."
                            type: integer
                            nullable: true
                          max:
                            description: "The highest allowed value."
                            type: integer
                            nullable: true
                      nullable: true
                  nullable: true
                runAsGroup:
                  description: "The primary groups that containers may run as: MustRunAs, MayRunAs or RunAsAny."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    rule:
                      description: "The strategy. Values: RunAsAny, MustRunAs, MayRunAs, MustRunAsNonRoot. Required."
                      type: string
                      nullable: true
                    ranges:
                      description: "The allowed ids. Under MustRunAs, the start of the first range is the default."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          min:
                            description: "The lowest allowed value."
                            type: integer
                            nullable: true
                          max:
                            description: "The highest allowed value."
                            type: integer
                            nullable: true
                      nullable: true
                  nullable: true
                fsGroup:
                  description: "The groups that may own volumes: MustRunAs, MayRunAs or RunAsAny. Required."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    rule:
                      description: "The strategy. Values: RunAsAny, MustRunAs, MayRunAs, MustRunAsNonRoot. Required."
                      type: string
                      nullable: true
                    ranges:
                      description: "The allowed ids. Under MustRunAs, the start of the first range is the default."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          min:
                            description: "The lowest allowed value."
                            type: integer
                            nullable: true
                          max:
                            description: "The highest allowed value."
                            type: integer
                            nullable: true
                      nullable: true
                  nullable: true
                supplementalGroups:
                  description: "The allowed supplemental groups: MustRunAs, MayRunAs or RunAsAny. Required."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    rule:
                      description: "The strategy. Values: RunAsAny, MustRunAs, MayRunAs, MustRunAsNonRoot. Required."
                      type: string
                      nullable: true
                    ranges:
                      description: "The allowed ids. Under MustRunAs, the start of the first range is the default."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          min:
                            description: "The lowest allowed value."
                            type: integer
                            nullable: true
                          max:
                            description: "The highest allowed value."
                            type: integer
                            nullable: true
                      nullable: true
                  nullable: true
                seLinux:
                  description: "The SELinux context: MustRunAs or RunAsAny. Required."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    rule:
                      description: "The strategy. Values: RunAsAny, MustRunAs, MayRunAs, MustRunAsNonRoot. Required."
                      type: string
                      nullable: true
                    seLinuxOptions:
                      description: "Under MustRunAs, the required context and the default."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        user:
                          description: "The SELinux user."
                          type: string
                          nullable: true
                        role:
                          description: "The SELinux role."
                          type: string
                          nullable: true
                        type:
                          description: "The SELinux type."
                          type: string
                          nullable: true
                        level:
                          description: "The SELinux level."
                          type: string
                          nullable: true
                      nullable: true
                  nullable: true
                readOnlyRootFilesystem:
                  description: "Require, and default to, a read-only root filesystem."
                  type: boolean
                  nullable: true
                allowPrivilegeEscalation:
                  description: "Allow privilege escalation. Absent means true."
                  type: boolean
                  nullable: true
                defaultAllowPrivilegeEscalation:
                  description: "The default for allowPrivilegeEscalation."
                  type: boolean
                  nullable: true
                defaultAddCapabilities:
                  description: "Capabilities added to every container that does not drop them."
                  type: array
                  items:
                    type: string
                  nullable: true
                requiredDropCapabilities:
                  description: "Capabilities dropped from every container."
                  type: array
                  items:
                    type: string
                  nullable: true
                allowedCapabilities:
                  description: "Capabilities that containers may add, or \"*\"."
                  type: array
                  items:
                    type: string
                  nullable: true
                allowedProcMountTypes:
                  description: "The allowed /proc mounts: Default, Unmasked. Empty allows only Default."
                  type: array
                  items:
                    type: string
                  nullable: true
                allowedUnsafeSysctls:
                  description: "Unsafe sysctls that pods may set. A final \"*\" matches any ending."
                  type: array
                  items:
                    type: string
                  nullable: true
                forbiddenSysctls:
                  description: "Sysctls that pods may not set, even safe ones. A final \"*\" matches any ending."
                  type: array
                  items:
                    type: string
                  nullable: true
                runtimeClass:
                  description: "The RuntimeClasses that pods may use. If this is left out, all are allowed."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    allowedRuntimeClassNames:
                      description: "The allowed RuntimeClasses, or \"*\"."
                      type: array
                      items:
                        type: string
                      nullable: true
                    defaultRuntimeClassName:
                      description: "The RuntimeClass for pods that do not name one."
                      type: string
                      nullable: true
                  nullable: true
            status:
              type: object
              description: "Whether Plimsoll loaded this object, and enforces it."
              properties:
                conditions:
                  type: array
                  description: "Ready is True while the object is in force."
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: Ready.
                      status:
                        type: string
                        description: "True or False."
                      reason:
                        type: string
                        description: "Valid, Invalid, Expired, Skipped, Replaced or NotEnforced."
                      message:
                        type: string
                        description: "A description of the cause."
                      observedGeneration:
                        type: integer
                        description: "The generation that this describes."
                      lastTransitionTime:
                        type: string
                        description: "When the status last changed."
