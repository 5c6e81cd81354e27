apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: no-ingress-snippets}
spec:
  description: A snippet runs inside the ingress controller, which can read every TLS key.
  matchConstraints:
    resourceRules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [ingresses]
  validations:
    - expression: >-
        !object.metadata.?annotations.orValue({})
        .exists(key, key.matches('^nginx[.]ingress[.]kubernetes[.]io/.*-snippet$'))
      message: it has a snippet of nginx configuration
      # So that an Ingress with an old snippet cannot gain or rewrite one.
      field: metadata.annotations
      fix: use one of the controller's specific annotations
