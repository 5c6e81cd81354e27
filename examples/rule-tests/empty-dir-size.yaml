apiVersion: apps/v1
kind: Deployment
metadata:
  name: bounded
  namespace: shop
spec:
  selector: {matchLabels: {app: bounded}}
  template:
    metadata: {labels: {app: bounded}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
      volumes: [{name: cache, emptyDir: {sizeLimit: 1Gi}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unbounded
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/empty-dir-size}
spec:
  selector: {matchLabels: {app: unbounded}}
  template:
    metadata: {labels: {app: unbounded}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: implied
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/empty-dir-size}
spec:
  selector: {matchLabels: {app: implied}}
  template:
    metadata: {labels: {app: implied}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
      # A volume with no source is an emptyDir.
      volumes: [{name: cache}]
