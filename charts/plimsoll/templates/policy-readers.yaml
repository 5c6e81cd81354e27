{{- define "plimsoll.policyReaderRules" -}}
- {apiGroups: [plimsoll.dev], resources: [policies, rules, exceptions, podsecuritypolicies], verbs: [get, list, watch]}
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [list]}
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
{{- end }}

{{- with .Values.policyReaders }}
{{- $name := printf "%s-policy-reader" (include "plimsoll.name" $) }}
{{- include "plimsoll.grant" (dict "root" $ "name" $name "groups" . "rules" (include "plimsoll.policyReaderRules" $)) }}
{{- $rules := include "plimsoll.fileRules" $ }}
{{- include "plimsoll.grant" (dict "root" $ "name" $name "groups" . "namespace" $.Release.Namespace "rules" $rules) }}
{{- end }}
