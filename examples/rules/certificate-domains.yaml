apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: certificate-domains}
spec:
  description: A shared issuer would sign one team's certificate for another's name.
  matchConstraints:
    resourceRules:
      - apiGroups: [cert-manager.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [certificates]
  variables:
    - name: domain
      expression: namespaceObject.metadata.name + '.example.com'
    - name: names
      expression: >-
        object.spec.?dnsNames.orValue([])
        + (has(object.spec.commonName) ? [object.spec.commonName] : [])
  validations:
    - expression: variables.names.all(name, ('.' + name).endsWith('.' + variables.domain))
      messageExpression: "'its names must be within ' + variables.domain"
      field: spec.dnsNames
      fix: ask only for your namespace's names
