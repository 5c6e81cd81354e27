# Not YAML: the brace is never closed.
apiVersion: v1
kind: Pod
metadata: {name: web
