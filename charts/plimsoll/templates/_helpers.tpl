{{- define "plimsoll.name" -}}
{{- ternary .Release.Name (printf "%s-plimsoll" .Release.Name) (contains "plimsoll" .Release.Name) | trunc 46 | trimSuffix "-" }}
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
{{- concat (list "kube-system" .Release.Namespace) (.Values.excludeNamespaces | default list) | uniq | toJson }}
{{- end }}

{{- define "plimsoll.metadata" -}}
name: {{ include "plimsoll.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "plimsoll.labels" . | nindent 2 }}
{{- end }}

{{/* The flags that decide what is denied, which the webhook and the audit share. */}}
{{- define "plimsoll.policyFlags" -}}
- --policy=/etc/plimsoll/policy.yaml
- --exclude-namespace={{ include "plimsoll.excluded" . | fromJsonArray | join "," }}
{{- include "plimsoll.registryFlags" . }}
{{- end }}

{{/* It names no user, since OpenShift assigns one. Elsewhere the image's numeric user applies. */}}
{{- define "plimsoll.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "plimsoll.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the name of a port. A restart helps only a process that hangs, so a slow start and a busy node get time. */}}
{{- define "plimsoll.liveness" -}}
startupProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 2
  timeoutSeconds: 10
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  timeoutSeconds: 10
  failureThreshold: 6
{{- end }}

{{/* One list of files/lists.yaml as RBAC rules. Takes the root, the name of the list, and the verbs. */}}
{{- define "plimsoll.readRules" -}}
{{- range get (.root.Files.Get "files/lists.yaml" | fromYaml) .list }}
- {apiGroups: {{ toJson .apiGroups }}, resources: [{{ join ", " .resources }}], verbs: {{ $.verbs }}}
{{- end }}
{{- end }}

{{/* A role and its binding. Takes the root, name, rules, an account or groups and, for a Role, its namespace. */}}
{{- define "plimsoll.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- range $suffix := list "" "Binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ $suffix }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "plimsoll.labels" $.root | nindent 4 }}
{{- if $suffix }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
{{- if $.groups }}
subjects:
  {{- range $.groups }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- else }}
subjects: [{kind: ServiceAccount, name: {{ $.account }}, namespace: {{ quote $.root.Release.Namespace }}}]
{{- end }}
{{- else }}
rules: {{- $.rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
