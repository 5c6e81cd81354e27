apiVersion: v1
items:
- apiVersion: plimsoll.dev/v1
  kind: Policy
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"plimsoll.dev/v1","kind":"Policy","metadata":{"annotations":{},"name":"signed"},"spec":{"images":{"signers":{"built":{"action":"Audit","attestations":["https://slsa.dev/provenance/v1"],"identities":[{"issuer":"https://token.actions.githubusercontent.com","source":"https://github.com/example/*","subject":"https://github.com/example/*/.github/workflows/release.yml@refs/tags/**"}],"images":["registry.example.com/shop/*"],"trust":"github"},"removed":{"images":[]},"vendor":{"images":["registry.example.com/vendor/*","Registry.example.com:443/tool"],"keys":["-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEKIyDOvs0Dg52V1dPHYW5qkjLQpaQ\nRoKhxdIAtLks2BYHxqoYTpxD5f3kW3yAvU1A64wiJlPy+rT+f+qGzosT6A==\n-----END PUBLIC KEY-----\n"]}}},"namespaceSelector":{"matchLabels":{"released":"signed"}},"rules":{"image/attestation":"Warn","image/pin":"Skip"}}}
    creationTimestamp: "2027-01-02T04:31:41Z"
    generation: 1
    managedFields:
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:images:
            .: {}
            f:signers:
              .: {}
              f:built:
                .: {}
                f:action: {}
                f:attestations: {}
                f:identities: {}
                f:images: {}
                f:trust: {}
              f:removed:
                .: {}
                f:images: {}
              f:vendor:
                .: {}
                f:images: {}
                f:keys: {}
          f:namespaceSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:released: {}
          f:rules:
            .: {}
            f:image/attestation: {}
            f:image/pin: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2027-01-02T04:31:41Z"
    - apiVersion: plimsoll.dev/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: unknown
      operation: Update
      subresource: status
      time: "2027-01-02T04:31:42Z"
    name: signed
    resourceVersion: "251"
    uid: ce6dd23b-1e40-46ca-b0c5-b2293cdb74b7
  spec:
    images:
      signers:
        built:
          action: Audit
          attestations:
          - https://slsa.dev/provenance/v1
          identities:
          - issuer: https://token.actions.githubusercontent.com
            source: https://github.com/example/*
            subject: https://github.com/example/*/.github/workflows/release.yml@refs/tags/**
          images:
          - registry.example.com/shop/*
          trust: github
        removed:
          images: []
        vendor:
          images:
          - registry.example.com/vendor/*
          - Registry.example.com:443/tool
          keys:
          - |
            -----BEGIN PUBLIC KEY-----
            MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEKIyDOvs0Dg52V1dPHYW5qkjLQpaQ
            RoKhxdIAtLks2BYHxqoYTpxD5f3kW3yAvU1A64wiJlPy+rT+f+qGzosT6A==
            -----END PUBLIC KEY-----
    namespaceSelector:
      matchLabels:
        released: signed
    rules:
      image/attestation: Warn
      image/pin: Skip
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T04:31:42Z"
      message: in force
      observedGeneration: 1
      reason: Valid
      status: "True"
      type: Ready
kind: List
metadata:
  resourceVersion: ""
