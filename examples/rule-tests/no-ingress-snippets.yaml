apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  namespace: shop
  annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 8m}
spec:
  rules: [{host: shop.example.com}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: scripted
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/server-snippet: return 302 /elsewhere;
    plimsoll.dev/expect: custom/no-ingress-snippets
spec:
  rules: [{host: shop.example.com}]
