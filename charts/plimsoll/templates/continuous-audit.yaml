{{- define "plimsoll.scanner" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: scanner
{{- end }}

{{- $audit := .Values.continuousAudit }}
{{- if $audit.enabled }}
{{- $name := printf "%s-scanner" (include "plimsoll.name" .) -}}
{{ include "plimsoll.auditAccount" (dict "root" . "name" $name "writes" $audit.writeReports) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  # A second would count everything twice.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "plimsoll.scanner" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "plimsoll.scanner" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "plimsoll.pod" . | nindent 6 }}
      containers:
        - name: audit
          {{- include "plimsoll.container" . | nindent 10 }}
          args:
            - audit
            - --every={{ $audit.every }}
            - --metrics-listen=:{{ .Values.ports.metrics }}
            {{- with $audit.teamLabel }}
            - {{ printf "--team-label=%s" . | quote }}
            {{- end }}
            {{- if $audit.writeReports }}
            - --write-reports
            {{- end }}
            {{- include "plimsoll.policyFlags" . | nindent 12 }}
            {{- with include "plimsoll.auditFlags" . }}{{ trim . | nindent 12 }}{{ end }}
          ports: [{name: gauges, containerPort: {{ .Values.ports.metrics }}}]
          {{- include "plimsoll.liveness" "gauges" | nindent 10 }}
          resources: {{- toYaml $audit.resources | nindent 12 }}
          {{- include "plimsoll.mounts" . | nindent 10 }}
      {{- include "plimsoll.volumes" . | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.scanner" . | nindent 4 }}
spec:
  selector: {{- include "plimsoll.scanner" . | nindent 4 }}
  # The webhook's ServiceMonitor takes every port of the release that is called metrics.
  ports: [{name: gauges, port: {{ .Values.ports.metrics }}, targetPort: gauges}]
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- set (include "plimsoll.monitored" . | fromYaml) "name" $name | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "plimsoll.scanner" . | nindent 6 }}
  endpoints: [{port: gauges}]
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "plimsoll.scanner" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ .Values.ports.metrics }}, protocol: TCP}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
