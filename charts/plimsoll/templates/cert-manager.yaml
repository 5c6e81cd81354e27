{{- if eq .Values.certificate.source "cert-manager" }}
{{- $name := include "plimsoll.name" . }}
{{- if not .Values.certificate.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}-self-signed, namespace: {{ quote .Release.Namespace }}}
spec: {selfSigned: {}}
---
# A lasting CA, so that renewing the serving certificate leaves the published bundle valid.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-ca, namespace: {{ quote .Release.Namespace }}}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
spec: {ca: {secretName: {{ $name }}-ca}}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
spec:
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  secretName: {{ $name }}-tls
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {{ .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" $name) | toJson }}
{{- end }}
