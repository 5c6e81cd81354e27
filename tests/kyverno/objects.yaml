# Kyverno's command fills in no defaults, so these state whatever a policy reads.
apiVersion: v1
kind: Namespace
metadata: {name: production, labels: {stage: live}}
---
apiVersion: v1
kind: Namespace
metadata: {name: sandbox, labels: {stage: test}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: sandbox}
spec:
  containers: [{name: app, image: app, imagePullPolicy: Always}]
---
apiVersion: v1
kind: Pod
metadata:
  name: tidy
  namespace: production
  labels: {team: shop}
  annotations: {example.com/checked: "yes"}
spec:
  securityContext: {runAsNonRoot: true}
  volumes: [{name: cache, emptyDir: {}}]
  containers:
    - {name: main, image: "example.com/app:1", resources: {limits: {memory: 1024Mi}, requests: {memory: 1Mi}}}
    - {name: proxy-a, image: "example.com/proxy:2", resources: {limits: {memory: 64Mi}, requests: {memory: 1Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent, namespace: production, labels: {team: ""}}
spec:
  hostNetwork: true
  volumes: [{name: host, hostPath: {path: /}}]
  containers:
    - name: main
      image: private.example.com/agent:latest
      imagePullPolicy: IfNotPresent
      securityContext: {runAsUser: 0}
      resources: {limits: {memory: 2G}, requests: {memory: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: builder, namespace: sandbox, annotations: {example.com/checked: "no"}}
spec:
  imagePullSecrets: [{name: private}]
  initContainers: [{name: setup, image: "example.com/setup:1", securityContext: {privileged: true}}]
  containers:
    - name: main
      image: private.example.com/builder:latest
      imagePullPolicy: Always
      securityContext: {runAsUser: 1000, privileged: false}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: production, labels: {team: shop}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: host, hostPath: {path: /tmp}}]
      containers: [{name: web, image: "other.example.com/web:3"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: database, namespace: sandbox}
spec:
  replicas: 3
  selector: {matchLabels: {team: shop}}
  template:
    metadata: {labels: {team: shop}}
    spec:
      securityContext: {runAsNonRoot: true}
      containers: [{name: proxy, image: "example.com/db:1", resources: {limits: {memory: 1Gi}}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: sandbox}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: backup}}
        spec:
          restartPolicy: Never
          containers: [{name: job, image: "example.com/backup:latest", imagePullPolicy: Never}]
---
apiVersion: v1
kind: Service
metadata: {name: front, namespace: production, labels: {team: shop}}
spec:
  ports: [{name: a, port: 80}, {name: b, port: 1024}]
---
apiVersion: v1
kind: Service
metadata: {name: debug, namespace: sandbox}
spec:
  ports: [{name: a, port: 80}, {name: b, port: 8080}]
