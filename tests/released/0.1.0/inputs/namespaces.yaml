apiVersion: v1
kind: Namespace
metadata: {name: released-every-field, labels: {released: every-field}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-layered, labels: {released: layered}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-capped, labels: {released: capped}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-odd, labels: {released: odd}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-exceptions, labels: {released: exceptions}}
---
apiVersion: v1
kind: Namespace
metadata: {name: released-psp, labels: {released: psp}}
