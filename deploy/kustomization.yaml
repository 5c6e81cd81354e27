apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Generated from the chart by scripts/generate. Change them with an overlay.
resources: [namespace.yaml, crds.yaml, plimsoll.yaml, webhooks.yaml]
images:
  # Name the image that you pushed.
  - {name: example.com/plimsoll, newName: example.com/plimsoll}
