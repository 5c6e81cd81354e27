---
# A lasting CA, so that renewing the serving certificate leaves the published bundle valid.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: plimsoll-ca, namespace: "plimsoll"}
spec:
  isCA: true
  commonName: plimsoll-ca
  secretName: plimsoll-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: plimsoll-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: plimsoll, namespace: "plimsoll"}
spec:
  dnsNames: [plimsoll.plimsoll.svc]
  secretName: plimsoll-tls
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {"kind":"Issuer","name":"plimsoll"}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: plimsoll-self-signed, namespace: "plimsoll"}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: plimsoll, namespace: "plimsoll"}
spec: {ca: {secretName: plimsoll-ca}}
