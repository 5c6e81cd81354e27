{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port := list "webhook" "metrics" }}
    - ports: [{port: {{ get $.Values.ports $port }}, protocol: TCP}]
      {{- with get $.Values.networkPolicy (printf "%sFrom" $port) }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
