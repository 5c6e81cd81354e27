---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: plimsoll
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
  annotations:
    plimsoll.dev/certificate-source: self
webhooks:
  - name: mutate-pods.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["pods"]
        scope: "Namespaced"
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["pods/ephemeralcontainers"]
        scope: "Namespaced"
  - name: mutate-claims.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["persistentvolumeclaims"]
        scope: "Namespaced"
  - name: mutate-budgets.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: ["policy"]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["poddisruptionbudgets"]
        scope: "Namespaced"
    matchConditions:
      - name: checked
        expression: "!has(object.spec.unhealthyPodEvictionPolicy) && !has(object.metadata.ownerReferences)"
  - name: mutate-coredns.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: ["kube-system"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["configmaps","services"]
        scope: "Namespaced"
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["deployments"]
        scope: "Namespaced"
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller'])"
      - name: checked
        expression: "request.kind.kind == 'ConfigMap' ? has(object.data) && 'Corefile' in object.data : ['k8s-app', 'app.kubernetes.io/name'].exists(key, [ object.metadata.?labels[?key].orValue(''), object.spec.?selector[?key].orValue(''), object.spec.?template.?metadata.?labels[?key].orValue('') ].exists(value, value == 'kube-dns' || value.endsWith('coredns')))"
  - name: mutate-advice.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "oldObject == null || object == null || ['labels', 'annotations', 'ownerReferences', 'generateName'].exists(field, object.metadata[?field] != oldObject.metadata[?field]) || object.metadata.?finalizers != oldObject.metadata.?finalizers && (size(object.metadata.?finalizers.orValue([])) > 100 || !sets.contains(oldObject.metadata.?finalizers.orValue([]), object.metadata.?finalizers.orValue([]))) || !(request.?subResource.orValue('') in ['status', 'finalize']) && [object, oldObject].exists(o, o.exists(field, field != 'metadata' && object[?field] != oldObject[?field]))"
  - name: mutate-pod-updates.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "object.spec != oldObject.spec"
  - name: mutate-security.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "oldObject == null || object == null || ['labels', 'annotations', 'ownerReferences', 'generateName'].exists(field, object.metadata[?field] != oldObject.metadata[?field]) || object.metadata.?finalizers != oldObject.metadata.?finalizers && (size(object.metadata.?finalizers.orValue([])) > 100 || !sets.contains(oldObject.metadata.?finalizers.orValue([]), object.metadata.?finalizers.orValue([]))) || !(request.?subResource.orValue('') in ['status', 'finalize']) && [object, oldObject].exists(o, o.exists(field, field != 'metadata' && object[?field] != oldObject[?field]))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: plimsoll
  labels:
    app.kubernetes.io/name: plimsoll
    app.kubernetes.io/instance: "plimsoll"
    app.kubernetes.io/version: "0.3.0"
  annotations:
    plimsoll.dev/certificate-source: self
webhooks:
  - name: pods.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["pods"]
        scope: "Namespaced"
  - name: pod-updates.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["pods","pods/ephemeralcontainers"]
        scope: "Namespaced"
    matchConditions:
      - name: checked
        expression: "['containers', 'initContainers', 'ephemeralContainers'].exists(list, object.spec[?list].orValue([]).map(c, c.image) != oldObject.spec[?list].orValue([]).map(c, c.image))"
  - name: claims.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["persistentvolumeclaims"]
        scope: "Namespaced"
  - name: claim-updates.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["persistentvolumeclaims"]
        scope: "Namespaced"
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller'])"
      - name: checked
        expression: "object.spec.resources != oldObject.spec.resources || object.spec.?storageClassName != oldObject.spec.?storageClassName || object.spec.?volumeAttributesClassName != oldObject.spec.?volumeAttributesClassName || object.metadata.?annotations[?'volume.beta.kubernetes.io/storage-class'] != oldObject.metadata.?annotations[?'volume.beta.kubernetes.io/storage-class']"
  - name: configuration.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: ["plimsoll.dev"]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["policies","rules","exceptions","podsecuritypolicies"]
        scope: "Cluster"
  - name: configuration-updates.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: ["plimsoll.dev"]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["policies","rules","exceptions","podsecuritypolicies"]
        scope: "Cluster"
    matchConditions:
      - name: checked
        expression: "object.?spec != oldObject.?spec || request.kind.kind == 'PodSecurityPolicy' && object.metadata.?annotations != oldObject.metadata.?annotations"
  - name: workloads.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["podtemplates","replicationcontrollers"]
        scope: "Namespaced"
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["replicasets","deployments","statefulsets","daemonsets"]
        scope: "Namespaced"
      - apiGroups: ["apps.kruise.io"]
        apiVersions: ["v1alpha1","v1beta1"]
        operations: ["CREATE","UPDATE"]
        resources: ["clonesets","statefulsets","daemonsets"]
        scope: "Namespaced"
      - apiGroups: ["apps.openshift.io"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["deploymentconfigs"]
        scope: "Namespaced"
      - apiGroups: ["argoproj.io"]
        apiVersions: ["v1alpha1"]
        operations: ["CREATE","UPDATE"]
        resources: ["rollouts"]
        scope: "Namespaced"
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["jobs","cronjobs"]
        scope: "Namespaced"
      - apiGroups: ["keda.sh"]
        apiVersions: ["v1alpha1"]
        operations: ["CREATE","UPDATE"]
        resources: ["scaledjobs"]
        scope: "Namespaced"
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller'])"
      - name: checked
        expression: "oldObject == null || object.?spec != oldObject.?spec || object.?template != oldObject.?template"
  - name: budgets.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: ["autoscaling"]
        apiVersions: ["v2"]
        operations: ["CREATE"]
        resources: ["horizontalpodautoscalers"]
        scope: "Namespaced"
      - apiGroups: ["keda.sh"]
        apiVersions: ["v1alpha1"]
        operations: ["CREATE"]
        resources: ["scaledobjects"]
        scope: "Namespaced"
      - apiGroups: ["policy"]
        apiVersions: ["v1"]
        operations: ["CREATE"]
        resources: ["poddisruptionbudgets"]
        scope: "Namespaced"
  - name: budget-updates.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["replicationcontrollers/scale"]
        scope: "Namespaced"
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["replicasets/scale","deployments/scale","statefulsets/scale"]
        scope: "Namespaced"
      - apiGroups: ["apps.kruise.io"]
        apiVersions: ["v1alpha1","v1beta1"]
        operations: ["UPDATE"]
        resources: ["clonesets/scale","statefulsets/scale"]
        scope: "Namespaced"
      - apiGroups: ["apps.openshift.io"]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["deploymentconfigs/scale"]
        scope: "Namespaced"
      - apiGroups: ["argoproj.io"]
        apiVersions: ["v1alpha1"]
        operations: ["UPDATE"]
        resources: ["rollouts/scale"]
        scope: "Namespaced"
      - apiGroups: ["autoscaling"]
        apiVersions: ["v2"]
        operations: ["UPDATE"]
        resources: ["horizontalpodautoscalers"]
        scope: "Namespaced"
      - apiGroups: ["keda.sh"]
        apiVersions: ["v1alpha1"]
        operations: ["UPDATE"]
        resources: ["scaledobjects"]
        scope: "Namespaced"
      - apiGroups: ["policy"]
        apiVersions: ["v1"]
        operations: ["UPDATE"]
        resources: ["poddisruptionbudgets"]
        scope: "Namespaced"
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller'])"
      - name: checked
        expression: "object.?spec != oldObject.?spec"
  - name: coredns.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: ["kube-system"]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["configmaps","services"]
        scope: "Namespaced"
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["deployments","daemonsets"]
        scope: "Namespaced"
      - apiGroups: ["policy"]
        apiVersions: ["v1"]
        operations: ["CREATE","UPDATE"]
        resources: ["poddisruptionbudgets"]
        scope: "Namespaced"
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller'])"
      - name: checked
        expression: "(oldObject == null || object.?spec != oldObject.?spec || object.?data != oldObject.?data) && (request.kind.kind == 'ConfigMap' ? object.metadata.?name.orValue('').contains('dns') || [object, oldObject].exists(o, o != null && has(o.data) && o.data.exists(key, key.matches('(?i:corefile)|[.](server|override|conf)$'))) : request.kind.kind == 'PodDisruptionBudget' || ['k8s-app', 'app.kubernetes.io/name'].exists(key, [ object.metadata.?labels[?key].orValue(''), object.spec.?selector[?key].orValue(''), object.spec.?template.?metadata.?labels[?key].orValue('') ].exists(value, value == 'kube-dns' || value.endsWith('coredns'))) || request.kind.kind == 'DaemonSet' && object.spec.template.spec.containers.exists(c, c.image.contains('dns-node-cache')))"
  - name: advice.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Ignore
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "oldObject == null || object == null || ['labels', 'annotations', 'ownerReferences', 'generateName'].exists(field, object.metadata[?field] != oldObject.metadata[?field]) || object.metadata.?finalizers != oldObject.metadata.?finalizers && (size(object.metadata.?finalizers.orValue([])) > 100 || !sets.contains(oldObject.metadata.?finalizers.orValue([]), object.metadata.?finalizers.orValue([]))) || !(request.?subResource.orValue('') in ['status', 'finalize']) && [object, oldObject].exists(o, o.exists(field, field != 'metadata' && object[?field] != oldObject[?field]))"
  - name: pod-tolerations.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "object != null && object.spec.?tolerations != oldObject.spec.?tolerations"
  - name: security.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: Fail
    clientConfig:
      service:
        name: plimsoll
        namespace: "plimsoll"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","plimsoll"]
    matchConditions:
      - name: not-the-control-plane
        expression: "!(request.userInfo.?username.orValue('') in ['system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler']) && !(request.userInfo.?username.orValue('').startsWith('system:node:') && 'system:nodes' in request.userInfo.?groups.orValue([])) && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:') && request.userInfo.username.split(':')[3] in ['attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller', 'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller', 'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller', 'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller', 'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder', 'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller', 'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller', 'statefulset-controller']) || request.operation == 'CREATE' && (request.resource.group + '/' + request.resource.resource) in ['/persistentvolumeclaims', 'apps/replicasets', 'batch/jobs', 'resource.k8s.io/resourceclaims']"
      - name: checked
        expression: "oldObject == null || object == null || ['labels', 'annotations', 'ownerReferences', 'generateName'].exists(field, object.metadata[?field] != oldObject.metadata[?field]) || object.metadata.?finalizers != oldObject.metadata.?finalizers && (size(object.metadata.?finalizers.orValue([])) > 100 || !sets.contains(oldObject.metadata.?finalizers.orValue([]), object.metadata.?finalizers.orValue([]))) || !(request.?subResource.orValue('') in ['status', 'finalize']) && [object, oldObject].exists(o, o.exists(field, field != 'metadata' && object[?field] != oldObject[?field]))"
