apiVersion: v1
kind: Namespace
metadata:
  name: plimsoll
  labels: {pod-security.kubernetes.io/enforce: restricted}
