apiVersion: apps/v1
kind: Deployment
metadata:
  name: settings
  namespace: shop
spec:
  selector: {matchLabels: {app: settings}}
  template:
    metadata: {labels: {app: settings}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: whole-secret
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/no-secrets-in-env}
spec:
  selector: {matchLabels: {app: whole-secret}}
  template:
    metadata: {labels: {app: whole-secret}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          envFrom: [{secretRef: {name: database}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: one-key
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/no-secrets-in-env}
spec:
  selector: {matchLabels: {app: one-key}}
  template:
    metadata: {labels: {app: one-key}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
      initContainers:
        - name: setup
          image: example.com/app:1
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]
