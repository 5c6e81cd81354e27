---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: plimsoll
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
value: 1000000000
description: For Plimsoll only. No other pod can be created while it is down.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/instance: "plimsoll"
      app.kubernetes.io/component: webhook
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
data:
  policy.yaml: ""
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [""], resources: [replicationcontrollers, persistentvolumeclaims, serviceaccounts, limitranges, namespaces, nodes, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: ["apps"], resources: [replicasets, deployments, statefulsets, daemonsets], verbs: [list, watch]}
  - {apiGroups: ["apps.kruise.io"], resources: [clonesets, statefulsets, daemonsets], verbs: [list, watch]}
  - {apiGroups: ["apps.openshift.io"], resources: [deploymentconfigs], verbs: [list, watch]}
  - {apiGroups: ["argoproj.io"], resources: [rollouts], verbs: [list, watch]}
  - {apiGroups: ["autoscaling"], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: ["batch"], resources: [jobs, cronjobs], verbs: [list, watch]}
  - {apiGroups: ["keda.sh"], resources: [scaledjobs, scaledobjects], verbs: [list, watch]}
  - {apiGroups: ["networking.k8s.io"], resources: [ingresses], verbs: [list, watch]}
  - {apiGroups: ["plimsoll.dev"], resources: [policies, rules, exceptions, podsecuritypolicies], verbs: [list, watch]}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: [roles, rolebindings, clusterroles, clusterrolebindings], verbs: [list, watch]}
  - {apiGroups: ["snapshot.storage.k8s.io"], resources: [volumesnapshots, volumesnapshotclasses], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  - {apiGroups: [plimsoll.dev], resources: [policies/status, rules/status, exceptions/status, podsecuritypolicies/status], verbs: [patch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [plimsoll]
    verbs: [get, list, watch, patch]
---
# Kubernetes fills this with the rules of every ClusterRole that has the label, for the other resources that Policies name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-reader
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {plimsoll.dev/aggregate-to-reader: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plimsoll
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plimsoll}
subjects: [{kind: ServiceAccount, name: plimsoll, namespace: "plimsoll"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plimsoll-reader
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plimsoll-reader}
subjects:
  - {kind: ServiceAccount, name: plimsoll, namespace: "plimsoll"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [plimsoll], verbs: [get, list, watch, update]}
  # RBAC cannot limit a create to one name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [services], resourceNames: [plimsoll], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plimsoll-coredns
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [""], resources: [configmaps, services], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plimsoll}
subjects: [{kind: ServiceAccount, name: plimsoll, namespace: "plimsoll"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plimsoll-coredns
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plimsoll-coredns}
subjects: [{kind: ServiceAccount, name: plimsoll, namespace: "plimsoll"}]
---
apiVersion: v1
kind: Service
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
spec:
  selector:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/component: webhook
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plimsoll
  namespace: "plimsoll"
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: plimsoll
      app.kubernetes.io/instance: "plimsoll"
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: plimsoll
        app.kubernetes.io/instance: "plimsoll"
        app.kubernetes.io/component: webhook
    spec:
      serviceAccountName: plimsoll
      priorityClassName: plimsoll
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      # The API server is reached by address, so Plimsoll starts even while cluster DNS is down.
      dnsPolicy: Default
      affinity:
        # The scheduler skips both constraints below on nodes without a zone label.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: plimsoll
                    app.kubernetes.io/instance: "plimsoll"
                    app.kubernetes.io/component: webhook
                # The pods that a rollout is about to remove must not count.
                matchLabelKeys: [pod-template-hash]
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: plimsoll
              app.kubernetes.io/instance: "plimsoll"
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: plimsoll
              app.kubernetes.io/instance: "plimsoll"
              app.kubernetes.io/component: webhook
      containers:
        - name: plimsoll
          image: "example.com/plimsoll:0.3.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - serve
            - --listen=:8443
            - --metrics-listen=:9090
            - --policy=/etc/plimsoll/policy.yaml
            - --exclude-namespace=kube-system,plimsoll
            - --manage-certs=plimsoll/plimsoll
            - --cert-lifetime=8760h
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 384Mi
            requests:
              cpu: 50m
              memory: 64Mi
          volumeMounts:
            - {name: policy, mountPath: /etc/plimsoll, readOnly: true}
      volumes:
        - {name: policy, configMap: {name: plimsoll}}
