apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: released-every-field}
spec:
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: privileged, namespace: released-every-field}
spec:
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: later-sysctl, namespace: released-every-field}
spec:
  securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: privileged, namespace: released-every-field}
spec:
  replicas: 2
  selector: {matchLabels: {app: privileged}}
  template:
    metadata: {labels: {app: privileged}}
    spec:
      containers: [{name: app, image: example.com/app:1, securityContext: {privileged: true}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: privileged, namespace: released-every-field}
spec:
  selector: {matchLabels: {app: privileged}}
  maxUnavailable: 1
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: blank, namespace: released-every-field}
spec:
  resources: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: other-class, namespace: released-every-field}
spec:
  storageClassName: slow
  resources: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: other-mode, namespace: released-every-field}
spec:
  storageClassName: fast
  accessModes: [ReadWriteMany]
  resources: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: small, namespace: released-every-field}
spec:
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: large, namespace: released-every-field}
spec:
  resources: {requests: {storage: 1Ti}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: released-every-field}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local
        prometheus :9153
        forward . /etc/resolv.conf
        cache 30
        loop
        reload
        loadbalance
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: released-every-field}
spec:
  replicas: 2
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      dnsPolicy: Default
      volumes: [{name: config, configMap: {name: coredns}}]
      containers:
        - name: coredns
          image: example.com/coredns:1.12.1
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: released-every-field}
spec:
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: metrics, port: 9153}]
---
apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: released-layered}
spec:
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: privileged, namespace: released-layered}
spec:
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: host-port, namespace: released-layered}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 80, hostPort: 80}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: zero, namespace: released-layered}
spec:
  selector: {matchLabels: {app: zero}}
  maxUnavailable: 0
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: replaced-class, namespace: released-layered}
spec:
  storageClassName: fast
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: large, namespace: released-layered}
spec:
  storageClassName: slow
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: privileged, namespace: released-capped}
spec:
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: released-odd}
spec:
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: privileged, namespace: released-odd}
spec:
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: host-port, namespace: released-odd}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 80, hostPort: 80}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: blank, namespace: released-odd}
spec:
  resources: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: small, namespace: released-odd}
spec:
  resources: {requests: {storage: 1000}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: large, namespace: released-odd}
spec:
  resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: released-odd}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local
        prometheus :9153
        forward . /etc/resolv.conf
        cache 30
        loop
        reload
        loadbalance
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: released-odd}
spec:
  replicas: 2
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      dnsPolicy: Default
      volumes: [{name: config, configMap: {name: coredns}}]
      containers:
        - name: coredns
          image: example.com/coredns:1.12.1
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: released-odd}
spec:
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: metrics, port: 9153}]
---
apiVersion: v1
kind: Pod
metadata: {name: agent-excused, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  volumes: [{name: logs, hostPath: {path: /var/log}}]
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-short-image, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: docker.io/library/busybox:latest
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: other-name, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-other-value, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [SYS_TIME]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-other-account, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: web
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-other-label, namespace: released-exceptions, labels: {app: web}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-canary, namespace: released-exceptions, labels: {app: agent, canary: "true"}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: example.com/agent:2
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-other-image, namespace: released-exceptions, labels: {app: agent}}
spec:
  dnsPolicy: Default
  serviceAccountName: agent
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: agent-other-kind, namespace: released-exceptions}
spec:
  template:
    metadata: {labels: {app: agent}}
    spec:
      restartPolicy: Never
      serviceAccountName: agent
      containers:
        - {name: app, image: busybox, securityContext: {capabilities: {add: [NET_ADMIN]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: released-exceptions}
spec:
  dnsPolicy: Default
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 8080, hostPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: proxy-other-port, namespace: released-exceptions}
spec:
  dnsPolicy: Default
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 8081, hostPort: 8081}]
---
apiVersion: v1
kind: Pod
metadata: {name: privileged, namespace: released-exceptions}
spec:
  dnsPolicy: Default
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: released-psp}
spec:
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: for-every-field, namespace: released-psp}
spec:
  hostNetwork: true
  hostPID: true
  hostIPC: true
  securityContext: {supplementalGroups: [4000]}
  volumes:
    - {name: logs, hostPath: {path: /var/log/pods}}
    - {name: flex, flexVolume: {driver: example.com/lvm}}
    - {name: inline, csi: {driver: secrets.example.com}}
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 8080, hostPort: 8080}]
      securityContext: {capabilities: {add: [NET_ADMIN]}}
      volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]
---
apiVersion: v1
kind: Pod
metadata: {name: unmasked, namespace: released-psp}
spec:
  dnsPolicy: Default
  hostUsers: false
  securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {procMount: Unmasked}
---
apiVersion: v1
kind: Pod
metadata: {name: other-port, namespace: released-psp}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 9000, hostPort: 9000}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-user, namespace: released-psp}
spec:
  hostPID: true
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {runAsUser: 5}
---
apiVersion: v1
kind: Pod
metadata: {name: other-group, namespace: released-psp}
spec:
  hostPID: true
  securityContext: {supplementalGroups: [5]}
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-path, namespace: released-psp}
spec:
  volumes: [{name: etc, hostPath: {path: /etc}}]
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: writable-path, namespace: released-psp}
spec:
  volumes: [{name: logs, hostPath: {path: /var/log}}]
  containers:
    - name: app
      image: example.com/app:1
      volumeMounts: [{name: logs, mountPath: /logs}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-flex-driver, namespace: released-psp}
spec:
  volumes: [{name: flex, flexVolume: {driver: example.com/other}}]
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-csi-driver, namespace: released-psp}
spec:
  volumes: [{name: inline, csi: {driver: other.example.com}}]
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-runtime, namespace: released-psp}
spec:
  hostPID: true
  runtimeClassName: other
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: forbidden-sysctl, namespace: released-psp}
spec:
  hostPID: true
  securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: '1'}]}
  containers: [{name: app, image: example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: for-odd, namespace: released-psp}
spec:
  automountServiceAccountToken: false
  volumes: [{name: share, nfs: {server: nfs.example.com, path: /}}]
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 80, hostPort: 80}]
---
apiVersion: v1
kind: Pod
metadata: {name: for-legacy, namespace: released-psp}
spec:
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {privileged: true}
---
apiVersion: v1
kind: Pod
metadata: {name: for-oldest, namespace: released-psp}
spec:
  automountServiceAccountToken: false
  containers:
    - name: app
      image: example.com/app:1
      securityContext: {capabilities: {add: [SYS_TIME]}}
