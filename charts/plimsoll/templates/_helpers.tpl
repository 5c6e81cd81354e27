{{- define "plimsoll.name" -}}
{{- ternary .Release.Name (printf "%s-plimsoll" .Release.Name) (contains "plimsoll" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "plimsoll.selector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: webhook
{{- end }}

{{- define "plimsoll.labels" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Where only the coredns rules run. A webhook that gates its own pods cannot recover. */}}
{{- define "plimsoll.excluded" -}}
{{- concat (list "kube-system" .Release.Namespace) .Values.excludeNamespaces | uniq | toJson }}
{{- end }}
