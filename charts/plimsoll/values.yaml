excludeNamespaces: []
coreDNSNamespaces: [kube-system]
failurePolicy: Fail
webhook:
  enabled: true
  timeoutSeconds: 5
  url: ""
  annotations: {}
certificate:
  caBundle: ""
service:
  port: 443
