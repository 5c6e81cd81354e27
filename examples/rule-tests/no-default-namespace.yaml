apiVersion: apps/v1
kind: Deployment
metadata:
  name: placed
  namespace: shop
spec:
  selector: {matchLabels: {app: placed}}
  template:
    metadata: {labels: {app: placed}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stray
  namespace: default
  annotations: {plimsoll.dev/expect: custom/no-default-namespace}
spec:
  selector: {matchLabels: {app: stray}}
  template:
    metadata: {labels: {app: stray}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
