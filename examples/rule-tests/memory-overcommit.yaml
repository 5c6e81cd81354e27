apiVersion: apps/v1
kind: Deployment
metadata:
  name: double
  namespace: shop
spec:
  selector: {matchLabels: {app: double}}
  template:
    metadata: {labels: {app: double}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          resources: {requests: {memory: 512Mi}, limits: {memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: limit-only
  namespace: shop
spec:
  selector: {matchLabels: {app: limit-only}}
  template:
    metadata: {labels: {app: limit-only}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          # The API server copies the limit to the request.
          resources: {limits: {memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: greedy
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/memory-overcommit}
spec:
  selector: {matchLabels: {app: greedy}}
  template:
    metadata: {labels: {app: greedy}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          resources: {requests: {memory: 128Mi}, limits: {memory: 1Gi}}
