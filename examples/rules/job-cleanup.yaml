apiVersion: plimsoll.dev/v1
kind: Rule
metadata: {name: job-cleanup}
spec:
  description: Finished Jobs and their pods stay until something deletes them.
  matchConstraints:
    resourceRules:
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [jobs]
  matchConditions:
    # A CronJob prunes its own.
    - {name: unowned, expression: "!has(object.metadata.ownerReferences)"}
  validations:
    - expression: has(object.spec.ttlSecondsAfterFinished)
      message: it would never be deleted
      fix: set spec.ttlSecondsAfterFinished
