apiVersion: v1
kind: Pod
metadata: {name: listed, namespace: released-signed}
spec: {containers: [{name: app, image: "registry.example.com/vendor/app:1"}]}
