{{- $monitoring := .Values.monitoring }}
{{- define "plimsoll.monitored" -}}
name: {{ include "plimsoll.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- merge (deepCopy (.Values.monitoring.labels | default dict)) (include "plimsoll.labels" . | fromYaml) | toYaml | nindent 2 }}
{{- end }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "plimsoll.monitored" . | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: plimsoll, app.kubernetes.io/instance: {{ quote .Release.Name }}}
  endpoints: [{port: metrics}]
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "plimsoll.monitored" . | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "plimsoll.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    grafana_dashboard: "1"
    {{- include "plimsoll.labels" . | nindent 4 }}
data:
  plimsoll.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
