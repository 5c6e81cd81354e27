{{- define "plimsoll.auditRules" -}}
{{ include "plimsoll.factRules" "[list]" }}
- apiGroups: [""]
  resources: [pods, podtemplates, services, nodes]
  verbs: [list]
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list]}
- {apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, create, patch, delete]}
- {apiGroups: [wgpolicyk8s.io], resources: [clusterpolicyreports], verbs: [create, patch, delete]}
{{- end }}

{{- if .Values.audit.enabled }}
{{- $name := printf "%s-audit" (include "plimsoll.name" .) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
{{- include "plimsoll.grant" (dict "root" . "name" $name "account" $name "rules" (include "plimsoll.auditRules" .)) }}
{{- range $namespace := append (.Values.coreDNSNamespaces | default list) "kube-system" | uniq }}
{{- $rules := `- {apiGroups: [""], resources: [configmaps], verbs: [list]}` }}
{{- include "plimsoll.grant" (dict "root" $ "name" $name "account" $name "namespace" $namespace "rules" $rules) }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  schedule: {{ .Values.audit.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            app.kubernetes.io/component: audit
            {{- include "plimsoll.labels" . | nindent 12 }}
        spec:
          serviceAccountName: {{ $name }}
          restartPolicy: Never
          {{- include "plimsoll.pod" . | nindent 10 }}
          containers:
            - name: audit
              {{- include "plimsoll.container" . | nindent 14 }}
              args:
                - audit
                - --write-reports
                - --fail-on=never
                {{- include "plimsoll.policyFlags" . | nindent 16 }}
              resources: {{- toYaml .Values.audit.resources | nindent 16 }}
              volumeMounts: [{name: policy, mountPath: /etc/plimsoll, readOnly: true}]
          volumes: [{name: policy, configMap: {name: {{ include "plimsoll.name" . }}}}]
{{- end }}
