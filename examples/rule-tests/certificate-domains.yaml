apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: own
  namespace: blog
spec:
  secretName: own
  issuerRef: {kind: ClusterIssuer, name: public}
  dnsNames: [blog.example.com, www.blog.example.com]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: other
  namespace: blog
  annotations: {plimsoll.dev/expect: custom/certificate-domains}
spec:
  secretName: other
  issuerRef: {kind: ClusterIssuer, name: public}
  dnsNames: [shop.example.com]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: lookalike
  namespace: blog
  annotations: {plimsoll.dev/expect: custom/certificate-domains}
spec:
  secretName: lookalike
  issuerRef: {kind: ClusterIssuer, name: public}
  dnsNames: [myblog.example.com]
