{{- $policy := .Values.policy }}
{{- if and $policy (kindIs "map" $policy) }}
{{- $wrapped := dict "apiVersion" "plimsoll.dev/v1" "kind" "Policy" "metadata" (dict "name" "chart") "spec" $policy }}
{{- $policy = list (ternary $policy $wrapped (hasKey $policy "kind")) }}
{{- end }}
{{- if and $policy (kindIs "slice" $policy) }}
{{- $policy = toYaml (dict "apiVersion" "v1" "kind" "List" "items" $policy) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
{{- $data := dict "policy.yaml" ($policy | default "") }}
{{- with .Values.certificate.clientCA }}
{{- $_ := set $data "client-ca.crt" . }}
{{- end }}
data: {{- toYaml $data | nindent 2 }}
