# Setting `value` to `to`, on top of `given`, makes `text` appear in the manifests or leave them.
- {value: image.repository, to: example.com/other, text: "example.com/other:"}
- {value: image.tag, to: nightly, text: ":nightly"}
- {value: image.pullPolicy, to: Always, text: "imagePullPolicy: Always"}
- {value: image.pullPolicy, to: Never, text: "imagePullPolicy: Never"}
- {value: imagePullSecrets, to: [{name: registry-login}], text: registry-login}
- {value: policy, to: {dns: {ndots: 13}}, text: "ndots: 13"}
- {value: policy, to: "# Some text.", text: Some text.}
- value: policy
  to: {apiVersion: plimsoll.dev/v1, kind: Policy, metadata: {name: one-object}}
  text: one-object
- value: policy
  to: [{apiVersion: plimsoll.dev/v1, kind: Policy, metadata: {name: in-a-list}}]
  text: in-a-list
- {value: excludeNamespaces, to: [left-alone], text: left-alone}
- {value: coreDNSNamespaces, to: [own-dns], text: own-dns}
- {value: failurePolicy, to: Ignore, text: "failurePolicy: Fail"}
- {value: webhook.enabled, to: false, text: "kind: ValidatingWebhookConfiguration"}
- {value: webhook.timeoutSeconds, to: 17, text: "timeoutSeconds: 17"}
- value: webhook.url
  to: https://192.0.2.1:8443
  given: {certificate: {caBundle: pem}}
  text: https://192.0.2.1:8443/validate
- {value: webhook.annotations, to: {example.com/note: a}, text: example.com/note}
- {value: certificate.source, to: cert-manager, text: "kind: Certificate"}
- value: certificate.source
  to: secret
  given: {certificate: {secretName: own-pair, caBundle: pem}}
  text: --cert-dir
- {value: certificate.lifetime, to: 720h, text: --cert-lifetime=720h}
- value: certificate.issuerRef
  to: {kind: ClusterIssuer, name: company}
  given: {certificate: {source: cert-manager}}
  text: ClusterIssuer
- value: certificate.secretName
  to: other-pair
  given: {certificate: {source: secret, secretName: own-pair, caBundle: pem}}
  text: other-pair
- value: certificate.caBundle
  to: other
  given: {certificate: {source: secret, secretName: own-pair, caBundle: pem}}
  text: b3RoZXI=
- {value: certificate.clientCA, to: pem, text: --client-ca}
- {value: crds, to: false, text: "kind: CustomResourceDefinition"}
- {value: replicas, to: 7, text: "replicas: 7"}
- {value: autoscaling.enabled, to: true, text: "kind: HorizontalPodAutoscaler"}
- value: autoscaling.minReplicas
  to: 3
  given: {autoscaling: {enabled: true}}
  text: "minReplicas: 3"
- value: autoscaling.maxReplicas
  to: 9
  given: {autoscaling: {enabled: true}}
  text: "maxReplicas: 9"
- value: autoscaling.targetCPUUtilizationPercentage
  to: 55
  given: {autoscaling: {enabled: true}}
  text: "averageUtilization: 55"
- {value: resources, to: {requests: {cpu: 123m}}, text: 123m}
- {value: priorityClassName, to: own-class, text: own-class}
- {value: nodeSelector, to: {example.com/pool: system}, text: example.com/pool}
- {value: tolerations, to: [{key: example.com/taint, operator: Exists}], text: example.com/taint}
- {value: affinity, to: {nodeAffinity: {}}, text: nodeAffinity}
- {value: podAnnotations, to: {example.com/note: a}, text: example.com/note}
- {value: hostNetwork, to: true, text: "hostNetwork: true"}
- {value: ports.webhook, to: 18443, text: "--listen=:18443"}
- {value: ports.metrics, to: 19090, text: "--metrics-listen=:19090"}
- {value: service.port, to: 10443, text: "port: 10443"}
- {value: networkPolicy.enabled, to: true, text: "kind: NetworkPolicy"}
- value: networkPolicy.webhookFrom
  to: [{ipBlock: {cidr: 192.0.2.0/24}}]
  given: {networkPolicy: {enabled: true}}
  text: 192.0.2.0/24
- value: networkPolicy.metricsFrom
  to: [{ipBlock: {cidr: 192.0.2.0/24}}]
  given: {networkPolicy: {enabled: true}}
  text: 192.0.2.0/24
- {value: monitoring.serviceMonitor, to: true, text: "kind: ServiceMonitor"}
- {value: monitoring.alerts, to: true, text: "kind: PrometheusRule"}
- {value: monitoring.dashboard, to: true, text: grafana_dashboard}
- value: monitoring.labels
  to: {example.com/scraper: a}
  given: {monitoring: {serviceMonitor: true}}
  text: example.com/scraper
- {value: audit.enabled, to: true, text: "kind: CronJob"}
- value: audit.schedule
  to: 3 4 * * *
  given: {audit: {enabled: true}}
  text: 3 4 * * *
- value: audit.resources
  to: {requests: {cpu: 321m}}
  given: {audit: {enabled: true}}
  text: 321m
- {value: policyReaders, to: [own-readers], text: own-readers}
- {value: outageMode, to: baseline, text: unproven-pods.plimsoll.dev}
- {value: webhook.mutatePods, to: false, text: mutate-pods.plimsoll.dev}
- {value: webhook.fillRules, to: false, text: plimsoll.dev/fill-rules}
- {value: webhook.extraRules, to: [{apiGroups: [example.com], resources: [widgets]}], text: widgets}
- {value: webhook.allowSecrets, to: true, text: plimsoll.dev/allow-secrets}
- {value: audit.clusterName, to: own-cluster, given: {audit: {enabled: true}}, text: --cluster-name=own-cluster}
- {value: continuousAudit.enabled, to: true, text: plimsoll-scanner}
- {value: continuousAudit.every, to: 17m, given: {continuousAudit: {enabled: true}}, text: 17m}
- {value: continuousAudit.teamLabel, to: own-label, given: {continuousAudit: {enabled: true}}, text: own-label}
- {value: continuousAudit.writeReports, to: true, given: {continuousAudit: {enabled: true}}, text: --write-reports}
- value: continuousAudit.resources
  to: {requests: {cpu: 432m}}
  given: {continuousAudit: {enabled: true}}
  text: 432m
- {value: registries.credentialsSecret, to: own-login, text: own-login}
- {value: registries.ca, to: "-----BEGIN CERTIFICATE-----", text: --registry-ca}
- {value: registries.trustedRoots, to: {own: '{"certificateAuthorities": []}'}, text: --trusted-root=own=}
- {value: registries.mirrors, to: {docker.io: "https://mirror.example.com"}, text: --registry-mirror=docker.io=}
- {value: registries.insecure, to: [plain.example.com], text: --insecure-registry=plain.example.com}
- {value: registries.privateHosts, to: [blobs.example.com], text: --registry-private-host=blobs.example.com}
- {value: registries.proxy, to: "http://proxy.example.com:3128", text: HTTPS_PROXY}
- value: registries.noProxy
  to: [near.example.com]
  given: {registries: {proxy: "http://proxy.example.com:3128"}}
  text: near.example.com
