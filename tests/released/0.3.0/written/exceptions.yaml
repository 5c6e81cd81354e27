apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: of-rego}
spec: {namespaces: [released-extended], rules: [custom/in-rego], reason: The batch is large., names: [batch]}
---
apiVersion: plimsoll.dev/v1
kind: Exception
metadata: {name: own-registry}
spec: {namespaces: [released-signed], rules: [image/signature], reason: It serves the images., images: ["registry.example.com/tool:*"]}
