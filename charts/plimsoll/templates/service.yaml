apiVersion: v1
kind: Service
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
spec:
  selector: {{- include "plimsoll.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: metrics, port: {{ .Values.ports.metrics }}, targetPort: metrics}
