apiVersion: v1
kind: Pod
metadata: {name: unlisted, namespace: released-signed}
spec: {containers: [{name: app, image: "example.com/app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: excused, namespace: released-signed}
spec: {containers: [{name: app, image: "registry.example.com/tool:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: mutated, namespace: released-extended}
spec: {containers: [{name: app, image: "example.com/app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: reserved, namespace: released-extended}
spec: {containers: [{name: app, image: "example.com/app:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: newest, namespace: released-extended}
spec: {containers: [{name: app, image: "example.com/app:latest"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: foreign, namespace: released-extended}
spec: {containers: [{name: app, image: "example.org/app:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: small, namespace: released-extended}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "example.com/app:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: large, namespace: released-extended}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "example.com/app:1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch, namespace: released-extended}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "example.com/app:1"}]}
