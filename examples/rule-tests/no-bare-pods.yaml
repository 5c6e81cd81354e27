apiVersion: apps/v1
kind: Deployment
metadata:
  name: managed
  namespace: shop
spec:
  selector: {matchLabels: {app: managed}}
  template:
    metadata: {labels: {app: managed}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: bare
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/no-bare-pods}
spec:
  containers: [{name: app, image: "example.com/app:1"}]
