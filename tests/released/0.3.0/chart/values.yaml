image:
  # The chart of a release sets this to the released image. If you install from a checkout, build an image with
  # scripts/image, push it to your registry, and set its name here.
  repository: example.com/plimsoll
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Policies, Rules, Exceptions and PodSecurityPolicies to install with the chart. Give the text of a YAML file
# (--set-file policy=FILE), a list of objects, one object, or only the spec of a Policy. A bare spec becomes the
# Policy "chart", which has the lowest priority. Plimsoll loads a change without a restart.
policy: null

# Groups that may read all of Plimsoll's resources. Their members can then run check --cluster and policy --cluster.
policyReaders: []

# More namespaces to exclude. As in kube-system and the release's namespace, only the coredns rules run there.
excludeNamespaces: []

# The namespaces where CoreDNS runs. The CoreDNS webhooks apply there, and Plimsoll may read ConfigMaps and Services
# there. List every namespace that a Policy has in coreDNS.namespaces.
coreDNSNamespaces: [kube-system]

# What the API server does while Plimsoll is down: Fail refuses a request, and Ignore admits it unchecked. This
# applies to pods, PersistentVolumeClaims, Plimsoll's own resources, and the namespaced resources on which a Policy
# enforces a security rule. All other requests are always admitted while Plimsoll is down.
failurePolicy: Fail

# Set this to baseline or restricted to let pods start while Plimsoll is down, if they meet that Pod Security level.
# Such pods are not checked against other rules, and get no defaults. If it is empty, failurePolicy applies to every
# new pod.
outageMode: ""

webhook:
  # If false, the chart installs everything except the webhook configurations, so nothing is checked.
  enabled: true
  timeoutSeconds: 5
  # If false, the API server does not call the mutating webhook for pods, which makes creating a pod cheaper. Pods
  # then get no DNS settings, hardening or default resources. You can write those into your manifests with plimsoll
  # check --fix.
  mutatePods: true
  # The URL of a Plimsoll that runs outside the cluster, such as https://192.0.2.1:8443. It needs
  # certificate.caBundle.
  url: ""
  # Whether Plimsoll updates its own webhook configurations, to receive the other resources that your Policies
  # and Rules check, such as Services. null means true if certificate.source is self and extraRules is empty.
  fillRules: null
  # List those resources yourself, such as {apiGroups: [""], resources: [services]}. The Ready condition of a Policy
  # or Rule names the ones that are missing. Add failClosed: true to an item so that failurePolicy applies to it,
  # which an enforced Rule needs. Add mutate: true if a Rule mutates that resource.
  extraRules: []
  # Whether a Policy or Rule may check Secrets or look them up. Plimsoll then receives their data.
  allowSecrets: false
  annotations: {}

certificate:
  # Who issues the webhook's TLS certificate. With self, Plimsoll issues and rotates it. With cert-manager,
  # cert-manager does. With secret, you provide it.
  source: self
  # With source self: how long a certificate is valid. It is replaced when a third of this time is left.
  lifetime: 8760h
  # With source cert-manager: the issuer to use. By default, the chart creates a self-signed CA.
  issuerRef: {}
  # With source secret: the name of a kubernetes.io/tls Secret in the release's namespace, and its CA in PEM.
  secretName: ""
  caBundle: ""
  # A CA in PEM. If set, only clients with a certificate that it signed can connect.
  clientCA: ""

# How the webhook and the audits reach the registries that a Policy's images.signers name.
registries:
  # The name of a kubernetes.io/dockerconfigjson Secret in the release's namespace. A change needs no restart.
  credentialsSecret: ""
  # CA certificates in PEM, to trust in addition to the public ones.
  ca: ""
  # The text of each trusted_root.json, by the name that a signer gives in trust. The names sigstore and github replace
  # the built-in roots. Set one with --set-file registries.trustedRoots.NAME=FILE.
  trustedRoots: {}
  # The URL to ask in place of a registry, such as {docker.io: "https://mirror.example.com/hub"}.
  mirrors: {}
  # Registries that speak plain HTTP.
  insecure: []
  # Other hosts with private addresses, to which a registry may refer for tokens or blobs.
  privateHosts: []
  # The URL of an HTTP proxy, and the hosts or address ranges that are reached without it.
  proxy: ""
  noProxy: []

# Whether the chart installs and upgrades the CRDs. An uninstall keeps the CRDs, so it does not delete your Policies.
crds: true

replicas: 2
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 80

resources:
  requests: {cpu: 50m, memory: 64Mi}
  # This is enough for the largest supported cluster, with as many requests in flight as Plimsoll accepts.
  limits: {memory: 384Mi}

# By default, the chart creates a PriorityClass that is above your workloads' and below those of Kubernetes itself.
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
# Unless this has a podAntiAffinity, the replicas prefer separate nodes.
affinity: {}
podAnnotations: {}

# Set this if the control plane cannot reach pod addresses. The two ports below must then be free on the nodes.
hostNetwork: false
ports:
  webhook: 8443
  metrics: 9090
service:
  port: 443

networkPolicy:
  enabled: false
  # The NetworkPolicy peers that may connect to each port. An empty list allows all, because the API server's address
  # differs in every cluster.
  webhookFrom: []
  metricsFrom: []

monitoring:
  # Whether to create a ServiceMonitor and a PrometheusRule. Both need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # Whether to create a ConfigMap with a dashboard, which Grafana's sidecar loads.
  dashboard: false
  # Labels for the ServiceMonitor and the PrometheusRule, so that your Prometheus selects them.
  labels: {}

# A CronJob that scans the cluster and stores PolicyReports. It needs the CRDs of wgpolicyk8s.io or openreports.io.
audit:
  enabled: false
  schedule: "17 * * * *"
  # The cluster's name in the reports of audit and continuousAudit. Default: the API server's address.
  clusterName: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

# A Deployment that scans the cluster at an interval, and serves the results as Prometheus metrics. The settings under
# monitoring and networkPolicy apply to it too.
continuousAudit:
  enabled: false
  every: 10m
  # The namespace label that names a team. If it is set, the findings metric gets the label team.
  teamLabel: ""
  # Whether to store PolicyReports after each scan. You then do not need the CronJob.
  writeReports: false
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
