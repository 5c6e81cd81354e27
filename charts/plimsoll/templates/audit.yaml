{{- if .Values.audit.enabled }}
{{- $name := printf "%s-audit" (include "plimsoll.name" .) -}}
{{ include "plimsoll.auditAccount" (dict "root" . "name" $name "writes" true) }}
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
                {{- with include "plimsoll.auditFlags" . }}{{ trim . | nindent 16 }}{{ end }}
              resources: {{- toYaml .Values.audit.resources | nindent 16 }}
              {{- include "plimsoll.mounts" . | nindent 14 }}
          {{- include "plimsoll.volumes" . | nindent 10 }}
{{- end }}
