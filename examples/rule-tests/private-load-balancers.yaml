apiVersion: v1
kind: Service
metadata:
  name: inner
  namespace: shop
spec:
  ports: [{port: 443}]
---
apiVersion: v1
kind: Service
metadata:
  name: office
  namespace: shop
spec:
  ports: [{port: 443}]
  type: LoadBalancer
  loadBalancerSourceRanges: [10.20.0.0/16]
---
apiVersion: v1
kind: Service
metadata:
  name: open
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/private-load-balancers}
spec:
  ports: [{port: 443}]
  type: LoadBalancer
---
apiVersion: v1
kind: Service
metadata:
  name: partner
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/private-load-balancers}
spec:
  ports: [{port: 443}]
  type: LoadBalancer
  loadBalancerSourceRanges: [10.20.0.0/16, 203.0.113.0/24]
