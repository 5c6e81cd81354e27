apiVersion: v1
kind: Namespace
metadata: {name: released-signed, labels: {released: signed}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-extended, labels: {released: extended}}
