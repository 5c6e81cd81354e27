apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: no-secrets-in-env}
spec:
  description: Secrets in the environment end up in crash reports.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  each: containers
  validations:
    - expression: container.?envFrom.orValue([]).all(source, !has(source.secretRef))
      message: takes a whole Secret into its environment
      field: envFrom
      fix: mount the Secret as a volume
    - expression: container.?env.orValue([]).all(entry, !entry.?valueFrom.?secretKeyRef.hasValue())
      message: takes a Secret's key into its environment
      field: env
      fix: mount the Secret as a volume
