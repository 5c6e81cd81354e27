apiVersion: batch/v1
kind: Job
metadata:
  name: tidy
  namespace: shop
spec:
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "example.com/app:1"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: lasting
  namespace: shop
  annotations: {plimsoll.dev/expect: custom/job-cleanup}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "example.com/app:1"}]
