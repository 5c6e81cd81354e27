# Every field that 0.3.0 added. No input has an image that a signer lists, so no registry is asked.
apiVersion: plimsoll.dev/v1
kind: Policy
metadata: {name: signed}
spec:
  namespaceSelector: {matchLabels: {released: signed}}
  rules: {image/attestation: Warn, image/pin: Skip}
  images:
    signers:
      vendor:
        images: ["registry.example.com/vendor/*", "Registry.example.com:443/tool"]
        keys:
          - |
            -----BEGIN PUBLIC KEY-----
            MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEKIyDOvs0Dg52V1dPHYW5qkjLQpaQ
            RoKhxdIAtLks2BYHxqoYTpxD5f3kW3yAvU1A64wiJlPy+rT+f+qGzosT6A==
            -----END PUBLIC KEY-----
      built:
        images: ["registry.example.com/shop/*"]
        identities:
          - issuer: https://token.actions.githubusercontent.com
            subject: https://github.com/example/*/.github/workflows/release.yml@refs/tags/**
            source: https://github.com/example/*
        attestations: [https://slsa.dev/provenance/v1]
        trust: github
        action: Audit
      removed: {images: []}
