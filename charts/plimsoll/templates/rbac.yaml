{{- define "plimsoll.clusterRules" -}}
{{ include "plimsoll.readRules" (dict "root" . "list" "watched" "verbs" "[list, watch]") | trim }}
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
- {apiGroups: [plimsoll.dev], resources: [policies/status, rules/status, exceptions/status, podsecuritypolicies/status], verbs: [patch]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "plimsoll.name" . }}]
  verbs: [get, list, watch{{ if or (eq .Values.certificate.source "self") (include "plimsoll.managesRules" .) }}, patch{{ end }}]
{{- end }}

{{- define "plimsoll.certificateRules" -}}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ . }}], verbs: [get, list, watch, update]}
# RBAC cannot limit a create to one name.
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [services], resourceNames: [{{ . }}], verbs: [get]}
{{- end }}

{{- $name := include "plimsoll.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
{{- include "plimsoll.grant" (dict "root" . "name" $name "account" $name "rules" (include "plimsoll.clusterRules" .)) }}
{{- if eq .Values.certificate.source "self" }}
{{- $rules := include "plimsoll.certificateRules" $name }}
{{- include "plimsoll.grant" (dict "root" . "name" $name "account" $name "namespace" .Release.Namespace "rules" $rules) }}
{{- end }}
{{- range $namespace := append (.Values.coreDNSNamespaces | default list) "kube-system" | uniq }}
{{- $rules := `- {apiGroups: [""], resources: [configmaps, services], verbs: [list, watch]}` }}
{{- include "plimsoll.grant" (dict "root" $ "name" (printf "%s-coredns" $name) "account" $name "namespace" $namespace "rules" $rules) }}
{{- end }}
---
# Kubernetes fills this with the rules of every ClusterRole that has the label, for the other resources that Policies name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-reader
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {plimsoll.dev/aggregate-to-reader: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-reader
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-reader}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
  {{- if .Values.audit.enabled }}
  - {kind: ServiceAccount, name: {{ $name }}-audit, namespace: {{ quote .Release.Namespace }}}
  {{- end }}
  {{- if .Values.continuousAudit.enabled }}
  - {kind: ServiceAccount, name: {{ $name }}-scanner, namespace: {{ quote .Release.Namespace }}}
  {{- end }}
