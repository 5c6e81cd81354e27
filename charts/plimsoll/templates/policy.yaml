{{- $policy := .Values.policy }}
{{- if and $policy (kindIs "map" $policy) }}
{{- /* The lowest priority puts it beneath every other Policy, unless the values give it one. */}}
{{- $spec := deepCopy $policy }}
{{- if not (hasKey $policy "kind") }}
{{- include "plimsoll.refuseUnknownPolicyFields" . }}
{{- end }}
{{- if not (hasKey $spec "priority") }}{{ $_ := set $spec "priority" -2147483648 }}{{ end }}
{{- $wrapped := dict "apiVersion" "plimsoll.dev/v1" "kind" "Policy" "metadata" (dict "name" "chart") "spec" $spec }}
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
{{- with (.Values.registries).ca }}
{{- $_ := set $data "registry-ca.crt" . }}
{{- end }}
{{- range $name, $root := (.Values.registries).trustedRoots }}
{{- $_ := set $data (printf "trusted-root-%s.json" $name) $root }}
{{- end }}
data: {{- toYaml $data | nindent 2 }}
