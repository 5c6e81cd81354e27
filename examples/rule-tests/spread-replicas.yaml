apiVersion: v1
kind: Namespace
metadata: {name: live, labels: {stage: production}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spread
  namespace: live
spec:
  replicas: 3
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: spread}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: huddled
  namespace: live
  annotations: {plimsoll.dev/expect: custom/spread-replicas}
spec:
  replicas: 3
  selector: {matchLabels: {app: huddled}}
  template:
    metadata: {labels: {app: huddled}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: elsewhere
  namespace: shop
spec:
  replicas: 3
  selector: {matchLabels: {app: elsewhere}}
  template:
    metadata: {labels: {app: elsewhere}}
    spec:
      containers: [{name: app, image: "example.com/app:1"}]
